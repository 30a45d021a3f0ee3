#include "daemon/server/device_check.h"

#include "daemon/server/job.h"

#include <stdlib.h>

enum {
    PASSES_NEEDED = 4,   /* two products and two solves */
    FAILURES_MAX = 3,    /* since the start; as with other faults, one may be chance */
    ORDER = 256,         /* of A: two tiles of the largest kernel that ships */
    GPU_COLUMNS = 16384, /* enough tiles to reach every compute unit of a large GPU */
};

struct delayed_result {
    struct job_news news;
    STAILQ_ENTRY(delayed_result) link;
};

void device_check_init(struct device_check *check) {
    STAILQ_INIT(&check->current.results);
    STAILQ_INIT(&check->next.results);
}

void device_check_destroy(struct device_check *check) {
    free(check->matrices);
}

/* A, B and C, one after another. A is close to the identity, so that a solve stays in range. */
static double *create_matrices(size_t columns) {
    double *data = calloc(ORDER * (ORDER + 2 * columns), sizeof *data);
    unsigned short state[3] = {1, 2, 3};
    for (size_t i = 0; data && i < ORDER * (ORDER + columns); i++)
        data[i] = (erand48(state) - 0.5) / ORDER;
    for (size_t i = 0; data && i < ORDER; i++)
        data[i + i * ORDER] += 1;
    return data;
}

/* Products alternate with solves, each of which works on the last product. */
static struct task next_task(const struct device_check *check, size_t columns) {
    const struct matrix a = {.data = check->matrices, .rows = ORDER, .cols = ORDER, .ld = ORDER};
    struct matrix b = a;
    b.data = check->matrices + (size_t)ORDER * ORDER;
    b.cols = columns;
    struct matrix c = b;
    c.data = check->matrices + ORDER * (ORDER + columns);
    struct matrix triangle = a;
    triangle.structure = STRUCTURE_LOWER;
    return check->passes % 2 ? task_solve(1, triangle, c) : task_product(1, a, b, 0, c);
}

/* The job counts in the share of a user whose failure caused it. */
static bool submit(struct server *server) {
    struct device_check *check = &server->device_check;
    const struct job *cause = STAILQ_FIRST(&check->current.results)->news.owner;
    const size_t columns = devices_info(server->node.devices, 0)->is_gpu ? GPU_COLUMNS : ORDER;
    if (!check->matrices && !(check->matrices = create_matrices(columns)))
        return false;
    if (!(check->client = sched_client_open(server->node.sched, cause->session->account->uid)))
        return false;
    const struct task task = next_task(check, columns);
    struct job_options options = {.id = cause->number.id,
                                  .owner = check,
                                  .lane = LANE_SIDE, /* a device may be kept for this lane */
                                  .verify = true,
                                  .only_devices = UINT64_C(1) << check->device};
    uv_random(NULL, NULL, &options.seed, sizeof options.seed, 0, NULL);
    if (!(check->job = sched_submit(check->client, &task, &options))) {
        sched_client_close(check->client);
        return false;
    }
    server->scheduled++;
    return true;
}

static void end_round(struct check_round *round) {
    round->devices = 0;
    for (struct delayed_result *result; (result = STAILQ_FIRST(&round->results)); free(result)) {
        STAILQ_REMOVE_HEAD(&round->results, link);
        job_finish(&result->news);
    }
}

static void end_device(struct device_check *check) {
    check->current.devices &= ~(UINT64_C(1) << check->device);
    check->passes = 0;
}

/* Returns whether the round waits: for a job, or for a device to go out of use. */
static bool continue_round(struct server *server) {
    struct device_check *check = &server->device_check;
    for (; check->current.devices; end_device(check)) {
        check->device = (size_t)__builtin_ctzll(check->current.devices);
        if (!(server->failed_devices >> check->device & 1) &&
            (check->failures[check->device] >= FAILURES_MAX || submit(server)))
            return true;
    }
    end_round(&check->current);
    return false;
}

void device_check_advance(struct server *server) {
    struct device_check *check = &server->device_check;
    /* A job on a hung device may never end. */
    if (server->ending || (check->job && server->failed_devices >> check->device & 1)) {
        end_round(&check->current);
        end_round(&check->next);
    }
    while (!check->job && !continue_round(server) && check->next.devices) {
        STAILQ_CONCAT(&check->current.results, &check->next.results);
        check->current.devices = check->next.devices;
        check->next.devices = 0;
    }
}

bool device_check_delay(struct server *server, const struct job_news *news) {
    struct check_round *next = &server->device_check.next;
    struct delayed_result *result =
        news->verdict == VERDICT_FAILED && news->devices ? malloc(sizeof *result) : NULL;
    if (!result)
        return false;
    result->news = *news;
    STAILQ_INSERT_TAIL(&next->results, result, link);
    next->devices |= news->devices;
    device_check_advance(server);
    return true;
}

void device_check_collect(struct server *server, const struct job_news *news) {
    struct device_check *check = &server->device_check;
    sched_job_free(check->job);
    sched_client_close(check->client);
    check->job = NULL;
    server->scheduled--;
    const bool took_part = news->devices >> check->device & 1; /* not if it has been drained */
    if (took_part && news->verdict == VERDICT_FAILED) {
        check->passes = 0;
        if (++check->failures[check->device] == FAILURES_MAX)
            devices_take_out(server->node.devices, check->device,
                             "it keeps failing verification, also on the daemon's own matrices");
    } else if (!took_part || news->result != JOB_DONE || ++check->passes == PASSES_NEEDED) {
        end_device(check);
    }
    device_check_advance(server);
}
