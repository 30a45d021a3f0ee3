#include "daemon/config/arguments.h"
#include "daemon/config/config.h"
#include "daemon/device/device.h"
#include "tests/system/support/testing.h"

#include <stdlib.h>
#include <string.h>

#define GIB (UINT64_C(1) << 30)

static char error[CONFIG_ERROR_MAX];
static char *path;

static bool read_text(struct config *config, const char *text) {
    text_write(path, text);
    config_defaults(config);
    return config_file_read(config, path, error);
}

static struct config accept_text(const char *text) {
    struct config config;
    if (!read_text(&config, text))
        test_fail("%s", error);
    return config;
}

static void a_file_as_people_type_it_reads_like_a_clean_one(void **state) {
    (void)state;
    const struct config clean = accept_text("cpu-threads=3\ndevice-memory=8G\ndevices=0,2\n");
    assert_int_equal(clean.cpu_threads, 3);
    assert_int_equal(clean.device_memory, 8 * GIB);
    assert_int_equal(clean.devices.choice, DEVICES_LISTED);
    assert_int_equal(clean.devices.listed, 5);
    const char *const typed[] = {
        "\xef\xbb\xbf"
        "cpu-threads = 3\r\ndevice-memory = 8 GiB\r\n\r\ndevices = 0, 2",
        "# old line ends\rcpu-threads = 3\rdevice-memory = 8g\rdevices = 2 0\r",
        "[dgemmd] # all\n  CPU_Threads\t=\t3  # why\n    Device Memory: 8192 MB ; "
        "why\n\tDEVICES=0,2,",
        "--cpu-threads = '3'\ndevice-memory = \"8\xc2\xa0GiB\"\n[more]\ndevices = 1\ndevices = "
        "0,2\n",
    };
    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        const struct config config = accept_text(typed[i]);
        assert_int_equal(config.cpu_threads, 3);
        assert_int_equal(config.device_memory, 8 * GIB);
        assert_int_equal(config.devices.listed, 5);
    }
}

static void values_read_as_expected(void **state) {
    (void)state;
    const struct config config = accept_text("user-mapped = 1.5G\nuser-held = Unlimited\n"
                                             "user-pinned = 0\ndrain-deadline = 2 min\n"
                                             "hang-timeout = 250ms\nverify = ON\nkernel = MMA\n"
                                             "exclude-cores = 08, 0 - 2, 3\nsocket-mode = 660\n"
                                             "socket = /tmp/a#b;c\ntuning-file = none\n");
    assert_int_equal(config.quotas[QUOTA_MAPPED], 3 * GIB / 2);
    assert_int_equal(config.quotas[QUOTA_HELD], CONFIG_UNLIMITED);
    assert_int_equal(config.quotas[QUOTA_PINNED], 0);
    assert_true(config.drain_deadline == 120 && config.hang_timeout == 0.25 && config.verify);
    assert_string_equal(config_kernel(&config), "mma");
    assert_string_equal(config.exclude_cores, "0-3,8");
    assert_int_equal(config.socket_mode, 0660);
    assert_string_equal(config.socket, "/tmp/a#b;c");
    assert_string_equal(config.tuning_file, "");
}

static void a_mistake_names_its_file_line_and_cause(void **state) {
    (void)state;
    const char *const mistakes[][2] = {
        {"tiles = 4", "unknown key \"tiles\""},
        {"tile 4", "expected \"key = value\""},
        {"tile =", "tile is \"\""},
        {"tile = 0", "from 1 to"},
        {"cpu-threads = -1", "cpu-threads is \"-1\""},
        {"cpu-threads = 4x", "cpu-threads is \"4x\""},
        {"device-memory = 1,5G", "such as 8G"},
        {"device-memory = 8", "at least 1K"},
        {"user-mapped = 1.024", "user-mapped is"},
        {"user-mapped = 99999999P", "user-mapped is"},
        {"user-jobs = 0", "from 1 up"},
        {"user-jobs = 99999999999999999999", "user-jobs is"},
        {"hang-timeout = nan", "hang-timeout is"},
        {"devices = 64", "below 64"},
        {"devices = 2-1", "devices is"},
        {"exclude-cores = abc", "a list of cores"},
        {"exclude-cores = -1", "a list of cores"},
        {"exclude-cores = 0-", "a list of cores"},
        {"exclude-cores = 1,,2", "a list of cores"},
        {"exclude-cores = 0-99999999999", "a list of cores"},
        {"socket-mode = 668", "octal"},
        {"socket-group = no such group", "socket-group is"},
        {"socket = \"/tmp/a", "quote"},
        {"socket = \"/tmp/a # b", "quote"},
        {"socket = ~/s", "~ written out"},
        {"tuning-file = \"~/t.json\"", "~ written out"},
        {"verify = perhaps", "yes or no"},
        {"[all] tile = 4", "line of its own"},
        {"config = other.conf", "cannot name another"},
    };
    char *place = text_format("%s:3: ", path);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct config config;
        char *text = text_format("# comment\r\ntile = 8\n%s\nunknown = 1\n", mistakes[i][0]);
        assert_false(read_text(&config, text));
        assert_contains(error, place);
        assert_contains(error, mistakes[i][1]);
        free(text);
    }
    free(place);
}

static void a_long_comment_is_skipped_and_a_long_setting_is_never_cut(void **state) {
    (void)state;
    struct config config;
    char *comment = text_format("#%0*d tile = 1\ncpu-threads = 2\n", 198, 0);
    char *setting = text_format("tuning-file = /%0*d\n", 300, 0);
    char *too_long = text_format("tuning-file = /%0*d\n", CONFIG_TEXT_MAX, 0);
    assert_true(read_text(&config, comment));
    assert_true(config.tile == -1 && config.cpu_threads == 2);
    assert_true(read_text(&config, setting));
    assert_int_equal(strlen(config.tuning_file), 301);
    assert_false(read_text(&config, too_long));
    assert_contains(error, "at most 1023 bytes");
    free(too_long);
    free(comment);
    free(setting);
}

static char *printed(const struct config *config) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    require(out);
    config_print(config, out);
    fclose(out);
    return text;
}

static void printed_settings_read_back_the_same(void **state) {
    (void)state;
    const struct config config =
        accept_text("devices = 1-3,5\ntile = 64\nuser-jobs = unlimited\nuser-held = 1000\n");
    char *text = printed(&config);
    assert_contains(text, "devices = 1-3,5\n");
    const struct config again = accept_text(text);
    char *text_again = printed(&again);
    assert_string_equal(text, text_again);
    free(text);
    free(text_again);
}

static void nothing_in_quotes_is_a_comment(void **state) {
    (void)state;
    const struct config config = accept_text("tuning-file = \"/a #b/t.json\" # not \"this\"\n"
                                             "fault-file: '/a ;b/it's.json'\n"
                                             "# socket = \"/x\"\n"
                                             "socket = /s # = \"/y\"\n");
    char *text = printed(&config);
    const struct config both[] = {config, accept_text(text)};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        assert_string_equal(both[i].tuning_file, "/a #b/t.json");
        assert_string_equal(both[i].fault_file, "/a ;b/it's.json");
        assert_string_equal(both[i].socket, "/s");
    }
    free(text);
}

static bool configure(struct config *config, const char *const *words) {
    struct arguments arguments;
    int count = 0;
    while (words[count])
        count++;
    return arguments_parse(&arguments, count, (char **)words, error) &&
           arguments_configure(&arguments, config, error);
}

static void flags_override_the_file_wherever_they_stand(void **state) {
    (void)state;
    struct config config;
    text_write(path, "tile = 8\ncpu-threads = 2\nverify = yes\n");
    require(configure(&config, WORDS("dgemmd", "--tile=16", "--require-gpu", "--config", path,
                                     "--verify", "no")));
    assert_true(config.tile == 16 && config.cpu_threads == 2);
    assert_true(config.require_gpu && !config.verify);
}

static void a_bad_command_line_names_the_word(void **state) {
    (void)state;
    struct config config;
    assert_false(configure(&config, WORDS("dgemmd", "--verify", "--tiles", "4")));
    assert_contains(error, "--tiles is not a flag");
    assert_false(configure(&config, WORDS("dgemmd", "stray")));
    assert_contains(error, "stray is not a flag");
    assert_false(configure(&config, WORDS("dgemmd", "--tile")));
    assert_contains(error, "--tile needs a value");
    assert_false(configure(&config, WORDS("dgemmd", "--config", "/dev/null/absent")));
    assert_contains(error, "cannot read /dev/null/absent");
    assert_false(configure(&config, WORDS("dgemmd", "--config", "/")));
    assert_contains(error, "Is a directory");
}

static void a_reload_changes_only_what_it_can(void **state) {
    (void)state;
    struct config config = accept_text("tile = 8\nuser-jobs = 5\n");
    const struct config fresh = accept_text("tile = 16\nuser-jobs = 7\n");
    config_update(&config, &fresh);
    assert_true(config.tile == 8 && config.quotas[QUOTA_JOBS] == 7);
}

int main(void) {
    path = scratch_path("dgemmd.conf");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_as_people_type_it_reads_like_a_clean_one),
        cmocka_unit_test(values_read_as_expected),
        cmocka_unit_test(a_mistake_names_its_file_line_and_cause),
        cmocka_unit_test(a_long_comment_is_skipped_and_a_long_setting_is_never_cut),
        cmocka_unit_test(printed_settings_read_back_the_same),
        cmocka_unit_test(nothing_in_quotes_is_a_comment),
        cmocka_unit_test(flags_override_the_file_wherever_they_stand),
        cmocka_unit_test(a_bad_command_line_names_the_word),
        cmocka_unit_test(a_reload_changes_only_what_it_can),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
