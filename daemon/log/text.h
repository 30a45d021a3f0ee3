/* Text from outside, made safe to show. */
#ifndef DGEMMD_TEXT_H
#define DGEMMD_TEXT_H

/* Replaces, in place, each byte that is not UTF-8 and each character that could steer a terminal,
 * break a line or reorder one, with '?'. The text never grows. Returns `text`. */
char *text_clean(char *text);

#endif
