#include "daemon/server/background.h"

#include <stdlib.h>

static void do_nothing(uv_work_t *request) {
    (void)request;
}

void background_prepare(uv_loop_t *loop) {
    uv_work_t first;
    setenv("UV_THREADPOOL_SIZE", "16", 0); /* libuv has no call for it */
    uv_queue_work(loop, &first, do_nothing, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
}

void background_queue_init(struct background_queue *queue, uv_loop_t *loop, unsigned width) {
    queue->loop = loop;
    queue->room = width;
    STAILQ_INIT(&queue->waiting);
}

static void on_work(uv_work_t *request) {
    const struct background_work *item = request->data;
    item->work(item->owner);
}

static void advance(struct background_queue *queue);

static void on_finish(uv_work_t *request, int status) {
    (void)status;
    const struct background_work *item = request->data;
    item->queue->room++;
    advance(item->queue);
    item->finish(item->owner);
}

static void advance(struct background_queue *queue) {
    struct background_work *item = STAILQ_FIRST(&queue->waiting);
    if (!item || !queue->room)
        return;
    STAILQ_REMOVE_HEAD(&queue->waiting, link);
    queue->room--;
    if (item->begin)
        item->begin(item->owner);
    uv_queue_work(queue->loop, &item->request, on_work, on_finish);
}

void background_start(struct background_queue *queue, struct background_work *item) {
    item->queue = queue;
    item->request.data = item;
    STAILQ_INSERT_TAIL(&queue->waiting, item, link);
    advance(queue);
}
