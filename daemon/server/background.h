/* Work that can take seconds, and so runs off the event loop. A queue lets only a few of its items
 * into libuv's thread pool at once, so that one user's backlog does not stand before another's. */
#ifndef DGEMMD_SERVER_BACKGROUND_H
#define DGEMMD_SERVER_BACKGROUND_H

#include <sys/queue.h>
#include <uv.h>

/* Belongs to the queue from background_start() until `finish` is called. */
struct background_work {
    void (*begin)(void *owner);  /* on the loop, when its turn has come; optional */
    void (*work)(void *owner);   /* then on another thread */
    void (*finish)(void *owner); /* then on the loop; may free the item and an empty queue */
    void *owner;

    uv_work_t request;
    struct background_queue *queue;
    STAILQ_ENTRY(background_work) link;
};

struct background_queue {
    uv_loop_t *loop;
    unsigned room;
    STAILQ_HEAD(, background_work) waiting;
};

/* Starts the thread pool. Call before the process has any other thread. */
void background_prepare(uv_loop_t *loop);
void background_queue_init(struct background_queue *queue, uv_loop_t *loop, unsigned width);
void background_start(struct background_queue *queue, struct background_work *item);

#endif
