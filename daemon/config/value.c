#include "daemon/config/value.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

/* Returns the text after the number and its spaces, or NULL if there is no number. */
static const char *read_integer(const char *text, uint64_t *number) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : skip_spaces(end);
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
