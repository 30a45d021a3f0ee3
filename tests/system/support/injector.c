/* The preloaded half of injection.h: every OpenCL function that the daemon calls. */
#include "tests/system/support/injection.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { NAP_MICROSECONDS = 500, LIMIT_SECONDS_MIN = 20, LIMIT_SECONDS_MAX = 200, SOURCES_MAX = 16 };

static struct injection *shared;
static __typeof__(pthread_cond_timedwait) *real_timed_wait;

__attribute__((constructor)) static void attach(void) {
    /* On x86-64, an older glibc would give dlsym() the version for programs from before 2003. */
    if (!(real_timed_wait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2")))
        real_timed_wait = REAL(pthread_cond_timedwait);
    const char *path = getenv(INJECTION_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
    unsetenv("LD_PRELOAD"); /* drivers run linkers */
}

static enum mischief intercept(const char *name) {
    if (shared->countdown <= 0 || strncmp(name, shared->prefix, strlen(shared->prefix)) != 0)
        return MISCHIEF_NONE;
    enum mischief mischief = shared->mischief;
    if (--shared->countdown != 0)
        return MISCHIEF_NONE;
    if (shared->recurs)
        shared->countdown = 1;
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

struct waiter {
    struct valve *valve;
    long ticket;
    cl_event event;
};

static void *wait_at_valve(void *argument) {
    struct waiter *waiter = argument;
    struct valve *valve = waiter->valve;
    while (valve->left != waiter->ticket)
        usleep(NAP_MICROSECONDS);
    for (long waited = 0; waited < valve->microseconds; waited += NAP_MICROSECONDS)
        usleep(NAP_MICROSECONDS);
    clSetUserEventStatus(waiter->event, CL_COMPLETE);
    REAL(clReleaseEvent)(waiter->event);
    free(waiter);
    valve->left++;
    return NULL;
}

/* Queues are in order, so a barrier holds back the command that is enqueued next. */
static void pass_valve(cl_command_queue queue, enum command command) {
    struct valve *valve = &shared->valves[command];
    if (!valve->microseconds || valve->passes-- > 0)
        return;
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter)
        abort();
    *waiter = (struct waiter){valve, valve->arrived++, clCreateUserEvent(context, NULL)};
    pthread_t thread;
    if (clEnqueueBarrierWithWaitList(queue, 1, &waiter->event, NULL) != CL_SUCCESS ||
        pthread_create(&thread, NULL, wait_at_valve, waiter) != 0)
        abort();
    pthread_detach(thread);
}

static const void *spoil_upload(enum mischief mischief, const void *host) {
    static char zeros[1 << 20]; /* more than any matrix that a test spoils */
    return mischief == MISCHIEF_LIE ? zeros : host;
}

static cl_int spoil_state(cl_int status, enum mischief mischief, cl_event_info what, void *value) {
    static _Thread_local unsigned seed;
    if (what != CL_EVENT_COMMAND_EXECUTION_STATUS)
        return status;
    if (mischief == MISCHIEF_LIE)
        *(cl_int *)value = CL_OUT_OF_RESOURCES;
    else if (mischief == MISCHIEF_LATE && rand_r(&seed) % 4)
        *(cl_int *)value = CL_RUNNING;
    return status;
}

static cl_int spoil_download(cl_int status, enum mischief mischief, cl_command_queue queue,
                             void *first) {
    if (status != CL_SUCCESS || mischief != MISCHIEF_LIE || REAL(clFinish)(queue) != CL_SUCCESS)
        return status;
    if (shared->singles)
        *(float *)first += 1;
    else
        *(double *)first += 1;
    return status;
}

/* The daemon's sources end in a null character, and have no lengths. */
static cl_program create_edited(__typeof__(clCreateProgramWithSource) *real, cl_context context,
                                cl_uint count, const char **texts, const size_t *lengths,
                                cl_int *status) {
    const struct source_edit *edit = &shared->edit;
    const char *sources[SOURCES_MAX];
    char *edited = NULL;
    if (count > SOURCES_MAX)
        abort();
    for (cl_uint i = 0; i < count; i++) {
        const char *at = *edit->from && !edited ? strstr(texts[i], edit->from) : NULL;
        if (at && asprintf(&edited, "%.*s%s%s", (int)(at - texts[i]), texts[i], edit->to,
                           at + strlen(edit->from)) < 0)
            abort();
        sources[i] = at ? edited : texts[i];
    }
    cl_program program = real(context, count, sources, lengths, status);
    free(edited);
    return program;
}

static void count_buffer(cl_mem buffer, long sign) {
    cl_mem_flags flags = 0;
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR))
        return;
    long change = sign * (long)size;
    long now = atomic_fetch_add(&shared->device_bytes, change) + change;
    if (now > shared->device_bytes_peak)
        shared->device_bytes_peak = now;
}

static cl_mem counted(cl_mem buffer) {
    if (buffer)
        count_buffer(buffer, 1);
    return buffer;
}

static bool has_room(cl_mem_flags flags, size_t size, cl_int *status) {
    const long most = shared->device_bytes_max;
    if (!most || flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) ||
        shared->device_bytes + (long)size <= most)
        return true;
    if (status)
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return false;
}

/* Defines a function that returns a status. `body` may use `real` and `mischief`. */
#define WRAP(name, parameters, body)                                                               \
    cl_int name parameters {                                                                       \
        __typeof__(name) *real = REAL(name);                                                       \
        enum mischief mischief = intercept(#name);                                                 \
        return status_of(mischief) ? status_of(mischief) : (body);                                 \
    }

/* Likewise for one that returns an object, and its status through the parameter `status`. */
#define WRAP_CREATE(type, name, parameters, body)                                                  \
    type name parameters {                                                                         \
        __typeof__(name) *real = REAL(name);                                                       \
        cl_int error = status_of(intercept(#name));                                                \
        if (error && status)                                                                       \
            *status = error;                                                                       \
        return error ? NULL : (body);                                                              \
    }

#define TRANSFER cl_command_queue queue, cl_mem buffer, cl_bool blocks
#define RECTANGLE                                                                                  \
    const size_t *at, const size_t *host_at, const size_t *region, size_t pitch, size_t slice,     \
        size_t host_pitch, size_t host_slice
#define EVENTS cl_uint waits, const cl_event *after, cl_event *event
#define ANSWER size_t size, void *value, size_t *needed

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are long
// clang-format off
WRAP(clGetPlatformIDs, (cl_uint room, cl_platform_id *ids, cl_uint *count), real(room, ids, count))
WRAP(clGetPlatformInfo, (cl_platform_id platform, cl_platform_info what, ANSWER),
     real(platform, what, size, value, needed))
WRAP(clGetDeviceIDs,
     (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids, cl_uint *count),
     real(platform, type, room, ids, count))
WRAP(clGetDeviceInfo, (cl_device_id device, cl_device_info what, ANSWER),
     real(device, what, size, value, needed))
WRAP_CREATE(cl_context, clCreateContext,
            (const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
             void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status),
            real(properties, count, devices, notify, data, status))
WRAP_CREATE(cl_command_queue, clCreateCommandQueue,
            (cl_context context, cl_device_id device, cl_command_queue_properties properties,
             cl_int *status),
            real(context, device, properties, status))
WRAP_CREATE(cl_program, clCreateProgramWithSource,
            (cl_context context, cl_uint count, const char **texts, const size_t *lengths,
             cl_int *status),
            create_edited(real, context, count, texts, lengths, status))
WRAP(clBuildProgram,
     (cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
      void (*notify)(cl_program, void *), void *data),
     real(program, count, devices, options, notify, data))
WRAP(clGetProgramBuildInfo,
     (cl_program program, cl_device_id device, cl_program_build_info what, ANSWER),
     real(program, device, what, size, value, needed))
WRAP_CREATE(cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status),
            real(program, name, status))
WRAP_CREATE(cl_mem, clCreateBuffer,
            (cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status),
            has_room(flags, size, status) ? counted(real(context, flags, size, host, status)) : NULL)
WRAP_CREATE(void *, clEnqueueMapBuffer,
            (TRANSFER, cl_map_flags flags, size_t offset, size_t size, EVENTS, cl_int *status),
            real(queue, buffer, blocks, flags, offset, size, waits, after, event, status))
WRAP(clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem buffer, void *host, EVENTS),
     real(queue, buffer, host, waits, after, event))
WRAP(clEnqueueWriteBuffer, (TRANSFER, size_t offset, size_t size, const void *host, EVENTS),
     (pass_valve(queue, COMMAND_UPLOAD),
      real(queue, buffer, blocks, offset, size, spoil_upload(mischief, host), waits, after, event)))
WRAP(clEnqueueWriteBufferRect, (TRANSFER, RECTANGLE, const void *host, EVENTS),
     (pass_valve(queue, COMMAND_UPLOAD),
      real(queue, buffer, blocks, at, host_at, region, pitch, slice, host_pitch, host_slice,
           spoil_upload(mischief, host), waits, after, event)))
WRAP(clEnqueueReadBufferRect, (TRANSFER, RECTANGLE, void *host, EVENTS),
     (pass_valve(queue, COMMAND_DOWNLOAD),
      spoil_download(real(queue, buffer, blocks, at, host_at, region, pitch, slice, host_pitch,
                          host_slice, host, waits, after, event), mischief, queue, host)))
WRAP(clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),
     real(kernel, index, size, value))
WRAP(clEnqueueNDRangeKernel,
     (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
      const size_t *global, const size_t *local, EVENTS),
     (pass_valve(queue, COMMAND_KERNEL),
      real(queue, kernel, dimensions, offset, global, local, waits, after, event)))
WRAP(clFlush, (cl_command_queue queue), real(queue))
WRAP(clFinish, (cl_command_queue queue), real(queue))
WRAP(clWaitForEvents, (cl_uint count, const cl_event *events), real(count, events))
WRAP(clGetEventInfo, (cl_event event, cl_event_info what, ANSWER),
     spoil_state(real(event, what, size, value, needed), mischief, what, value))
WRAP(clGetEventProfilingInfo, (cl_event event, cl_profiling_info what, ANSWER),
     real(event, what, size, value, needed))
WRAP(clReleaseEvent, (cl_event event), real(event))
WRAP(clReleaseMemObject, (cl_mem buffer), (count_buffer(buffer, -1), real(buffer)))
WRAP(clReleaseKernel, (cl_kernel kernel), real(kernel))
WRAP(clReleaseProgram, (cl_program program), real(program))
WRAP(clReleaseCommandQueue, (cl_command_queue queue), real(queue))
WRAP(clReleaseContext, (cl_context context), real(context))
// clang-format on

/* Emulation reads its verdicts from the only buffer that is both made as a copy and read. That is
 * no download, so it can fail, but has no valve and no lie. */
cl_int clEnqueueReadBuffer(TRANSFER, size_t offset, size_t size, void *host, EVENTS) {
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    const bool downloads = !(flags & CL_MEM_COPY_HOST_PTR);
    const enum mischief mischief =
        downloads || shared->mischief != MISCHIEF_LIE ? intercept(__func__) : MISCHIEF_NONE;
    if (status_of(mischief))
        return status_of(mischief);
    if (downloads)
        pass_valve(queue, COMMAND_DOWNLOAD);
    const cl_int status =
        REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, host, waits, after, event);
    return spoil_download(status, mischief, queue, host);
}

/* The limits on opening devices are the only waits of minutes. They become naps, with early
 * returns. */
int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
                           const struct timespec *deadline) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const time_t left = deadline->tv_sec - now.tv_sec;
    if (left < LIMIT_SECONDS_MIN || left > LIMIT_SECONDS_MAX)
        return real_timed_wait(condition, lock, deadline);
    pthread_mutex_unlock(lock);
    usleep(NAP_MICROSECONDS);
    pthread_mutex_lock(lock);
    return shared->time_is_up ? ETIMEDOUT : 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
