/* Steps on their way through a device. Belongs to the feeder.
 *
 *   a load:    [copy to staging]  upload   [kernel]
 *   from a block:                          kernel
 *   a product:                    kernels [read the verdicts of emulation]
 *   a store:   [kernel]           download [copy or add from staging]
 *
 * No command waits on another queue's event. A stage is enqueued only once the one before has been
 * seen to succeed, so a failure can never reach a client's memory as a result. */
#ifndef DGEMMD_PIPELINE_H
#define DGEMMD_PIPELINE_H

#include "daemon/device/buffer_cache.h"
#include "daemon/device/copier.h"
#include "daemon/device/emulator.h"
#include "daemon/device/launch.h"
#include "daemon/device/link.h"

/* Enough for a copy, a transfer and a kernel to overlap, each with its successor ready. */
enum { UPLOAD_SLOTS = 8, DOWNLOAD_SLOTS = 10, SLOTS = UPLOAD_SLOTS + DOWNLOAD_SLOTS };
/* In each queue. Only tiny steps get that far before the queue holds enough work. */
enum { OPERATIONS_MAX = VERDICT_SLOTS };

/* Where a piece lies between its transfer and its kernel. */
struct slot {
    cl_mem raw;
    struct staging_buffer staging; /* allocated at first need */
    bool taken;
};

/* The last two come after all the work, in this order. */
enum stage { STAGE_COPY, STAGE_TRANSFER, STAGE_KERNEL, STAGE_VERDICTS, STAGE_END };

/* A step that the device has taken and not yet reported. */
struct operation {
    struct step *step;
    enum stage stages[STAGE_END + 1]; /* up to STAGE_END */
    size_t at;
    bool staged, packed;
    bool stalled; /* it waits for memory, and is not among the active ones */
    struct slot *slot;
    struct events events;
    struct host_copy copy;
    double started; /* when the present stage did */
    TAILQ_ENTRY(operation) link;
};

/* The host memory that transfers reach without staging. */
enum direct_memory { DIRECT_NONE, DIRECT_PINNED, DIRECT_ALL };

struct pipeline {
    const struct card *card;
    cl_context context;
    const struct program *programs; /* by method_of_blocks() */
    const struct method_spec *methods;
    struct worker *worker;
    struct copier *copier;
    enum direct_memory direct;
    size_t slot_bytes;
    double rates[QUEUE_COUNT]; /* bytes or flops per second, as at the start */
    cl_command_queue queues[QUEUE_COUNT];
    cl_command_queue pack_queue;    /* so that packing does not wait behind queued products */
    struct staging_buffer verdicts; /* one for each operation of the compute queue */
    struct slot slots[SLOTS];
    struct buffer_cache cache;
    struct operation operations[QUEUE_COUNT][OPERATIONS_MAX];
    TAILQ_HEAD(operation_list, operation) active[QUEUE_COUNT];
    double merged_until; /* when the host last finished adding a piece */
    cl_int status;       /* the first error; after it nothing more is enqueued */
    const char *failed;  /* what gave it */
};

/* Creates the queues and slots. Close the pipeline whatever this returns. */
cl_int pipeline_open(struct pipeline *pipeline, cl_context context, const struct card *card,
                     size_t slot_bytes);
void pipeline_close(struct pipeline *pipeline);

/* Lets transfers reach the memory until link_unpin(). May run on any thread. False if refused. */
bool pipeline_pin(const struct pipeline *pipeline, struct link_pin *pin, void *memory,
                  size_t bytes);

/* Moves steps on to their next stage and reports those that are done. Returns whether any moved. */
bool pipeline_advance(struct pipeline *pipeline);

/* Takes new steps while the queues have room. */
void pipeline_fill(struct pipeline *pipeline);

/* Gives the driver back all memory that no step or hold needs. */
void pipeline_free_unused(struct pipeline *pipeline);

bool pipeline_is_idle(const struct pipeline *pipeline);

/* After an error: if the driver refused a stage outright, sets its step aside to be tried again,
 * and clears the error. False if a command may have run in part. */
bool pipeline_stall(struct pipeline *pipeline);
bool pipeline_is_stalled(const struct pipeline *pipeline);
/* Takes the new steps that may overtake the stalled ones, and so free memory for them. */
void pipeline_fill_around(struct pipeline *pipeline);
/* Starts the stalled steps again, or gives them back if nothing needs them any more. */
void pipeline_retry(struct pipeline *pipeline);

/* After an error: waits until nothing runs any more, and forgets the steps under way. */
void pipeline_abort(struct pipeline *pipeline);

#endif
