#include "daemon/device/link.h"

#include "proto/clock.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* With a host pitch of 4 GiB or more, NVIDIA's driver moves the wrong data and reports success. */
static const size_t pitch_max = (size_t)1 << 31;

enum {
    PROBE_TURNS = 3, /* the first pays for the driver's setup, and another may be unlucky */
    PROBE_COLS = 16, /* strided like a client's matrix, with columns long enough for full speed */
};

bool link_takes(struct matrix stored) {
    return stored.cols == 1 || stored.ld < pitch_max / element_bytes(stored.element);
}

cl_int link_enqueue(cl_command_queue queue, enum queue direction, struct matrix stored,
                    struct buffer_position on_device, cl_event *event) {
    const size_t unit = element_bytes(stored.element);
    const bool up = direction == QUEUE_UPLOAD;
    cl_mem memory = on_device.memory;
    if (stored.cols == 1 || (stored.ld == stored.rows && on_device.ld == stored.rows)) {
        const size_t offset = (on_device.row + on_device.col * on_device.ld) * unit;
        const size_t bytes = matrix_bytes(stored);
        return up ? clEnqueueWriteBuffer(queue, memory, CL_FALSE, offset, bytes, stored.data, 0,
                                         NULL, event)
                  : clEnqueueReadBuffer(queue, memory, CL_FALSE, offset, bytes, stored.data, 0,
                                        NULL, event);
    }
    const size_t at[3] = {on_device.row * unit, on_device.col, 0}, origin[3] = {0, 0, 0};
    const size_t region[3] = {stored.rows * unit, stored.cols, 1};
    const size_t device_pitch = on_device.ld * unit, host_pitch = stored.ld * unit;
    return up ? clEnqueueWriteBufferRect(queue, memory, CL_FALSE, at, origin, region, device_pitch,
                                         0, host_pitch, 0, stored.data, 0, NULL, event)
              : clEnqueueReadBufferRect(queue, memory, CL_FALSE, at, origin, region, device_pitch,
                                        0, host_pitch, 0, stored.data, 0, NULL, event);
}

cl_int staging_buffer_create(struct staging_buffer *staging, cl_context context,
                             cl_command_queue queue, size_t bytes) {
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    void *data = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                    NULL, NULL, &status);
    if (status == CL_SUCCESS)
        *staging = (struct staging_buffer){memory, data};
    else
        clReleaseMemObject(memory);
    return status;
}

void staging_buffer_destroy(struct staging_buffer *staging, cl_command_queue queue) {
    if (!staging->memory)
        return;
    clEnqueueUnmapMemObject(queue, staging->memory, staging->data, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(staging->memory);
    *staging = (struct staging_buffer){0};
}

cl_mem link_pin(cl_context context, void *memory, size_t bytes) {
    return clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memory, NULL);
}

/* The best rate of a few transfers, or 0 if one fails. */
static double timed(cl_command_queue queue, enum queue direction, struct matrix host, cl_mem raw) {
    double best = 0;
    for (int turn = 0; turn < PROBE_TURNS; turn++) {
        const double start = clock_now();
        const cl_int status = link_enqueue(queue, direction, host,
                                           (struct buffer_position){raw, 0, 0, host.rows}, NULL);
        if (clFinish(queue) != CL_SUCCESS || status != CL_SUCCESS)
            return 0;
        best = fmax(best, (double)matrix_bytes(host) / (clock_now() - start));
    }
    return best;
}

/* The memory is written after it is pinned, as a client's is: a driver that keeps a copy of its
 * own, or writes one back, fails. */
static struct link_rates round_trip(cl_command_queue queue, cl_mem raw, struct matrix host,
                                    double *all, size_t count) {
    for (size_t i = 0; i < count; i++)
        all[i] = (double)i;
    struct link_rates rates = {.up = timed(queue, QUEUE_UPLOAD, host, raw)};
    for (size_t i = 0; i < count; i++)
        all[i] = -1;
    rates.down = timed(queue, QUEUE_DOWNLOAD, host, raw);
    return rates;
}

static bool came_back(struct matrix host, const double *all) {
    for (size_t j = 0; j < host.cols; j++)
        for (size_t i = 0; i < host.ld; i++)
            if (all[i + j * host.ld] != (i && i <= host.rows ? (double)(i + j * host.ld) : -1))
                return false;
    return true;
}

struct link_rates link_probe(cl_context context, cl_command_queue queue, cl_mem raw, size_t bytes,
                             bool pin) {
    struct link_rates rates = {0, 0};
    const size_t cols = PROBE_COLS, ld = bytes / sizeof(double) / cols;
    const int fd = memfd_create("dgemmd-probe", MFD_CLOEXEC);
    double *all = fd >= 0 && ftruncate(fd, (off_t)bytes) == 0
                      ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0)
                      : MAP_FAILED;
    if (fd >= 0)
        close(fd);
    if (all == MAP_FAILED)
        return rates;
    const struct matrix host = {.data = all + 1, .rows = ld - 3, .cols = cols, .ld = ld};
    cl_mem pinned = pin ? link_pin(context, all, bytes) : NULL;
    if (pinned || !pin)
        rates = round_trip(queue, raw, host, all, ld * cols);
    if (pinned)
        clReleaseMemObject(pinned);
    if (!(rates.up > 0 && rates.down > 0 && came_back(host, all)))
        rates = (struct link_rates){0, 0};
    munmap(all, bytes);
    return rates;
}
