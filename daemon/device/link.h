/* Moving rectangles between host memory and a device. */
#ifndef DGEMMD_LINK_H
#define DGEMMD_LINK_H

#include "daemon/sched/worker.h"

#include <CL/cl.h>

/* Where a column-major rectangle lies in a device buffer, in its own elements. */
struct buffer_position {
    cl_mem memory;
    size_t row, col, ld;
};

/* Whether the driver can be trusted with the rectangle's leading dimension. */
bool link_takes(struct matrix stored);

cl_int link_enqueue(cl_command_queue queue, enum queue direction, struct matrix stored,
                    struct buffer_position on_device, cl_event *event);

/* Host memory that the driver has allocated, and so always reaches by DMA. */
struct staging_buffer {
    cl_mem memory;
    void *data;
};

cl_int staging_buffer_create(struct staging_buffer *staging, cl_context context,
                             cl_command_queue queue, size_t bytes);
void staging_buffer_destroy(struct staging_buffer *staging, cl_command_queue queue);

/* Pins host memory until the result is released; NULL if refused. Never use or map that buffer:
 * NVIDIA's driver would make a copy on the device and later write it back over the memory. */
cl_mem link_pin(cl_context context, void *memory, size_t bytes);

struct link_rates {
    double up, down; /* bytes per second; 0 if the data did not arrive intact */
};

/* Sends a strided rectangle of a fresh memfd, as large as `raw`, to the device and back. */
struct link_rates link_probe(cl_context context, cl_command_queue queue, cl_mem raw, size_t bytes,
                             bool pin);

#endif
