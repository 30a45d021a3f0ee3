/* The tests of results, on each way that the daemon has of computing. DGEMMD_TEST_PATH names
 * one path to run alone. */
#include "tests/system/numerics/groups.h"

#include <string.h>

struct path {
    const char *name;
    struct rig_settings settings;
    const char *key, *value; /* what the status must show, to prove that the path is in use */
    bool needs_gpu, merges;
};

static const struct path *path_in_use;

static void the_status_shows_the_path(void **state) {
    (void)state;
    assert_true(status_is(rig.dgemmd, path_in_use->key, path_in_use->value));
}

static void the_host_merges_only_when_asked(void **state) {
    (void)state;
    assert_int_equal(status_devices_total(rig.dgemmd, "bytes_merged") > 0, path_in_use->merges);
}

static int run_path(const struct path *path) {
    const struct CMUnitTest first = cmocka_unit_test(the_status_shows_the_path);
    const struct CMUnitTest last = cmocka_unit_test(the_host_merges_only_when_asked);
    const bool doubles = !path->settings.singles_only;
    const struct test_list lists[] = {{&first, path->key != NULL},
                                      {gemm_tests.tests, doubles ? gemm_tests.count : 0},
                                      {trsm_tests.tests, doubles ? trsm_tests.count : 0},
                                      routine_tests,
                                      {&last, 1}};
    path_in_use = path;
    int failed = rig_run_lists(path->name, path->settings, lists, COUNT_OF(lists));
    path_in_use = NULL;
    return failed;
}

int test_paths(void) {
    const struct path paths[] = {
        {.name = "direct",
         .settings = {WORDS("--cpu-threads", "0", "--transfers", "direct", "--tile", "32",
                            "--single", "widened"),
                      .every_flag = true},
         .key = "devices.0.transfers",
         .value = "direct"},
        {.name = "staged",
         .settings = ON_DEVICE("--transfers", "staged", "--tile", "50", "--single", "fp32"),
         .key = "devices.0.transfers",
         .value = "staged"},
        {.name = "merged",
         .settings = ON_DEVICE("--merge", "host", "--tile", "40", "--single", "widened"),
         .merges = true},
        {.name = "portable",
         .settings = ON_DEVICE("--kernel", "portable"),
         .key = "devices.0.kernel",
         .value = "portable"},
        {.name = "fp32",
         .settings = {WORDS("--cpu-threads", "0", "--single", "fp32", "--tile", "48"),
                      .every_flag = true, .singles_only = true},
         .key = "devices.0.single",
         .value = "fp32"},
        {.name = "mma",
         .settings = ON_DEVICE("--kernel", "mma", "--tile", "96"),
         .key = "devices.0.kernel",
         .value = "mma",
         .needs_gpu = true},
        {.name = "cpu",
         .settings = {.flags = WORDS("--devices", "none", "--cpu-threads", "2", "--tile", "32"),
                      .on_cpu = true,
                      .every_flag = true}},
    };
    int failed = 0, ran = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (strcmp(test_setting("DGEMMD_TEST_PATH", paths[i].name), paths[i].name) != 0 ||
            (paths[i].needs_gpu && !test_on_gpu()))
            continue;
        failed += run_path(&paths[i]);
        ran++;
    }
    return ran ? failed : 1;
}
