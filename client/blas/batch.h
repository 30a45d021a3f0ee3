/* The groups and members of a batched GEMM, as its caller's arguments describe them. */
#ifndef DGEMMBLAS_BATCH_H
#define DGEMMBLAS_BATCH_H

#include "client/blas/arguments.h"
#include "client/blas/report.h"

/* Belongs to the calling thread. */
struct batch {
    struct spelled_routine name;
    enum width width;
    const struct frame *frame;
    struct group group; /* the one in hand, which arguments_read() has read */
    struct call first;  /* its first member */
};

/* Puts a group in hand. The groups before it must be valid. */
void batch_seek(struct batch *batch, int64_t index);
struct call batch_member(const struct batch *batch, int64_t member);
/* Of the group in hand, which must be valid. */
bool batch_group_is_empty(const struct batch *batch);

/* The leader is the first of the largest products. It may run ahead of all the others. */
struct survey {
    enum fate fate; /* why the batch must stay local, or FATE_SERVED; then it has a leader */
    int64_t leader; /* the group that it is the first member of */
    double flops;   /* of all the members */
};

struct survey batch_survey(struct batch *batch);

#endif
