#include "daemon/config/value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char SIZE_UNITS[] = "KMGTP";

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

/* These two return the text after the number and its spaces, or NULL if there is no number. */
static const char *read_integer(const char *text, uint64_t *number) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : skip_spaces(end);
}

static const char *read_decimal(const char *text, double *number) {
    char *end = NULL;
    *number = strtod(text, &end);
    /* strtod also takes signs, exponents, hexadecimal and "nan". */
    return end == text || end != text + strspn(text, "0123456789.") ? NULL : skip_spaces(end);
}

/* Whether `text` is one of the words between the bars, as in "|yes|on|". */
static bool is_one_of(const char *text, const char *words) {
    char word[VALUE_TEXT_MAX];
    const int length = snprintf(word, sizeof word, "|%s|", text);
    return length < (int)sizeof word && !strchr(text, '|') && strcasestr(words, word);
}

bool value_read_count(const char *text, uint64_t *count) {
    const char *rest = read_integer(text, count);
    return rest && !*rest;
}

bool value_read_size(const char *text, uint64_t *bytes) {
    double number = 0;
    const char *unit = read_decimal(text, &number);
    if (!unit)
        return false;
    if (is_one_of(unit, "||b|byte|bytes|")) {
        if (strchr(text, '.'))
            return false;
    } else {
        const char *letter = strchr(SIZE_UNITS, toupper((unsigned char)*unit));
        if (!letter || !is_one_of(unit + 1, "||b|i|ib|"))
            return false;
        number *= (double)(UINT64_C(1) << (10 * (letter - SIZE_UNITS + 1)));
    }
    if (number >= 0x1p63)
        return false;
    *bytes = (uint64_t)number;
    return true;
}

bool value_read_seconds(const char *text, double *seconds) {
    static const struct {
        const char *names;
        double seconds;
    } units[] = {
        {"||s|sec|secs|second|seconds|", 1},
        {"|ms|msec|", 1e-3},
        {"|m|min|mins|minute|minutes|", 60},
        {"|h|hour|hours|", 3600},
    };
    const char *unit = read_decimal(text, seconds);
    for (size_t i = 0; unit && i < sizeof units / sizeof *units; i++) {
        if (is_one_of(unit, units[i].names)) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return false;
}

bool value_read_bool(const char *text, bool *yes) {
    *yes = is_one_of(text, "|yes|y|true|on|1|");
    return *yes || is_one_of(text, "|no|n|false|off|0|");
}

bool value_read_list(const char *text, unsigned end, struct value_list *list) {
    *list = (struct value_list){0};
    do {
        uint64_t first = 0;
        text = read_integer(text, &first);
        uint64_t last = first;
        if (text && *text == '-')
            text = read_integer(skip_spaces(text + 1), &last);
        if (!text || last < first || last >= end)
            return false;
        for (uint64_t i = first; i <= last; i++)
            list->words[i / 64] |= UINT64_C(1) << (i % 64);
        text = skip_spaces(text + (*text == ','));
    } while (*text);
    return true;
}

static bool list_has(const struct value_list *list, unsigned i) {
    return i < VALUE_LIST_BITS && (list->words[i / 64] >> (i % 64) & 1);
}

bool value_write_list(const struct value_list *list, char *text, size_t size) {
    size_t used = 0;
    *text = '\0';
    for (unsigned i = 0; i < VALUE_LIST_BITS && used < size; i++) {
        if (!list_has(list, i))
            continue;
        if (!i || !list_has(list, i - 1))
            used += (size_t)snprintf(text + used, size - used, "%s%u", used ? "," : "", i);
        else if (!list_has(list, i + 1))
            used += (size_t)snprintf(text + used, size - used, "-%u", i);
    }
    return used < size;
}

const char *value_write_size(uint64_t bytes, char text[VALUE_TEXT_MAX]) {
    size_t power = 0;
    for (; bytes && bytes % 1024 == 0 && SIZE_UNITS[power]; power++)
        bytes /= 1024;
    if (power)
        snprintf(text, VALUE_TEXT_MAX, "%" PRIu64 " %ciB", bytes, SIZE_UNITS[power - 1]);
    else
        snprintf(text, VALUE_TEXT_MAX, "%" PRIu64 " bytes", bytes);
    return text;
}
