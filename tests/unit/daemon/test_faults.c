#include "daemon/faults.h"
#include "tests/system/support/testing.h"

#include <stdlib.h>

enum { NOW = 1800000000, HOUR = 3600 };

static void the_third_fault_in_a_day_leaves_a_device_out(void **state) {
    (void)state;
    char *path = scratch_path("faults.json");
    for (int i = 0; i < FAULTS_ALLOWED; i++) {
        assert_int_equal(faults_dead_devices(path, NOW + i * HOUR), 0);
        assert_true(faults_record(path, 5, NOW + i * HOUR));
    }
    assert_true(faults_record(path, 0, NOW + 3 * HOUR));
    assert_int_equal(faults_dead_devices(path, NOW + 23 * HOUR), 1 << 5);
    assert_int_equal(faults_dead_devices(path, NOW + 24 * HOUR), 0);
    free(path);
}

static void a_damaged_record_is_started_afresh(void **state) {
    (void)state;
    char *path = scratch_path("damaged.json");
    const char *const texts[] = {
        "{\"version\": 1, \"fau", "[]",
        "{\"version\": 1, \"faults\": [7, {\"device\": 64, \"time\": 1800000000}]}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        text_write(path, texts[i]);
        assert_int_equal(faults_dead_devices(path, NOW), 0);
        for (int fault = 0; fault < FAULTS_ALLOWED; fault++)
            assert_true(faults_record(path, 63, NOW));
        assert_int_equal(faults_dead_devices(path, NOW), UINT64_C(1) << 63);
    }
    free(path);
}

static void a_record_that_cannot_be_written_says_so(void **state) {
    (void)state;
    char *path = scratch_path("absent/faults.json");
    assert_false(faults_record(path, 0, NOW));
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_third_fault_in_a_day_leaves_a_device_out),
        cmocka_unit_test(a_damaged_record_is_started_afresh),
        cmocka_unit_test(a_record_that_cannot_be_written_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
