/* The tables on standard output and the results file. Both are up to date after every row. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "tests/bench/call.h"

#include <jansson.h>
#include <stdbool.h>

/* A bound on the ratio to the peer, or with no peer on the value. All zero for none. */
struct target {
    enum { NO_TARGET, AT_LEAST, AT_MOST } kind;
    double bound;
};

/* A measurement that failed is NaN. */
struct row {
    const char *name, *unit;
    double value;
    const char *peer;     /* optional */
    struct name settings; /* the peer's */
    double peer_value;
    double spread; /* half the range of the ratio over several turns; optional */
    struct target target;
};

bool report_open(const char *path);
/* Returns whether nothing failed. A missed target is no failure. */
bool report_close(void);

/* Something about the run as a whole. Takes over `value`. */
void report_fact(const char *key, json_t *value);
void report_section(const char *name, const char *title);
void report_section_end(double seconds);
void report_row(struct row row);
/* A row of rates, from the seconds that each side took for `flops`. */
void report_rates(double flops, struct row row);
/* Takes over `profile`. */
void report_profile(json_t *profile);
void report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Records a failure, and returns false. */
bool report_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory. Ends the process when there is none. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
