#include "tests/system/support/rng.h"

#include "tests/system/support/testing.h"

#include <stdlib.h>

struct rng rng_seeded(uint32_t seed) {
    uint64_t shift = strtoull(test_setting("DGEMMD_TEST_SEED", "0"), NULL, 10);
    uint64_t mixed = ((shift << 32) + seed + 1) * 0x9e3779b97f4a7c15U;
    return (struct rng){
        {(uint16_t)(mixed >> 48), (uint16_t)(mixed >> 32), (uint16_t)(mixed >> 16)}};
}

int64_t rng_between(struct rng *rng, int64_t low, int64_t high) {
    return low + (int64_t)(erand48(rng->state) * (double)(high - low + 1));
}

bool rng_one_in(struct rng *rng, int64_t chances) {
    return rng_between(rng, 1, chances) == 1;
}

double rng_real(struct rng *rng) {
    /* erand48 gives 48 bits; the factor's rounding fills the rest. */
    return (erand48(rng->state) - 0.5) * 1.9999993;
}
