/* Every number that tunes the scheduler, with its reason. None of them affects correctness. */
#ifndef DGEMMD_SCHED_MODEL_CONSTANTS_H
#define DGEMMD_SCHED_MODEL_CONSTANTS_H

#include <stddef.h>

enum { MEBI = 1 << 20 };

/* The link and the kernels, as measured on an H100 on PCIe 5 */

/* Both directions at once reach this share of the sum of their rates. */
static const double DUPLEX_SHARE = 0.8;
/* From memory in small pages, each short run of a rectangular transfer costs as much as this many
 * more bytes, and a long run nothing. */
static const double RUN_OVERHEAD_BYTES = 8000, RUN_LONG_BYTES = 65536;
/* Runs of this length are long enough not to give up blocks for longer ones. */
enum { RUN_GOOD_BYTES = 16384 };
/* These reach half and a third of the link's rate, which is better than leaving it idle. */
enum { RUN_FAIR_BYTES = 8192, RUN_SHORT_BYTES = 4096 };
/* Finding a pivot takes an exchange between all work-groups, however few rows there are. */
static const double LU_COLUMN_SECONDS = 2.8e-6;
/* A column of a Cholesky factor waits for a square root. */
static const double CHOLESKY_COLUMN_SECONDS = 0.8e-6;
/* Exchanging two elements of a column, and packing one, take as long as this many flops. */
static const double SWAP_FLOPS = 2000, PACK_FLOPS = 400;
/* Substitution is a chain of divisions, so each row takes this long however few columns it has. */
static const double SOLVE_ROW_SECONDS = 2e-7;
/* What it costs to start one transfer or kernel. */
static const double STEP_OVERHEAD_SECONDS = 1e-5;
/* The most that a job's first upload and last download add, which overlap nothing. */
static const double UNHIDDEN_SECONDS_MAX = 1e-3;

/* Measured rates */

/* A rate follows the last few dozen steps, and a first guess weighs as much as one step. */
static const double METER_WINDOW_SECONDS = 0.04, METER_GUESS_SECONDS = 0.0025;
/* Unmeasured, a rate drifts back to its best in this time, so that a slow worker is tried again. */
static const double METER_FORGET_SECONDS = 5;
/* Until it is measured, the host is taken to merge at this share of the link's rate. */
static const double MERGE_GUESS_SHARE = 0.5;

/* Plans */

/* Short enough for the side lane's latency. Longer launches also run slower on a GPU, as their
 * work-groups drift apart and stop sharing operands in its cache. */
static const double STEP_SECONDS = 2.5e-3;
/* On a slow device, smaller steps than this would be mostly overhead. */
static const double STEP_FLOPS_MIN = 2.5e8;

enum {
    BUFFER_BYTES_MAX = 512 * MEBI, /* a panel, a strip of right-hand sides, or a held block */
    BLOCKS_PER_BUDGET = 16,        /* so that a group of blocks fits, and the next beside it */
    PANELS_PER_BUDGET = 10,        /* so that two panels, rounded up, fit the window */
    BAND_ROWS_MAX = 24576,         /* taller bands save no uploads that matter, and start later */
    BAND_ASPECT_MAX = 4,           /* a band is at most this much taller than a square step */

    BLOCK_BYTES_MAX = 128 * MEBI,    /* a download of a few milliseconds */
    BLOCK_BYTES_SHALLOW = 32 * MEBI, /* a shallow product is bound by the link, and small blocks let
                                        the pool take its share */
    BLOCK_BYTES_PER_DEPTH = 128 << 10, /* between those two, blocks grow with k */
    BLOCK_ELEMENTS_MIN = 1 << 15,      /* less costs more in steps than it can overlap */
    BLOCKS_ALONE = 8,                  /* enough for one device to overlap its transfers */
    BLOCKS_SHARED = 32,                /* for each of several, so that they end together */
    GROUP_BLOCKS_MAX = 64,             /* blocks that start together; bounds the scans of claims */

    SLAB_DEPTH_MIN = 256,     /* below this a kernel spends its time on the block, not the panels */
    SLAB_DEPTH_MAX = 8192,    /* deeper gains nothing, and delays the first step */
    SLABS_MODELLED_MAX = 512, /* enough to judge a job by, so that its cost stays linear in k */

    SLABS_SAMPLED = 16, /* of more than that, to tell how many are on a device already */

    STRIP_DEPTH_MAX = 1024, /* a solve's slab: its diagonal block runs below the full rate */
    STRIP_RUN_BYTES =
        32 << 10,          /* reaches 45 of the link's 55 GB/s; longer would delay the first step */
    STRIP_SPANS_MIN = 4,   /* with fewer panels than this, too little would overlap */
    STRIP_BLOCKS = 3,      /* strips cannot be cut across, so each may be this many blocks */
    STRIPS_PER_DEVICE = 4, /* so that one strip's transfers hide behind another's arithmetic */
    STRIP_COLS_PER_UNIT = 15, /* substitution takes as long for fewer columns than this */
};

/* When A cannot stay cached, this share of the memory holds blocks. They should form a square,
 * but a band that is this much taller costs little and may save a band. */
static const double STREAMED_BLOCKS_SHARE = 1.0 / 3, STREAMED_BAND_STRETCH = 1.3;
/* Bands are cut so that their A takes this share of the memory. Past the second share, A streams.
 */
static const double CACHED_A_SHARE = 0.4, CACHED_A_SHARE_MAX = 0.5;
/* To fill the last round of the compute units, a block may narrow and widen by these shares. Each
 * change by its whole width must gain this much. */
static const double WIDTH_NARROWING_MAX = 0.25, WIDTH_WIDENING_MAX = 0.5,
                    WIDTH_CHANGE_PENALTY = 0.02;
/* The blocks of a triangular output compute about this much more than they use. */
static const double TRIANGLE_OVERHEAD = 1.1;
/* Each may be from a quarter of the widest up, and with twins twice as wide as the grid: wider
 * would waste more beyond the diagonal than it gains. */
enum { TRIANGLE_WIDTH_RANGE = 4, TRIANGLE_WIDENING_MAX = 2 };
/* While a solve's uploads take less than this share of its arithmetic, short runs do no harm. */
static const double STRIP_LINK_SHARE_MAX = 0.7;
/* Openings count on this share of a link's best rate: too much lead costs less than too little. */
static const double OPENING_LINK_SHARE = 0.9;
/* Of two openings that the model can hardly tell apart, the earlier and simpler one stands. */
static const double OPENING_GAIN_MIN = 0.998;
/* Leads are tried in steps of one in this many, which is as fine as the model is true. */
enum { OPENING_LEAD_RESOLUTION = 8 };

enum {
    SCRIPT_LEAF_COLS = 128,        /* narrower updates than this are not worth packing */
    SCRIPT_DEPTH_MAX = 1024,       /* the kernel is then at its full rate */
    SCRIPT_PANELS_PER_BUDGET = 32, /* the matrix itself needs the rest */
    SCRIPT_WIDTHS_TRIED = 32,      /* for each product, which keeps planning quick */
    FACTOR_PARTS_RESOLUTION = 8,   /* counts of parts are tried in steps of one in this many */
    FACTOR_SHARED_PARTS = 8, /* with so many, a tenth of the arithmetic is left in the parts */
};
/* Short actions share a step up to this long, since each step costs the device two events. */
static const double SCRIPT_STEP_SECONDS = 8e-4;
/* In parts, this share of a factorisation runs on all devices, with this efficiency, and the matrix
 * crosses the link this many more times unhidden. */
static const double FACTOR_SHARED_SHARE = 0.9, FACTOR_SHARED_EFFICIENCY = 0.8,
                    FACTOR_SHARED_TRIPS = 2.5;
/* The pool factors at this share of its rate, since one thread computes each leaf. */
static const double POOL_FACTOR_SHARE = 0.5;

/* Emulation must promise to take less than this share of the time, as its rates are rough. */
static const double EMULATION_SHARE_MAX = 0.95;
/* A job's arithmetic and its transfers together take this norm of their times. That is an eighth
 * more than either if they are alike, and hardly more than the longer if they are not. */
static const double OVERLAP_NORM = 6;
/* The rates are measured on real elements. On an H100 or H200, a complex step takes this much
 * longer than its count of planes would suggest. */
static const double COMPLEX_EMULATION_EXCESS = 1.15;
/* An emulated step has nine launches, of which most are short. */
static const double EMULATION_STEP_SECONDS = 5e-5;
/* Its panels are three times as large, and must be deep, since each slab is rebuilt. */
static const size_t EMULATED_BUFFER_BYTES_MAX = (size_t)4096 * MEBI;
enum {
    EMULATED_SCRIPT_DEPTH = 4096, /* deeper would leave too much of an LU to shallow updates */
    EMULATED_SCRIPT_PANELS_PER_BUDGET = 8,
    EMULATION_FAILURES_MIN = 2, /* a job gives up after so many, if they are most of its tries */
};

/* A plan's memory is charged as if its slabs, bands and columns were this thin, which they are only
 * under a tiny budget, and each took this much. */
enum { PLANNED_EDGE_MIN = 256, PLANNED_ENTRY_BYTES = 96 };

/* With no device, plans are made for one like this. The pool cuts blocks into pieces itself, so
 * large ones suit it. */
enum { NO_DEVICE_PADDING = 64, NO_DEVICE_UNITS = 512 };
static const double NO_DEVICE_FLOPS = 1e13, NO_DEVICE_LINK = 1e15;

/* The pool's pieces */

/* Once an operand is larger than the caches, a core reads a byte of it in the time of so many
 * flops. */
static const double POOL_CACHED_BYTES = 16 * MEBI, POOL_FLOPS_PER_BYTE = 4;

enum {
    PIECE_ROWS_MAX = 1024, /* with the next, enough for OpenBLAS's packing to pay */
    PIECE_COLS_MAX = 512,
    PIECE_EDGE_MIN = 64,        /* below this OpenBLAS's kernels run at a fraction of their rate */
    PIECE_EDGE_UNIT = 8,        /* whole vectors */
    PIECE_DEPTH_MIN = 256,      /* so that each pass over the piece does enough arithmetic */
    PIECE_STRIP_COLS_MAX = 128, /* a strip has all rows, so it is narrower */
    PIECE_STRIP_COLS_MIN = 16,
    PIECE_SWAP_COLS = 32,          /* whole cache lines of a transposed view */
    PIECE_STRIP_DEPTH = 128,       /* most of a solve is then products */
    PIECE_STEP_PRODUCTS = 1 << 27, /* a few milliseconds on one core */
    PIECE_PRODUCTS_MIN = 1 << 20,  /* less is not worth waking a thread for */
};

/* Reproducible jobs. A change to one of these changes their bits. */

enum {
    FIXED_SLAB_DEPTH =
        1024, /* the kernels are within 1% of their best rate, and steps still short */
    FIXED_STRIP_DEPTH = 512, /* half of the most, so that it suits small triangles too */
    FIXED_PANEL_TILES =
        4, /* slabs are shallower only if a panel could not be this many tiles long */
    FIXED_BLOCK_ROWS = 4096, /* of the pool's blocks, which are REPRODUCIBLE_COLUMNS wide */
    FIXED_BLOCK_PIECES = 16, /* so that one block occupies the cores of a socket */
};

/* Device memory */

enum {
    SIZE_CLASS_UNIT = 256,         /* the alignment that drivers give a buffer anyway */
    SIZE_CLASSES_PER_OCTAVE = 8,   /* few enough that buffers are reused from job to job */
    WINDOWS_PER_BUDGET = 4,        /* blocks leave one window free for panels */
    SIDE_RESERVES_PER_BUDGET = 8,  /* the main lane leaves one reserve free for the side lane */
    SIDE_RESERVE_MAX = 256 * MEBI, /* several side jobs of the largest size */
};

/* Who takes which block */

enum {
    RUNS_MAX = 32, /* jobs of one lane on one device: enough to fill its queues with tiny ones */
    POOL_JOBS_WEIGHED = 4, /* in one search of a lane. Devices wait for the lock meanwhile, and if
 they are quicker for the first few jobs, they mostly are for the rest. */
    RUN_CLAIMS_MAX = 2 * GROUP_BLOCKS_MAX, /* one group that ends, and one that starts */
};

/* Below this, a second worker would save less than it costs to involve. */
static const double SMALL_JOB_SECONDS = 4e-3;
/* A device claims this far ahead of its arithmetic, which leaves the rest for others, and as many
 * more uploads as it takes to hide the next block's behind the last one's. */
static const double HORIZON_SECONDS = 0.02, HORIZON_UPLOADS = 2;
/* The next group starts once half of this one has gone down, so a group may take this share. */
static const double GROUP_MEMORY_SHARE = 2.0 / 3;
/* Blocks that end within this factor of a group's first are as good as free. */
static const double GROUP_SLACK = 1.05;
/* Held blocks may keep this share of the room while running jobs are about to free the rest. */
static const double RESIDENT_SHARE_KEPT = 0.5;
/* A stolen block starts again, so the thief must be clearly quicker. */
static const double STEAL_MARGIN = 1.1;
/* Arithmetic sets the pace only if it takes this much longer than the link, whose rate wanders. */
static const double COMPUTE_BOUND_MARGIN = 1.1;
/* What the pool has begun cannot be taken back, and other processes may take its cores. Where it
 * adds next to nothing to the devices' speed, it counts on being this much later than expected. */
static const double POOL_CAUTION_MAX = 3;
/* A side job waits about this long for the main lane's steps in flight. */
static const double STEPS_IN_FLIGHT_SECONDS = 2e-3;
/* How often workers with nothing to do compare themselves with the busy ones again. */
static const double REVIEW_SECONDS = 2e-3;
/* Final rows go down early, which forfeits retry, only once the arithmetic that is left would hide
 * less than this many times their download. */
static const double EARLY_STORE_RATIO = 2;

/* Merging on the host */

/* A host that is slower than this share of the link would mostly lengthen a job's end. */
static const double MERGE_WORTHWHILE_SHARE = 0.2;
/* The host is the slower way, so this many of a job's last blocks are left to the link. */
static const double MERGE_HIDING_BLOCKS = 4;

/* Lanes and shares */

/* The side lane takes up to about 1024^3 by itself. */
static const double SIDE_FLOPS_MAX = 2.5e9;
enum { SIDE_BYTES_MAX = 32 * MEBI };
/* With this many small jobs running, which take tens of milliseconds at the largest size, a user's
 * next one gets the side lane only if it is under this share of their mean size. */
enum { BURST_JOBS_MIN = 16 };
static const double BURST_SIZE_SHARE = 0.25;
/* With both lanes busy, the side lane gets this many times the main lane's service, in bursts of
 * at most this long. It starts with enough for a first job. */
static const double SIDE_WEIGHT = 3, SIDE_BURST_SECONDS = 0.02, SIDE_FIRST_SECONDS = 1e-3;
/* A job this small takes about as long as handing a step to a thread and hearing back. */
static const double RUN_NOW_FLOPS_MAX = 6e5;
enum { RUN_NOW_BYTES_MAX = 128 << 10 };
/* Even the least step costs this share of a worker's latency, so that tiny jobs are not free. */
static const double STEP_LATENCY_SHARE = 0.5;
/* Service that went unused is owed only up to this much, or a newcomer would shut the rest out. */
static const double SHARE_CREDIT_SECONDS = 0.05;
/* Work that was promised and never sent is forgotten after this long. */
static const double BOOKING_SECONDS_MAX = 1;

enum {
    CLIENT_JOBS_IN_VIEW = 16, /* of one client in a lane, besides those that have begun */
    WORKER_JOBS_IN_VIEW = 48, /* of all clients, for each worker: more than it can have begun */
    OFFER_SAMPLE_MAX = 128,   /* clients, or jobs of one, that an offer looks at; the rest are taken
                                 to be like them */
};

/* Verification */

enum {
    CHECK_STEP_ELEMENTS = 2 * MEBI, /* a few milliseconds on one core */
    CHECK_STEP_COLS_MIN = 64,       /* so that transposed matrices are read in whole cache lines */
};

#endif
