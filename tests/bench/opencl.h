/* The benchmark's own use of the device: the first GPU with FP64, or else any FP64 device. */
#ifndef BENCH_OPENCL_H
#define BENCH_OPENCL_H

#include <CL/cl.h>
#include <stdbool.h>

struct opencl {
    cl_context context;
    cl_command_queue queues[2];
};

bool opencl_has_gpu(void);
bool opencl_has_device(void);
/* Call opencl_close() whatever the result. */
bool opencl_open(struct opencl *opencl);
void opencl_close(struct opencl *opencl);

/* Reports a status other than success. */
bool opencl_succeeds(cl_int status, const char *what);
/* NULL, and reported, on failure. */
cl_mem opencl_buffer(const struct opencl *opencl, cl_mem_flags flags, size_t bytes, void *host);
/* Takes NULL too. */
void opencl_release(cl_mem buffer);

#endif
