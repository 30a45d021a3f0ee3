/* What the tests of the service do with a daemon again and again. */
#ifndef DGEMMD_TESTS_DAEMONS_H
#define DGEMMD_TESTS_DAEMONS_H

#include "tests/system/support/support.h"

/* The flags of a daemon that starts at once. */
#define NO_DEVICES "--devices", "none", "--cpu-threads", "1"

/* For a daemon whose memory is measured: AddressSanitizer would otherwise keep what is freed. */
#define SMALL_QUARANTINE                                                                           \
    "ASAN_OPTIONS=quarantine_size_mb=1:thread_local_quarantine_size_kb=16:"                        \
    "verify_asan_link_order=0:allocator_may_return_null=1"

/* Runs a small product through `client`, or through a new connection, and checks it. */
void assert_multiplies(struct dgemmc_client *client);
void assert_serves(const struct dgemmd *dgemmd);

bool log_has(const struct dgemmd *dgemmd, const char *words);
/* How often one of its threads has gone to sleep. */
unsigned long thread_wakeups(const struct dgemmd *dgemmd, pid_t thread);
/* For a daemon that must not start. */
void assert_refuses_to_start(struct dgemmd *dgemmd, const char *const *flags, int status,
                             const char *words);

/* A product in shared memory that waits at its gate, and so runs for as long as a test wants. */
struct gated {
    struct product product;
    struct dgemmc_job *job;
};

struct gated gated_submit(struct dgemmc_client *client);
/* Opens the gate, checks the result and frees everything. */
void gated_finish(struct gated *gated);
/* Waits for this error, checks that the output is untouched, and frees everything. */
void gated_expect_failure(struct gated *gated, enum dgemmc_error error, const char *words);

#endif
