/* Work that can take seconds, and so runs off the event loop. A queue lets only a few of its chores
 * into libuv's thread pool at once, so that one user's backlog does not stand before another's. */
#ifndef DGEMMD_SERVER_CHORE_H
#define DGEMMD_SERVER_CHORE_H

#include <sys/queue.h>
#include <uv.h>

/* Belongs to the queue from chore_start() until `finish` is called. */
struct chore {
    void (*work)(void *owner);   /* on another thread */
    void (*finish)(void *owner); /* then on the loop; may free the chore and an empty queue */
    void *owner;

    uv_work_t request;
    struct chore_queue *queue;
    STAILQ_ENTRY(chore) link;
};

struct chore_queue {
    uv_loop_t *loop;
    unsigned room;
    STAILQ_HEAD(, chore) waiting;
};

/* Starts the thread pool. Call before the process has any other thread. */
void chores_prepare(uv_loop_t *loop);
void chore_queue_init(struct chore_queue *queue, uv_loop_t *loop, unsigned width);
void chore_start(struct chore_queue *queue, struct chore *chore);

#endif
