/* Text from outside, made safe to show. */
#ifndef DGEMMD_TEXT_H
#define DGEMMD_TEXT_H

#include <stdint.h>

enum { SIZE_TEXT_MAX = 32 };

/* In the largest unit that divides it, such as "8 GiB". Returns `text`. */
const char *text_of_size(uint64_t bytes, char text[SIZE_TEXT_MAX]);

/* Replaces, in place, each byte that is not UTF-8 and each character that could steer a terminal,
 * break a line or reorder one, with '?'. The text never grows. Returns `text`. */
char *text_clean(char *text);

#endif
