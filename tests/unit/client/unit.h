/* cmocka, with the headers that it needs first. */
#ifndef DGEMMD_TESTS_UNIT_CLIENT_H
#define DGEMMD_TESTS_UNIT_CLIENT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_mentions(cause, part)                                                               \
    assert_string_equal(strstr((cause).text, part) ? (part) : (cause).text, part)

#endif
