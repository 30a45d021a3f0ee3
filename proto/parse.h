/* Values as people type them in variables, options and files. Each parser ignores letter case,
 * surrounding white space and the program's locale. It is false for text that it cannot read
 * whole, and then leaves the result alone. */
#ifndef DGEMMD_PARSE_H
#define DGEMMD_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* A whole number, from 0 up. */
bool parse_count(const char *text, uint64_t *count);
/* "4096", "8G", "1.5 GiB". Every unit is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* "30", "1e-3", "500 ms", "2min". The result is finite and not negative. */
bool parse_seconds(const char *text, double *seconds);
/* "yes", "y", "true", "on", "1", or their opposites. */
bool parse_switch(const char *text, bool *on);
/* Whether `text` is one of `words`, which have bars between them, as in "auto|never". */
bool parse_is_word(const char *text, const char *words);

#endif
