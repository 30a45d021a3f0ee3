/* A private daemon. None outlives the test program, which fails if one that is left running does
 * not stop cleanly. A program that fails prints its daemons' logs. */
#ifndef DGEMMD_TESTS_DGEMMD_H
#define DGEMMD_TESTS_DGEMMD_H

#include <dgemmclient.h>

#include <sys/types.h>

/* Stays valid, its log included, until the program exits. */
struct dgemmd {
    pid_t pid;    /* 0 while it is not running */
    char *socket; /* in a folder of its own */
    char *log;    /* the file that takes its output */
    char *folder;
    struct dgemmc_client *asker; /* the connection that status.h uses, once it has been used */
    struct dgemmd *earlier;
};

/* Starts a daemon and waits until a client can connect. Either list may be NULL; for `environment`
 * see process_start(). Unless `flags` has them, it gets a private --socket, an empty --config, and
 * --devices all (auto with DGEMMD_TEST_GPU=1). With "--devices", "none" it starts much sooner. */
struct dgemmd *dgemmd_start(const char *const *flags, const char *const *environment)
    __attribute__((returns_nonnull));

/* The same in parts. A daemon that has ended may be launched again, on the same socket. */
struct dgemmd *dgemmd_create(void) __attribute__((returns_nonnull));
void dgemmd_launch(struct dgemmd *dgemmd, const char *const *flags, const char *const *environment);
/* PROCESS_RUNNING once a client can connect, or the exit status if the daemon ends first. */
int dgemmd_await_ready(struct dgemmd *dgemmd);

/* Sends SIGTERM, and fails the test unless the exit status is 0. */
void dgemmd_stop(struct dgemmd *dgemmd);
/* Waits for the daemon to end by itself, and returns its status. Like dgemmd_stop() and
 * dgemmd_kill(), it fails the test if the log holds a sanitizer's report. */
int dgemmd_await_exit(struct dgemmd *dgemmd);
/* Sends SIGKILL, and waits for the end. */
void dgemmd_kill(struct dgemmd *dgemmd);

struct dgemmc_client *dgemmd_connect(const struct dgemmd *dgemmd) __attribute__((returns_nonnull));

#endif
