/* What the tests of this folder share. */
#ifndef DGEMMD_TESTS_CLIENTS_COMMON_H
#define DGEMMD_TESTS_CLIENTS_COMMON_H

#include "tests/system/support/support.h"

/* Devices alone do the work, in tiles that even small matrices cross. */
#define ON_DEVICES "--cpu-threads", "0", "--tile", "32"
#define INSISTING "DGEMMD_OFFLOAD=always", "DGEMMD_STRICT=1", "DGEMMD_REPORT=1"

/* A file built in this folder, or one of its sources. DGEMMD_TEST_CLIENTS and
 * DGEMMD_TEST_CLIENTS_SOURCE name other folders. The text lasts until the program ends. */
const char *built(const char *name);
const char *source(const char *name);

/* Makes the children of this process look for their daemon here. */
void point_at(const struct dgemmd *dgemmd);
/* A cmocka set-up: one daemon ON_DEVICES for the whole program, pointed at and put in `state`. */
int with_device_daemon(void **state);
/* The same with a daemon that has not been launched. */
int with_no_daemon(void **state);

/* Runs a program that must exit with 0. */
struct output run_ok(const char *const *argv, const char *const *environment);
/* The same while INSISTING. The daemon must have completed just the calls that the program reports
 * as served, at least `least` of them, and all on its devices. */
struct output run_served(struct dgemmd *dgemmd, const char *const *argv, double least);

size_t count_in(const char *text, const char *part);
size_t count_in_file(const char *path, const char *part);
/* The calls on every line of DGEMMD_REPORT whose label ends with `fate`, such as "served". */
double reported(const char *report, const char *fate);
/* Fails unless the report gives each routine that is named on standard output, one to a line, at
 * least as many calls with this fate. Returns the count of lines. */
double expect_each_reported(const struct output *output, const char *fate);

/* A Python with the wheels of numpy and scipy: DGEMMD_TEST_PYTHON, else one that installs them. */
const char *wheels_python(void);

#endif
