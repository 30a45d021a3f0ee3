#include "daemon/server/thermometer.h"

#include <dlfcn.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NVML_SENSOR_GPU = 0 };

/* NVML comes with the driver, so it cannot be linked. Its calls return 0 on success. */
struct thermometer {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*find)(const char *pci, void **device);
    int (*temperature)(void *device, int sensor, unsigned *degrees);
};

static bool has_nvidia(const struct devices *devices) {
    for (size_t i = 0; i < devices_count(devices); i++)
        if (strstr(devices_info(devices, i)->vendor, "NVIDIA"))
            return true;
    return false;
}

static bool load(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

struct thermometer *thermometer_open(const struct devices *devices) {
    void *library = has_nvidia(devices) ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : NULL;
    if (!library)
        return NULL;
    struct thermometer *nvml = malloc(sizeof *nvml);
    if (nvml && load(library, "nvmlInit_v2", &nvml->init) &&
        load(library, "nvmlShutdown", &nvml->shutdown) &&
        load(library, "nvmlDeviceGetHandleByPciBusId_v2", &nvml->find) &&
        load(library, "nvmlDeviceGetTemperature", &nvml->temperature) && !nvml->init()) {
        nvml->library = library;
        return nvml;
    }
    free(nvml);
    dlclose(library);
    return NULL;
}

void thermometer_close(struct thermometer *thermometer) {
    if (!thermometer)
        return;
    thermometer->shutdown();
    dlclose(thermometer->library);
    free(thermometer);
}

static double read_hwmon(const char *pci) {
    char text[128];
    glob_t paths;
    snprintf(text, sizeof text, "/sys/bus/pci/devices/%s/hwmon/hwmon*/temp*_input", pci);
    FILE *file = glob(text, 0, NULL, &paths) ? NULL : fopen(paths.gl_pathv[0], "re");
    globfree(&paths);
    if (!file)
        return NAN;
    const double millidegrees = fgets(text, sizeof text, file) ? strtod(text, NULL) : NAN;
    fclose(file);
    return millidegrees / 1000;
}

double thermometer_read(const struct thermometer *thermometer, const char *pci) {
    void *device = NULL;
    unsigned degrees = 0;
    if (!*pci)
        return NAN;
    if (thermometer && !thermometer->find(pci, &device) &&
        !thermometer->temperature(device, NVML_SENSOR_GPU, &degrees))
        return degrees;
    return read_hwmon(pci);
}
