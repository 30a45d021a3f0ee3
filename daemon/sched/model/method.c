#include "daemon/sched/model/method.h"

/* How a method holds and multiplies one type of element. All zeros if it does not take it. */
struct packing {
    size_t a_bytes, b_bytes, c_bytes;
    double product_flops;
};

static const struct packing packings[METHOD_COUNT][ELEMENT_COUNT] = {
    [METHOD_FP64] = {[ELEMENT_DOUBLE] = {8, 8, 8, 2}},
};

enum method method_choose(const struct worker_spec *device, enum element element) {
    enum method best = METHOD_FP64;
    for (enum method method = 0; method < METHOD_COUNT; method++)
        if (packings[method][element].c_bytes &&
            device->methods[method].speed > device->methods[best].speed)
            best = method;
    return best;
}

struct profile profile_of(const struct worker_spec *device, enum method method,
                          enum element element) {
    const struct packing packing = packings[method][element];
    return (struct profile){.method = method,
                            .padding = device->methods[method].padding,
                            .a_bytes = packing.a_bytes,
                            .b_bytes = packing.b_bytes,
                            .c_bytes = packing.c_bytes,
                            .product_flops = packing.product_flops / device->methods[method].speed,
                            .compute_units = device->compute_units,
                            .budget = device->budget,
                            .buffer_max = device->buffer_max,
                            .rates = device->rates};
}
