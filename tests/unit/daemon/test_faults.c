#include "daemon/device/faults.h"
#include "tests/system/support/testing.h"

#include <stdlib.h>

enum { NOW = 1800000000, HOUR = 3600 };

static const struct device_info FIRST = {.index = 0}, SIXTH = {.index = 5};

static bool record(const char *path, const struct device_info *device, int64_t now) {
    json_t *faults = faults_load(path);
    faults_add(faults, device, now);
    const bool saved = faults_save(faults, path);
    json_decref(faults);
    return saved;
}

static size_t recorded(const char *path, const struct device_info *device, int64_t now) {
    json_t *faults = faults_load(path);
    const size_t count = faults_count(faults, device, now);
    json_decref(faults);
    return count;
}

static void a_fault_counts_for_its_device_for_a_day(void **state) {
    (void)state;
    char *path = scratch_path("faults.json");
    for (int i = 0; i < 3; i++)
        assert_true(record(path, &SIXTH, NOW + i * HOUR));
    assert_true(record(path, &FIRST, NOW + 3 * HOUR) && record(path, NULL, NOW + 3 * HOUR));
    assert_int_equal(recorded(path, &SIXTH, NOW + 23 * HOUR), 3);
    assert_int_equal(recorded(path, &SIXTH, NOW + 24 * HOUR), 2);
    assert_int_equal(recorded(path, &FIRST, NOW + 24 * HOUR), 1);
    assert_int_equal(recorded(path, NULL, NOW + 24 * HOUR), 4);
    free(path);
}

static void a_fault_follows_the_card_and_not_its_index(void **state) {
    (void)state;
    static const struct device_info bad = {.index = 0, .pci = "0000:3b:00.0"},
                                    moved = {.index = 1, .pci = "0000:3b:00.0"},
                                    heir = {.index = 0, .pci = "0000:5e:00.0"};
    char *path = scratch_path("cards.json");
    assert_true(record(path, &bad, NOW));
    assert_int_equal(recorded(path, &moved, NOW), 1);
    assert_int_equal(recorded(path, &heir, NOW), 0);
    assert_int_equal(recorded(path, &FIRST, NOW), 0);
    free(path);
}

static void a_damaged_record_is_started_afresh(void **state) {
    (void)state;
    char *path = scratch_path("damaged.json");
    const char *const texts[] = {
        "{\"version\": 1, \"fau", "[]",
        "{\"version\": 1, \"faults\": [7, {\"device\": \"x\", \"time\": 1800000000}]}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        text_write(path, texts[i]);
        assert_int_equal(recorded(path, &FIRST, NOW), 0);
        assert_true(record(path, &FIRST, NOW));
        assert_int_equal(recorded(path, &FIRST, NOW), 1);
    }
    free(path);
}

static void a_record_that_cannot_be_written_says_so(void **state) {
    (void)state;
    char *path = scratch_path("absent/faults.json");
    assert_false(record(path, &FIRST, NOW));
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_counts_for_its_device_for_a_day),
        cmocka_unit_test(a_fault_follows_the_card_and_not_its_index),
        cmocka_unit_test(a_damaged_record_is_started_afresh),
        cmocka_unit_test(a_record_that_cannot_be_written_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
