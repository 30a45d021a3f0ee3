#include "tests/bench/search.h"

#include <math.h>

/* Smaller blocks move more bytes, so past the best size the time only grows. A rise of less than
 * this may be noise. */
static const double CLEARLY_SLOWER = 1.1;
/* The same for a search with finer steps, each of which costs time. */
static const double NO_SLOWER = 1.03;

/* The width of the tiles in a GPU's kernels. */
enum { BLOCK_STEP = 128 };

struct best search_blocks(size_t largest, size_t least, time_with_block *time, void *context) {
    struct best best = {0, NAN};
    for (size_t block = largest; block > 0 && block >= least; block /= 2) {
        const double seconds = time(context, block);
        if (seconds > CLEARLY_SLOWER * best.seconds)
            break;
        if (seconds < best.seconds || (best.block == 0 && !isnan(seconds)))
            best = (struct best){block, seconds};
    }
    return best;
}

static size_t block_for(size_t order, size_t parts) {
    const size_t block = (order + parts - 1) / parts;
    return block < BLOCK_STEP ? block : (block + BLOCK_STEP - 1) / BLOCK_STEP * BLOCK_STEP;
}

struct best search_from_guess(size_t order, time_with_block *time, void *context) {
    static const size_t PARTS[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
    enum { GUESS = 2, COUNT = sizeof PARTS / sizeof *PARTS };
    struct best best = {block_for(order, PARTS[GUESS]), NAN};
    best.seconds = time(context, best.block);
    for (int step = -1; step <= 1; step += 2) {
        for (int i = GUESS + step; i >= 0 && i < COUNT; i += step) {
            const size_t block = block_for(order, PARTS[i]);
            const double seconds = time(context, block);
            if (isnan(seconds) || seconds > NO_SLOWER * best.seconds)
                break;
            if (!(seconds >= best.seconds))
                best = (struct best){block, seconds};
        }
    }
    return isnan(best.seconds) ? (struct best){0, NAN} : best;
}
