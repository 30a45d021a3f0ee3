#include "tests/bench/search.h"

#include <math.h>

/* Smaller blocks move more bytes, so past the best size the time only grows. A rise of less than
 * this may be noise. */
static const double CLEARLY_SLOWER = 1.1;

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
