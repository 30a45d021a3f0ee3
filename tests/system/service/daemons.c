#include "tests/system/service/daemons.h"

#include <stdlib.h>
#include <string.h>

void assert_multiplies(struct dgemmc_client *client) {
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 40, 30, 20, &rng);
    assert_ok(product_run(client, &product, NULL));
    assert_true(product_is_right(&product));
    product_free(&product);
}

void assert_serves(const struct dgemmd *dgemmd) {
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    assert_multiplies(client);
    dgemmc_disconnect(client);
}

bool log_has(const struct dgemmd *dgemmd, const char *words) {
    char *text = text_read(dgemmd->log);
    const bool found = strstr(text, words);
    free(text);
    return found;
}

unsigned long thread_wakeups(const struct dgemmd *dgemmd, pid_t thread) {
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char *path = text_format("/proc/%d/task/%d/status", dgemmd->pid, thread);
    char *text = text_read(path);
    const char *line = strstr(text, label);
    require(line);
    const unsigned long count = strtoul(line + strlen(label), NULL, 10);
    free(path);
    free(text);
    return count;
}

void assert_refuses_to_start(struct dgemmd *dgemmd, const char *const *flags, int status,
                             const char *words) {
    dgemmd_launch(dgemmd, flags, NULL);
    assert_int_equal(dgemmd_await_exit(dgemmd), status);
    char *text = text_read(dgemmd->log);
    assert_contains(text, words);
    free(text);
}

struct gated gated_submit(struct dgemmc_client *client) {
    struct rng rng = rng_seeded(2);
    const struct dgemmc_options options = {.size = sizeof options, .flags = DGEMMC_GATED};
    struct gated gated = {.product = product_random(client, 24, 32, 16, &rng)};
    assert_ok(product_submit(client, &gated.product, &options, &gated.job));
    /* A connection's requests are served in order, so the job has arrived after this. */
    char *answer = NULL;
    assert_ok(dgemmc_command(client, WORDS("status"), 1, &answer));
    free(answer);
    return gated;
}

void gated_finish(struct gated *gated) {
    assert_ok(dgemmc_job_ready(gated->job, product_column_count(&gated->product)));
    assert_ok(dgemmc_job_wait(gated->job, TEST_PATIENCE));
    assert_true(product_is_right(&gated->product));
    dgemmc_job_free(gated->job);
    product_free(&gated->product);
}

void gated_expect_failure(struct gated *gated, enum dgemmc_error error, const char *words) {
    assert_error(dgemmc_job_wait(gated->job, TEST_PATIENCE), error);
    assert_contains(dgemmc_message(), words);
    assert_true(product_matches(&gated->product, 0, 0));
    dgemmc_job_free(gated->job);
    product_free(&gated->product);
}
