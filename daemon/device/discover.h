/* Finding OpenCL devices with FP64, and what they say of themselves. */
#ifndef DGEMMD_DISCOVER_H
#define DGEMMD_DISCOVER_H

#include "daemon/device/device.h"

#include <CL/cl.h>

struct card {
    cl_device_id id;
    struct device_info info;
    unsigned capability; /* NVIDIA's compute capability times ten, else 0 */
    size_t compute_units, buffer_max;
};

/* Lists all of them, in the order of their indices, and returns their count. */
size_t cards_discover(struct card cards[DEVICES_MAX]);

/* Keeps those that the settings choose. False, with the cause in `error`, if one does not exist. */
bool cards_choose(struct card cards[DEVICES_MAX], size_t *count,
                  const struct device_settings *settings, char error[DEVICE_TEXT_MAX]);

/* Tells the administrator something about a card. */
void card_warn(const struct card *card, const struct device_settings *settings, const char *text);

#endif
