/* The kernel parameters that ship with the daemon. */
#ifndef DGEMMD_TABLE_H
#define DGEMMD_TABLE_H

#include "kernels/variant.h"

enum device_type { TYPE_ANY, TYPE_GPU, TYPE_CPU };

/* NULL matches everything. An entry with neither an architecture nor a vendor is a default. */
struct table_entry {
    const char *architecture;
    const char *vendor; /* a part of the device's vendor string */
    enum device_type type;
    struct recipe recipe;
};

/* Most specific first. */
extern const struct table_entry kernel_table[];
extern const size_t kernel_table_length;

#endif
