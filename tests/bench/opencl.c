#include "tests/bench/opencl.h"

#include "tests/bench/report.h"

#include <stdlib.h>
#include <string.h>

enum { FOUND_MAX = 64 };

static cl_device_id platform_device(cl_platform_id platform, cl_device_type type) {
    cl_device_id devices[FOUND_MAX];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, type, FOUND_MAX, devices, &count) != CL_SUCCESS)
        return NULL;
    for (cl_uint i = 0; i < count && i < FOUND_MAX; i++) {
        cl_device_fp_config fp64 = 0;
        if (clGetDeviceInfo(devices[i], CL_DEVICE_DOUBLE_FP_CONFIG, sizeof fp64, &fp64, NULL) ==
                CL_SUCCESS &&
            fp64 != 0)
            return devices[i];
    }
    return NULL;
}

/* CUDA's ICD loader cuts its list of drivers short in place, which would hide the others from the
 * daemons that this process starts. */
static cl_uint list_platforms(cl_platform_id platforms[FOUND_MAX]) {
    const char *given = getenv("OCL_ICD_FILENAMES");
    char *drivers = given ? strdup(given) : NULL;
    cl_uint count = 0;
    const cl_int status = clGetPlatformIDs(FOUND_MAX, platforms, &count);
    if (drivers)
        setenv("OCL_ICD_FILENAMES", drivers, 1);
    free(drivers);
    return status == CL_SUCCESS ? count : 0;
}

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[FOUND_MAX];
    const cl_uint count = list_platforms(platforms);
    cl_device_id device = NULL;
    for (cl_uint i = 0; !device && i < count && i < FOUND_MAX; i++)
        device = platform_device(platforms[i], type);
    return device;
}

bool opencl_has_gpu(void) {
    return find_device(CL_DEVICE_TYPE_GPU) != NULL;
}

bool opencl_has_device(void) {
    return find_device(CL_DEVICE_TYPE_ALL) != NULL;
}

bool opencl_open(struct opencl *opencl) {
    *opencl = (struct opencl){0};
    cl_device_id device = find_device(opencl_has_gpu() ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL);
    if (!device)
        return report_failure("no OpenCL device has FP64");
    cl_int status = CL_SUCCESS;
    opencl->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    for (size_t i = 0; status == CL_SUCCESS && i < 2; i++)
        opencl->queues[i] = clCreateCommandQueue(opencl->context, device, 0, &status);
    return opencl_succeeds(status, "opening the OpenCL device");
}

void opencl_close(struct opencl *opencl) {
    for (size_t i = 0; i < 2; i++)
        if (opencl->queues[i])
            clReleaseCommandQueue(opencl->queues[i]);
    if (opencl->context)
        clReleaseContext(opencl->context);
    *opencl = (struct opencl){0};
}

bool opencl_succeeds(cl_int status, const char *what) {
    return status == CL_SUCCESS || report_failure("%s returned %d", what, status);
}

cl_mem opencl_buffer(const struct opencl *opencl, cl_mem_flags flags, size_t bytes, void *host) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(opencl->context, CL_MEM_READ_WRITE | flags, bytes, host, &status);
    return opencl_succeeds(status, "clCreateBuffer") ? buffer : NULL;
}

void opencl_release(cl_mem buffer) {
    if (buffer)
        clReleaseMemObject(buffer);
}
