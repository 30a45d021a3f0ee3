#include "daemon/server/chore.h"

#include <stdlib.h>

static void do_nothing(uv_work_t *request) {
    (void)request;
}

void chores_prepare(uv_loop_t *loop) {
    uv_work_t first;
    setenv("UV_THREADPOOL_SIZE", "16", 0); /* libuv has no call for it */
    uv_queue_work(loop, &first, do_nothing, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

void chore_queue_init(struct chore_queue *queue, uv_loop_t *loop, unsigned width) {
    queue->loop = loop;
    queue->room = width;
    STAILQ_INIT(&queue->waiting);
}

static void on_work(uv_work_t *request) {
    const struct chore *chore = request->data;
    chore->work(chore->owner);
}

static void advance(struct chore_queue *queue);

static void on_finish(uv_work_t *request, int status) {
    (void)status;
    const struct chore *chore = request->data;
    chore->queue->room++;
    advance(chore->queue);
    chore->finish(chore->owner);
}

static void advance(struct chore_queue *queue) {
    struct chore *chore = STAILQ_FIRST(&queue->waiting);
    if (!chore || !queue->room)
        return;
    STAILQ_REMOVE_HEAD(&queue->waiting, link);
    queue->room--;
    uv_queue_work(queue->loop, &chore->request, on_work, on_finish);
}

void chore_start(struct chore_queue *queue, struct chore *chore) {
    chore->queue = queue;
    chore->request.data = chore;
    STAILQ_INSERT_TAIL(&queue->waiting, chore, link);
    advance(queue);
}
