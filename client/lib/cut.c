#include "client/lib/cut.h"

enum {
    PIECES_WANTED = 16,           /* so that the first and last, which overlap nothing, are short */
    PIECE_ELEMENTS_MIN = 1 << 20, /* so that a job's fixed cost stays small beside its copying */
    PRODUCT_WIDTH_MIN = 512,      /* a GPU is slow on narrower panels */
    SOLVE_WIDTH_MIN = 2048,       /* each panel waits for every diagonal block in turn */
    DEPTH_MIN = 1024,
    STREAM_WIDTH_MIN = 32, /* narrower than this, and `a` had better make room */
    TILE = 128,            /* pieces are multiples of this where they can be */
    IN_FLIGHT_MIN = 3,     /* one being copied, one uploaded, one computed */
};

/* The size of the pieces of `total`, at most `most`, as even as tiles allow. */
static int64_t even_piece(int64_t total, int64_t most) {
    if (most >= total)
        return count_max(total, 1);
    int64_t unit = most >= 2 * TILE ? TILE : 1;
    int64_t pieces = count_parts(total, count_max(most / unit * unit, 1));
    return count_parts(count_parts(total, pieces), unit) * unit;
}

/* A piece of `total` lines, each of `line` staged elements, that is worth a job of its own. */
static int64_t wanted_piece(int64_t total, int64_t line, int64_t least) {
    if (line == 0)
        return total;
    return count_max(count_max(total / PIECES_WANTED, least), PIECE_ELEMENTS_MIN / line);
}

/* Staged elements in a column of each operand. */
static int64_t a_column(const struct problem *problem, struct staged staged) {
    return staged.a ? problem->a.rows : 0;
}

static int64_t b_column(const struct problem *problem, struct staged staged) {
    return staged.b ? problem->b.rows : 0;
}

static int64_t c_column(const struct problem *problem, struct staged staged) {
    return staged.c ? problem->c.rows : 0;
}

/* Gives a width of 0 if `a` leaves too little room. There is one more slot for `c` than steps in
 * flight, so that one panel is copied out while the next is copied in. */
static struct cut stream_panels(const struct problem *problem, struct staged staged,
                                int64_t elements) {
    int64_t n = problem->c.cols, k = problem->a.cols;
    int64_t b = b_column(problem, staged), c = c_column(problem, staged);
    int64_t room = elements - a_column(problem, staged) * k;
    int64_t width = wanted_piece(n, b + c, problem->solve ? SOLVE_WIDTH_MIN : PRODUCT_WIDTH_MIN);
    if (room < 0)
        return (struct cut){0};
    if (b + c > 0 && room / (b + c) < n)
        width = count_min(width, room / (b + c) / (IN_FLIGHT_MIN + 1));
    if (k > 0 && width < count_min(n, STREAM_WIDTH_MIN))
        return (struct cut){0};

    struct cut cut = {.width = even_piece(n, width), .depth = k, .slabs = 1};
    cut.panels = count_parts(n, cut.width);
    int64_t fitting = b + c > 0 ? room / (b + c) / cut.width : 1;
    bool all_fit = b + c == 0 || room / (b + c) >= n;
    cut.in_flight = count_min(cut.panels, STEPS_IN_FLIGHT_MAX);
    if (!all_fit || fitting < cut.panels)
        cut.in_flight = count_max(count_min(cut.in_flight, fitting - 1), 1);
    cut.a = (struct ring){1, a_column(problem, staged) * k};
    cut.b = (struct ring){cut.in_flight, b * cut.width};
    cut.c = (struct ring){
        count_min(cut.panels, count_max(count_min(cut.in_flight + 1, fitting), 1)), c * cut.width};
    return cut;
}

/* `a` is copied again for each panel, so the panel gets most of the room. */
static struct cut stream_slabs(const struct problem *problem, struct staged staged,
                               int64_t elements) {
    int64_t n = problem->c.cols, k = problem->a.cols, c = c_column(problem, staged);
    int64_t b_row = b_column(problem, staged) > 0;
    int64_t line = c + b_row * IN_FLIGHT_MIN; /* leaves room for slabs one deep */
    struct cut cut = {.width = even_piece(n, line > 0 ? elements / 4 * 3 / line : n)};
    cut.panels = count_parts(n, cut.width);

    line = a_column(problem, staged) + b_row * cut.width;
    int64_t depth = wanted_piece(k, line, DEPTH_MIN);
    if (line > 0)
        depth = count_min(depth, (elements - c * cut.width) / IN_FLIGHT_MIN / line);
    cut.depth = even_piece(k, depth);
    cut.slabs = count_parts(k, cut.depth);
    cut.in_flight = count_min(cut.slabs, IN_FLIGHT_MIN);
    cut.a = (struct ring){cut.in_flight, a_column(problem, staged) * cut.depth};
    cut.b = (struct ring){cut.in_flight, b_row * cut.width * cut.depth};
    cut.c = (struct ring){1, c * cut.width};
    return cut;
}

struct cut cut_choose(const struct problem *problem, struct staged staged, size_t bytes) {
    int64_t elements = (int64_t)(bytes / sizeof(double));
    struct cut panels = stream_panels(problem, staged, elements);
    if (problem->a.cols == 0)
        return panels;
    struct cut slabs = stream_slabs(problem, staged, elements);
    if (panels.width == 0)
        return slabs;
    /* A deep product is mostly `a`, whose copying only slabs can overlap. */
    bool deep = !problem->solve && staged.a && slabs.panels == 1 && slabs.slabs >= IN_FLIGHT_MIN &&
                problem->a.cols / 4 >= problem->c.cols;
    return deep ? slabs : panels;
}

size_t cut_bytes(const struct cut *cut) {
    const struct ring rings[] = {cut->a, cut->b, cut->c};
    size_t elements = 0;
    for (size_t i = 0; i < sizeof rings / sizeof *rings; i++)
        elements += (size_t)rings[i].slots * (size_t)rings[i].slot_elements;
    return elements < SIZE_MAX / sizeof(double) ? elements * sizeof(double) : SIZE_MAX;
}

static double staged_bytes(struct view view, struct ring ring) {
    return ring.slot_elements ? (double)view.rows * (double)view.cols * sizeof(double) : 0;
}

double cut_kept_at_home(const struct problem *problem, const struct cut *cut) {
    return !problem->solve && problem->a.cols > 0 && cut->c.slot_elements ? problem->beta : 0;
}

struct traffic cut_traffic(const struct problem *problem, const struct cut *cut) {
    double a = staged_bytes(problem->a, cut->a) * (problem->solve ? 0.5 : 1);
    double b = staged_bytes(problem->b, cut->b);
    /* A sum reads twice and writes once, where a copy reads once. */
    double passes = cut_kept_at_home(problem, cut) != 0 ? 1.5 : problem->beta != 0 ? 2 : 1;
    double c = staged_bytes(problem->c, cut->c) * passes;
    if (cut->slabs == 1)
        return (struct traffic){a + b + c, a + (b + c) / (double)cut->panels};
    a *= (double)cut->panels;
    return (struct traffic){a + b + c, c + (a + b) / (double)cut->slabs};
}
