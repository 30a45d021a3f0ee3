#include "tests/bench/link.h"

#include "tests/bench/check.h"
#include "tests/bench/measure.h"
#include "tests/bench/opencl.h"
#include "tests/bench/report.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { RUNS = 5, PIECES = 256 };
enum direction { UP = 1, DOWN = 2 };

struct link_probe {
    struct opencl opencl;
    size_t bytes;
    double *from, *to; /* the halves of one pinned mapping */
    cl_mem pin, target, source;
    bool works;
};

static double *map_shared(size_t bytes) {
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map %zu bytes", bytes);
    return memory;
}

static bool arrived(const void *to, const void *from, size_t bytes, const char *what) {
    return memcmp(to, from, bytes) == 0 || report_failure("%s moved the wrong data", what);
}

static bool transfer(const struct link_probe *p, unsigned directions) {
    const cl_command_queue *queues = p->opencl.queues;
    cl_int status = CL_SUCCESS;
    if (directions & UP)
        status = clEnqueueWriteBuffer(queues[0], p->target, CL_FALSE, 0, p->bytes, p->from, 0, NULL,
                                      NULL);
    if (status == CL_SUCCESS)
        status = clFlush(queues[0]);
    if (status == CL_SUCCESS && (directions & DOWN))
        status =
            clEnqueueReadBuffer(queues[1], p->source, CL_FALSE, 0, p->bytes, p->to, 0, NULL, NULL);
    bool down = opencl_succeeds(clFinish(queues[1]), "clFinish");
    bool up = opencl_succeeds(clFinish(queues[0]), "clFinish");
    return opencl_succeeds(status, "a transfer") && up && down;
}

static double rate(const struct link_probe *p, unsigned directions) {
    double samples[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        double start = now();
        if (!transfer(p, directions))
            return NAN;
        samples[i] = now() - start;
    }
    return (directions == (UP | DOWN) ? 2 : 1) * (double)p->bytes / percentile(samples, RUNS, 0.5);
}

struct link link_measure(const struct link_probe *p) {
    return p->works ? (struct link){rate(p, UP), rate(p, DOWN), rate(p, UP | DOWN)}
                    : (struct link){NAN, NAN, NAN};
}

static bool makes_a_round_trip(struct link_probe *p) {
    bool good = transfer(p, UP);
    cl_mem uploaded = p->target;
    p->target = p->source;
    p->source = uploaded;
    return good && transfer(p, UP | DOWN) && arrived(p->to, p->from, p->bytes, "the link");
}

struct link_probe *link_open(size_t count) {
    struct link_probe *p = allocate(1, sizeof *p);
    *p = (struct link_probe){.bytes = count * sizeof(double)};
    p->from = map_shared(2 * p->bytes);
    p->to = p->from + count;
    fill_random(p->from, count, SEED_A);
    /* A buffer over host memory pins it. It is never used or mapped. */
    p->works = opencl_open(&p->opencl) &&
               (p->pin = opencl_buffer(&p->opencl, CL_MEM_USE_HOST_PTR, 2 * p->bytes, p->from)) &&
               (p->target = opencl_buffer(&p->opencl, 0, p->bytes, NULL)) &&
               (p->source = opencl_buffer(&p->opencl, 0, p->bytes, NULL)) && makes_a_round_trip(p);
    return p;
}

void link_close(struct link_probe *p) {
    if (!p)
        return;
    opencl_release(p->source);
    opencl_release(p->target);
    opencl_release(p->pin);
    opencl_close(&p->opencl);
    munmap(p->from, 2 * p->bytes);
    free(p);
}

double memcpy_measure(size_t count) {
    const size_t bytes = count * sizeof(double);
    double *from = allocate(count, sizeof *from);
    double *to = map_shared(bytes);
    fill_random(from, count, SEED_A);
    double samples[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        double start = now();
#pragma omp parallel for schedule(dynamic)
        for (size_t piece = 0; piece < PIECES; piece++) {
            size_t first = count * piece / PIECES;
            memcpy(to + first, from + first, (count * (piece + 1) / PIECES - first) * sizeof *to);
        }
        samples[i] = now() - start;
    }
    bool good = arrived(to, from, bytes, "memcpy");
    munmap(to, bytes);
    free(from);
    return good ? (double)bytes / percentile(samples, RUNS, 0.5) : NAN;
}
