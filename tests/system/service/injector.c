#include "tests/system/service/injector.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct injection *injection;
static char zeros[1 << 20]; /* more than any test's matrix */

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv(INJECTOR_VARIABLE);
    const int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    injection = mmap(NULL, sizeof *injection, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (injection == MAP_FAILED)
        abort();
    close(fd);
}

/* What to do to this call; 0 for nothing. */
static enum mischief intercept(const char *name) {
    if (injection->countdown <= 0 ||
        strncmp(name, injection->prefix, strlen(injection->prefix)) != 0 || --injection->countdown)
        return 0;
    const enum mischief mischief = injection->mischief;
    if (mischief != MISCHIEF_HANG)
        return mischief;
    for (;;)
        pause();
}

static cl_int status_of(enum mischief mischief) {
    if (mischief == MISCHIEF_NO_MEMORY)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return mischief == MISCHIEF_ERROR ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* A call that returns a status. Its arguments may look at `mischief`. */
#define RETURNS_STATUS(name, parameters, ...)                                                      \
    cl_int name parameters {                                                                       \
        const enum mischief mischief = intercept(#name);                                           \
        return status_of(mischief) ? status_of(mischief) : REAL(name)(__VA_ARGS__);                \
    }

/* A call that returns an object, and its status through a last parameter, `status`. */
#define RETURNS_OBJECT(type, name, parameters, ...)                                                \
    type name parameters {                                                                         \
        const cl_int error = status_of(intercept(#name));                                          \
        if (error && status)                                                                       \
            *status = error;                                                                       \
        return error ? NULL : REAL(name)(__VA_ARGS__, status);                                     \
    }

#define COMMAND cl_command_queue queue, cl_mem buffer, cl_bool blocks
#define RECTANGLE                                                                                  \
    const size_t *at, const size_t *host_at, const size_t *region, size_t pitch, size_t slice,     \
        size_t host_pitch, size_t host_slice
#define EVENTS cl_uint waits, const cl_event *after, cl_event *event
#define ANSWER size_t size, void *value, size_t *needed
#define SENT (mischief == MISCHIEF_LIE ? zeros : host)

/* The names of these parameters are not the header's. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// clang-format off
RETURNS_STATUS(clGetPlatformIDs, (cl_uint room, cl_platform_id *ids, cl_uint *count),
               room, ids, count)
RETURNS_STATUS(clGetDeviceIDs, (cl_platform_id platform, cl_device_type type, cl_uint room,
                                cl_device_id *ids, cl_uint *count),
               platform, type, room, ids, count)
RETURNS_STATUS(clGetDeviceInfo, (cl_device_id device, cl_device_info what, ANSWER),
               device, what, size, value, needed)
RETURNS_OBJECT(cl_context, clCreateContext,
               (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                void (*notify)(const char *, const void *, size_t, void *), void *data,
                cl_int *status),
               properties, count, devices, notify, data)
RETURNS_OBJECT(cl_command_queue, clCreateCommandQueue,
               (cl_context context, cl_device_id device, cl_command_queue_properties properties,
                cl_int *status),
               context, device, properties)
RETURNS_OBJECT(cl_program, clCreateProgramWithSource,
               (cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                cl_int *status),
               context, count, texts, lengths)
RETURNS_STATUS(clBuildProgram,
               (cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                void (*notify)(cl_program, void *), void *data),
               program, count, devices, options, notify, data)
RETURNS_OBJECT(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status),
               program, name)
RETURNS_OBJECT(cl_mem, clCreateBuffer,
               (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status),
               context, flags, size, host)
RETURNS_OBJECT(void *, clEnqueueMapBuffer,
               (COMMAND, cl_map_flags flags, size_t offset, size_t size, EVENTS, cl_int *status),
               queue, buffer, blocks, flags, offset, size, waits, after, event)
RETURNS_STATUS(clEnqueueWriteBuffer, (COMMAND, size_t offset, size_t size, const void *host, EVENTS),
               queue, buffer, blocks, offset, size, SENT, waits, after, event)
RETURNS_STATUS(clEnqueueReadBuffer, (COMMAND, size_t offset, size_t size, void *host, EVENTS),
               queue, buffer, blocks, offset, size, host, waits, after, event)
RETURNS_STATUS(clEnqueueWriteBufferRect, (COMMAND, RECTANGLE, const void *host, EVENTS),
               queue, buffer, blocks, at, host_at, region, pitch, slice, host_pitch, host_slice,
               SENT, waits, after, event)
RETURNS_STATUS(clEnqueueReadBufferRect, (COMMAND, RECTANGLE, void *host, EVENTS),
               queue, buffer, blocks, at, host_at, region, pitch, slice, host_pitch, host_slice,
               host, waits, after, event)
RETURNS_STATUS(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
               kernel, index, size, value)
RETURNS_STATUS(clEnqueueNDRangeKernel,
               (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                const size_t *global, const size_t *local, EVENTS),
               queue, kernel, dimensions, offset, global, local, waits, after, event)
RETURNS_STATUS(clFlush, (cl_command_queue queue), queue)
RETURNS_STATUS(clFinish, (cl_command_queue queue), queue)
RETURNS_STATUS(clGetEventProfilingInfo, (cl_event event, cl_profiling_info what, ANSWER),
               event, what, size, value, needed)
RETURNS_STATUS(clReleaseEvent, (cl_event event), event)
// clang-format on

cl_int clGetEventInfo(cl_event event, cl_event_info what, ANSWER) {
    const enum mischief mischief = intercept("clGetEventInfo");
    if (status_of(mischief))
        return status_of(mischief);
    const cl_int status = REAL(clGetEventInfo)(event, what, size, value, needed);
    if (mischief == MISCHIEF_LIE && what == CL_EVENT_COMMAND_EXECUTION_STATUS)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
