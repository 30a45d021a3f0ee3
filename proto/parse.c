#include "proto/parse.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SPACES[] = " \t\n\v\f\r", DIGITS[] = "0123456789";

static const char *skip_spaces(const char *text) {
    return text + strspn(text, SPACES);
}

/* The program's own locale may have a decimal comma, or another capital for "i". The C library
 * returns a constant for this one, so it cannot fail and needs no freeing. */
static locale_t plain_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

bool parse_is_word(const char *text, const char *words) {
    text = skip_spaces(text);
    for (const char *word = words;; word += strcspn(word, "|") + 1) {
        const size_t length = strcspn(word, "|");
        if (strncasecmp_l(text, word, length, plain_locale()) == 0 && !*skip_spaces(text + length))
            return true;
        if (!word[length])
            return false;
    }
}

/* Returns the text after the number, or NULL if there is no number. */
static const char *read_integer(const char *text, uint64_t *number) {
    text = skip_spaces(text);
    if (!strspn(text + (*text == '+'), DIGITS))
        return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

bool parse_count(const char *text, uint64_t *count) {
    uint64_t number = 0;
    const char *rest = read_integer(text, &number);
    if (!rest || *skip_spaces(rest))
        return false;
    *count = number;
    return true;
}

/* The bytes in a unit, or 0 if it is not one. */
static uint64_t size_of_unit(const char *unit) {
    static const char *const names[] = {"|b|byte|bytes", "k|kb|ki|kib", "m|mb|mi|mib",
                                        "g|gb|gi|gib",   "t|tb|ti|tib", "p|pb|pi|pib"};
    for (size_t power = 0; power < sizeof names / sizeof *names; power++)
        if (parse_is_word(unit, names[power]))
            return UINT64_C(1) << (10 * power);
    return 0;
}

bool parse_size(const char *text, uint64_t *bytes) {
    text = skip_spaces(text);
    const char *point = text + strspn(text, DIGITS);
    const char *end = *point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point;
    const uint64_t unit = size_of_unit(end);
    uint64_t whole = 0;
    const bool has_number = point > text ? read_integer(text, &whole) != NULL : end > point + 1;
    if (!has_number || !unit || (unit == 1 && end > point) ||
        __builtin_mul_overflow(whole, unit, &whole))
        return false;
    const double fraction = end > point ? strtod_l(point, NULL, plain_locale()) : 0;
    if (__builtin_add_overflow(whole, (uint64_t)(fraction * (double)unit), &whole))
        return false;
    *bytes = whole;
    return true;
}

bool parse_seconds(const char *text, double *seconds) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"|s|sec|secs|second|seconds", 1},
        {"ms|msec", 1e-3},
        {"m|min|mins|minute|minutes", 60},
        {"h|hour|hours", 3600},
    };
    char *unit = NULL;
    const double number = strtod_l(text, &unit, plain_locale());
    if (unit == text || signbit(number))
        return false;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (parse_is_word(unit, units[i].names) && isfinite(number * units[i].seconds)) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return false;
}

bool parse_switch(const char *text, bool *on) {
    const bool yes = parse_is_word(text, "yes|y|true|on|1");
    if (!yes && !parse_is_word(text, "no|n|false|off|0"))
        return false;
    *on = yes;
    return true;
}
