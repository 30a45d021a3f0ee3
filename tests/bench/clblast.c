#include "tests/bench/clblast.h"

#include "tests/bench/library.h"
#include "tests/bench/opencl.h"
#include "tests/bench/report.h"

/* CBLAS's values, which CLBlast shares. */
enum { COLUMN_MAJOR = 102, NO_TRANS = 111, TRANS = 112 };

static int (*clblast_dgemm)(int layout, int transa, int transb, size_t m, size_t n, size_t k,
                            double alpha, cl_mem a, size_t a_offset, size_t lda, cl_mem b,
                            size_t b_offset, size_t ldb, double beta, cl_mem c, size_t c_offset,
                            size_t ldc, cl_command_queue *queue, cl_event *event);

struct resident {
    struct opencl opencl;
    cl_mem a, b, c;
};

bool clblast_available(void) {
    const char *const files[] = {"libclblast.so.1", "libclblast.so", NULL};
    const struct symbol symbols[] = {{"CLBlastDgemm", &clblast_dgemm}, {NULL, NULL}};
    if (library_load(files, symbols))
        return true;
    report_note("CLBlast is not installed");
    return false;
}

static bool upload(struct resident *r, cl_mem *buffer, const double *host, size_t count) {
    size_t bytes = count * sizeof *host;
    *buffer = opencl_buffer(&r->opencl, 0, bytes, NULL);
    return *buffer && opencl_succeeds(clEnqueueWriteBuffer(r->opencl.queues[0], *buffer, CL_TRUE, 0,
                                                           bytes, host, 0, NULL, NULL),
                                      "clEnqueueWriteBuffer");
}

static bool resident_begin(void *context, const struct call *call) {
    struct resident *r = context;
    struct counts counts = shape_counts(call->shape);
    return opencl_open(&r->opencl) && upload(r, &r->a, call->a, counts.a) &&
           upload(r, &r->b, call->b, counts.b) && upload(r, &r->c, call->c, counts.c);
}

static bool resident_end(void *context, const struct call *call) {
    struct resident *r = context;
    size_t bytes = shape_counts(call->shape).c * sizeof *call->c;
    bool good = r->c && opencl_succeeds(clEnqueueReadBuffer(r->opencl.queues[0], r->c, CL_TRUE, 0,
                                                            bytes, call->c, 0, NULL, NULL),
                                        "clEnqueueReadBuffer");
    opencl_release(r->c);
    opencl_release(r->b);
    opencl_release(r->a);
    opencl_close(&r->opencl);
    *r = (struct resident){0};
    return good;
}

static bool resident_wait(void *context) {
    struct resident *r = context;
    return opencl_succeeds(clFinish(r->opencl.queues[0]), "clFinish");
}

static bool resident_run(void *context, const struct call *call) {
    struct resident *r = context;
    const struct shape s = call->shape;
    /* Each call takes scratch buffers as large as its operands, so calls must not pile up. */
    return resident_wait(r) &&
           opencl_succeeds(clblast_dgemm(COLUMN_MAJOR, s.transa ? TRANS : NO_TRANS,
                                         s.transb ? TRANS : NO_TRANS, s.m, s.n, s.k, 1, r->a, 0,
                                         call->lda, r->b, 0, call->ldb, 1, r->c, 0, call->ldc,
                                         &r->opencl.queues[0], NULL),
                           "CLBlastDgemm");
}

struct contender clblast_resident(void) {
    static struct resident resident;
    return (struct contender){.name = "CLBlast",
                              .context = &resident,
                              .begin = resident_begin,
                              .end = resident_end,
                              .run = resident_run,
                              .wait = resident_wait};
}
