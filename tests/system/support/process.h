/* Child processes, and what a process holds. */
#ifndef DGEMMD_TESTS_PROCESS_H
#define DGEMMD_TESTS_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

/* The programs under test: DGEMMD_TEST_DAEMON and DGEMMD_TEST_CTL, else those of this build. */
const char *dgemmd_program(void);
const char *dgemmctl_program(void);

/* Starts `argv`, searching PATH, with its output appended to the files `out` and `err` (NULL keeps
 * the test's own). `environment` may be NULL; "NAME=value" in it sets and "NAME" unsets. Unless it
 * says otherwise, the child's OpenCL is PoCL alone (see test_on_gpu) with the tests' kernel cache.
 * The child is killed when the calling thread ends. */
pid_t process_start(const char *const *argv, const char *const *environment, const char *out,
                    const char *err);

enum { PROCESS_RUNNING = -1 };

/* The exit status, 128 plus the signal's number, or PROCESS_RUNNING after `timeout` seconds. */
int process_wait(pid_t pid, double timeout);
/* Kills a child, with its process group if process_start() made it, and reaps it. */
void process_kill(pid_t pid);

struct output {
    int status; /* as from process_wait() */
    char *out, *err;
};

/* Runs a program to its end. Fails the test if that takes over twice TEST_PATIENCE. */
struct output process_run(const char *const *argv, const char *const *environment);
void output_free(struct output *output);

struct usage {
    size_t descriptors, threads;
    size_t mappings, memfd_mappings;
    size_t resident, anonymous; /* bytes; `anonymous` leaves out files and shared memory */
    double cpu_seconds;
};

struct usage process_usage(pid_t pid);

#endif
