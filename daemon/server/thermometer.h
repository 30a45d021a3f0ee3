/* Devices' temperatures, which OpenCL does not give: from NVIDIA's NVML, or from hwmon. */
#ifndef DGEMMD_SERVER_THERMOMETER_H
#define DGEMMD_SERVER_THERMOMETER_H

#include "daemon/device/device.h"

struct thermometer;

/* NULL is a thermometer too: one that knows only hwmon. */
struct thermometer *thermometer_open(const struct devices *devices);
void thermometer_close(struct thermometer *thermometer);

/* Degrees Celsius of the device at a PCI address, or NaN. Any thread may call; it can block. */
double thermometer_read(const struct thermometer *thermometer, const char *pci);

#endif
