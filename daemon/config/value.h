/* The values of settings, as people type them. Each reader is false for text that it cannot read
 * whole, and ignores letter case. */
#ifndef DGEMMD_VALUE_H
#define DGEMMD_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VALUE_LIST_BITS = 8192 };

struct value_list {
    uint64_t words[VALUE_LIST_BITS / 64];
};

/* "0,2", "0-3, 8": numbers below `end`, which is at most VALUE_LIST_BITS. */
bool value_read_list(const char *text, unsigned end, struct value_list *list);

/* The list in its plain form, such as "0-3,8". False if it does not fit. */
bool value_write_list(const struct value_list *list, char *text, size_t size);

#endif
