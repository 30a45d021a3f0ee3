#include "daemon/log/text.h"
#include "tests/system/support/testing.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void assert_cleaned(const char *typed, const char *wanted) {
    char *text = text_format("%s", typed);
    assert_string_equal(text_clean(text), wanted);
    free(text);
}

static void ordinary_text_stays(void **state) {
    (void)state;
    const char *text = "xhpl \"100%\" \\ caf\xc3\xa9 \xe8\xa1\x8c\xe5\x88\x97 \xf0\x9f\x9a\x80";
    assert_cleaned(text, text);
    assert_cleaned("", "");
}

static void controls_cannot_steer_a_terminal_or_forge_a_line(void **state) {
    (void)state;
    assert_cleaned("a\x1b[2Jb", "a?[2Jb");
    assert_cleaned("a\n<3>b\r\t\x7f", "a?<3>b???");
    assert_cleaned("\xc2\x9bJ", "?J");
    assert_cleaned("x\xe2\x80\xa8y", "x?y");
    assert_cleaned((const char[]){'x', '\xe2', '\x80', '\xae', 'y', 0}, "x?y");
}

static void broken_sequences_are_replaced(void **state) {
    (void)state;
    assert_cleaned("cut \xe8\xa1", "cut ??");
    assert_cleaned("\xc0\x8a", "??");           /* a newline, too long */
    assert_cleaned("\xed\xa0\x80", "???");      /* a surrogate */
    assert_cleaned("\xf4\x90\x80\x80", "????"); /* past the last character */
}

static void any_bytes_become_a_json_string(void **state) {
    (void)state;
    for (unsigned pair = 0; pair < 0x10000; pair++) {
        char text[] = {(char)(pair >> 8), (char)pair, '\x80', '\xbf', 0};
        json_t *string = json_string(text_clean(text));
        require(string);
        json_decref(string);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_text_stays),
        cmocka_unit_test(controls_cannot_steer_a_terminal_or_forge_a_line),
        cmocka_unit_test(broken_sequences_are_replaced),
        cmocka_unit_test(any_bytes_become_a_json_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
