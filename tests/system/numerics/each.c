#include "tests/system/numerics/each.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool routine_is_chosen(const struct blas *blas) {
    return fnmatch(test_setting("DGEMMD_TEST_ROUTINE", "*"), blas->name, FNM_EXTMATCH) == 0 &&
           (!rig.singles_only || type_is_single(blas->name[0]));
}

static bool intended_workers_since(struct tiles start, const struct blas *blas) {
    const struct tiles tiles = tiles_since(rig.dgemmd, start);
    if ((tiles.cpu > 0) == rig.on_cpu && (tiles.devices > 0) != rig.on_cpu)
        return true;
    fprintf(stderr, "of %s, the pool finished %g tiles and the devices %g\n", blas->name, tiles.cpu,
            tiles.devices);
    return false;
}

static void run_each(routine_check *check, bool counts_tiles) {
    char failed[BLAS_COUNT * 8] = "";
    for (uint32_t i = 0; i < BLAS_COUNT; i++) {
        const struct blas *blas = &blas_routines[i];
        if (!routine_is_chosen(blas))
            continue;
        rig.rng = rng_seeded(rig.seed * BLAS_COUNT + i);
        const struct tiles start = counts_tiles ? tiles_now(rig.dgemmd) : (struct tiles){0};
        if (!check(blas) || (counts_tiles && !intended_workers_since(start, blas)))
            snprintf(failed + strlen(failed), sizeof failed - strlen(failed), " %s", blas->name);
    }
    if (*failed)
        test_fail("these failed:%s", failed);
}

void each_routine(routine_check *check) {
    run_each(check, false);
}

void each_routine_on_intended_workers(routine_check *check) {
    run_each(check, true);
}

struct operation_shape shape_of(const struct blas *blas, int64_t rows, int64_t columns,
                                int64_t depth) {
    struct operation_shape shape = {blas, .rows = rows, .columns = columns, .depth = depth};
    shape.variant = (unsigned)rng_between(&rig.rng, 0, blas_variants(blas) - 1);
    shape.alpha.re = 1.5 + rng_real(&rig.rng);
    shape.alpha.im = rng_real(&rig.rng);
    shape.beta.re = -1.5 + rng_real(&rig.rng);
    shape.beta.im = rng_real(&rig.rng);
    return shape;
}

struct operation_shape exact_shape_of(const struct blas *blas, int64_t rows, int64_t columns,
                                      int64_t depth) {
    struct operation_shape shape = shape_of(blas, rows, columns, depth);
    shape.integers = true;
    shape.alpha = (struct number){-2, 1};
    shape.beta = (struct number){-1, 2};
    return shape;
}

struct operation rig_operation(struct operation_shape shape) {
    return operation_new(rig.client, shape, &rig.rng);
}

bool operation_succeeded(const struct operation *operation, enum dgemmc_error error) {
    if (error) {
        fprintf(stderr, "%s: %s\n", dgemmc_strerror(error), dgemmc_message());
        operation_print(operation);
    }
    return !error;
}

bool operation_check(struct operation *operation, const struct dgemmc_options *options) {
    const bool right =
        operation_succeeded(operation, operation_call(rig.client, operation, options, NULL)) &&
        operation_is_right(operation);
    operation_free(operation);
    return right;
}

bool shape_check(struct operation_shape shape) {
    struct operation operation = rig_operation(shape);
    return operation_check(&operation, NULL);
}

struct dgemmc_job *operation_submit(const struct operation *operation,
                                    const struct dgemmc_options *options) {
    struct dgemmc_job *job = NULL;
    require(operation_succeeded(operation, operation_call(rig.client, operation, options, &job)));
    return job;
}
