/* A handler that leaves by siglongjmp() would leave a lock held, so locks are taken between these.
 */
#ifndef DGEMMBLAS_SIGNALS_H
#define DGEMMBLAS_SIGNALS_H

#include <signal.h>
#include <stddef.h>

static inline sigset_t signals_block(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    return before;
}

static inline void signals_restore(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

#endif
