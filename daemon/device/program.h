/* A device's built kernels, and their launches. Belongs to one thread at a time. */
#ifndef DGEMMD_PROGRAM_H
#define DGEMMD_PROGRAM_H

#include "daemon/device/discover.h"
#include "daemon/sched/worker.h"
#include "kernels/variant.h"

enum kernel {
    KERNEL_PACK_A,
    KERNEL_PACK_B,
    KERNEL_MERGE,
    KERNEL_SCALE,
    KERNEL_UNPACK,
    KERNEL_MULTIPLY,
    KERNEL_SOLVE,
    KERNEL_COUNT,
};

struct program {
    struct geometry geometry;
    size_t compute_units;
    cl_program program;
    cl_kernel kernels[KERNEL_COUNT];
};

/* False, with the cause in `error`. Release the program either way. */
bool program_build(struct program *program, cl_context context, const struct card *card,
                   const struct recipe *recipe, char error[DEVICE_TEXT_MAX]);
void program_release(struct program *program);
struct padding program_padding(const struct program *program);

/* What was enqueued for a step: its first command, and its last if it has several. */
struct events {
    cl_event first, last;
};

void events_release(struct events *events);

/* Enqueues the kernels of a step, whose buffers must be bound. A load reads, and a store writes,
 * `raw`: the rectangle beneath the step's host view, with no gaps between its columns. */
cl_int program_launch(const struct program *program, cl_command_queue queue,
                      const struct step *step, cl_mem raw, struct events *events);

#endif
