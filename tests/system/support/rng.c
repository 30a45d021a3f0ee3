#include "tests/system/support/rng.h"

#include "tests/system/support/testing.h"

#include <stdlib.h>

/* A Weyl sequence through the SplitMix64 finaliser. */
static uint64_t rng_bits(struct rng *rng) {
    uint64_t bits = rng->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

struct rng rng_seeded(uint32_t seed) {
    return (struct rng){(strtoull(test_setting("DGEMMD_TEST_SEED", "0"), NULL, 10) << 32) + seed};
}

int64_t rng_between(struct rng *rng, int64_t low, int64_t high) {
    return low + (int64_t)(rng_bits(rng) % (uint64_t)(high - low + 1));
}

bool rng_one_in(struct rng *rng, int64_t chances) {
    return rng_between(rng, 1, chances) == 1;
}

double rng_real(struct rng *rng) {
    return (double)(int64_t)rng_bits(rng) * 0x1p-63;
}
