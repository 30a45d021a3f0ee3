/* Seeded random numbers, the same on every machine. */
#ifndef DGEMMD_TESTS_RNG_H
#define DGEMMD_TESTS_RNG_H

#include <stdbool.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

/* DGEMMD_TEST_SEED, a number, moves every test to another sequence. */
struct rng rng_seeded(uint32_t seed);
/* From `low` to `high`, both included. */
int64_t rng_between(struct rng *rng, int64_t low, int64_t high);
bool rng_one_in(struct rng *rng, int64_t chances);
/* Between -1 and 1, with every bit of the significand in use. */
double rng_real(struct rng *rng);

#endif
