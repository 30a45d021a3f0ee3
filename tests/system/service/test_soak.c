/* 256 clients, which come and go, and 100,000 jobs. DGEMMD_TEST_LONG=1 runs them on a device. */
#include "tests/system/service/daemons.h"
#include "tests/system/service/wire.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CLIENTS = 256,
    ROUNDS = UNLESS_SANITIZED(392, 120),
    WARM_ROUNDS = 80, /* fill the trace's ring, and the allocator's cache in each thread */
    N = 4,
    GROWTH_MAX = 1 << 20, /* a leak of 16 bytes a job is more */
};

struct soaker {
    struct wire wire;
    uint64_t region;
    double *memory;
    double jobs;
};

/* With A and B all ones, each job adds N to every element of C. */
static void join(struct soaker *soaker, const struct dgemmd *dgemmd) {
    const size_t bytes = wire_gemm_bytes(N);
    const int fd = wire_memory(bytes);
    *soaker =
        (struct soaker){.wire = wire_open(dgemmd),
                        .memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)};
    require(soaker->memory != MAP_FAILED);
    for (size_t i = 0; i < 2 * N * N; i++)
        soaker->memory[i] = 1;
    soaker->region = wire_ask(&soaker->wire, REQUEST(REGISTER, .bytes = bytes), fd, ERROR_OK, "");
    close(fd);
}

static void leave(struct soaker *soaker) {
    for (size_t i = 0; i < N * N; i++)
        require(soaker->memory[2 * N * N + i] == N * soaker->jobs);
    munmap(soaker->memory, wire_gemm_bytes(N));
    wire_close(&soaker->wire);
}

static void run_round(struct soaker soakers[CLIENTS], const struct dgemmd *dgemmd, size_t round) {
    for (size_t i = 0; i < CLIENTS; i++) {
        const uint64_t flags = (i + round) % 16 ? 0 : JOB_FLAG_VERIFY;
        wire_send(&soakers[i].wire, wire_gemm(soakers[i].region, N, flags), -1);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        wire_expect(&soakers[i].wire, ERROR_OK, "");
        soakers[i].jobs++;
    }
    leave(&soakers[round % CLIENTS]);
    join(&soakers[round % CLIENTS], dgemmd);
}

static struct usage settled_usage(struct dgemmd *dgemmd) {
    assert_eventually(status_number(dgemmd, "users.0.regions") == CLIENTS);
    return process_usage(dgemmd->pid);
}

static void memory_stays_flat(void **state) {
    (void)state;
    /* With one arena, growth does not depend on which thread happens to write a status. */
    const char *const *environment = WORDS(SMALL_QUARANTINE, "MALLOC_ARENA_MAX=1");
    struct dgemmd *dgemmd =
        dgemmd_start(test_long() ? WORDS("--cpu-threads", "0") : WORDS(NO_DEVICES), environment);
    static struct soaker soakers[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        join(&soakers[i], dgemmd);
    size_t round = 0;
    for (; round < WARM_ROUNDS; round++) {
        run_round(soakers, dgemmd, round);
        settled_usage(dgemmd); /* the threads take turns to write a status */
    }
    const struct usage before = settled_usage(dgemmd);
    for (; round < WARM_ROUNDS + ROUNDS; round++)
        run_round(soakers, dgemmd, round);
    const struct usage after = settled_usage(dgemmd);
    printf("anonymous memory: %zu KiB before, %zu KiB after\n", before.anonymous >> 10,
           after.anonymous >> 10);
    assert_true(after.anonymous <= before.anonymous + GROWTH_MAX);
    assert_int_equal(after.memfd_mappings, before.memfd_mappings);
    assert_eventually(process_usage(dgemmd->pid).descriptors <= before.descriptors);
    assert_true(status_number(dgemmd, "jobs.completed") == (double)(CLIENTS * round));
    if (test_long())
        assert_true(status_devices_total(dgemmd, "tiles") >= (double)(CLIENTS * round));
    for (size_t i = 0; i < CLIENTS; i++)
        leave(&soakers[i]);
    dgemmd_stop(dgemmd);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_stays_flat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
