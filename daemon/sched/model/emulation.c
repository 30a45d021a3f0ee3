#include "daemon/sched/model/emulation.h"

#include "daemon/sched/model/constants.h"

#include <math.h>

size_t emulation_panel_bytes(size_t granule, size_t parts, size_t lines, size_t depth) {
    const size_t line = EMULATION_LINE_BYTES +
                        emulation_planes_max(parts) * size_round_up(depth, EMULATION_SLOT_DEPTH);
    return size_round_up(EMULATION_HEADER_BYTES + size_round_up(lines, granule) * line,
                         EMULATION_HEADER_BYTES);
}

double emulation_bound(size_t depth) {
    return fmin(2 * sqrt((double)depth), (double)depth / 2);
}

/* The rates are measured on real elements. */
static double planes_ratio(const struct profile *device) {
    return (double)(1 + emulation_moduli_min(device->parts) * device->parts) /
           (double)(1 + emulation_moduli_min(1));
}

double emulation_cost_share(const struct profile *device) {
    return 2 * planes_ratio(device) / device->emulation.speed / device->product_flops;
}

double emulation_conversion_cost(const struct profile *device, size_t lines, size_t depth) {
    return planes_ratio(device) * device->emulation.conversion_flops * (double)lines *
           (double)depth;
}

double emulation_cost(const struct profile *device, size_t rows, size_t cols, size_t depth) {
    const struct emulation_spec *own = &device->emulation;
    const double elements =
        (double)size_round_up(rows, own->tile_rows) * (double)size_round_up(cols, own->tile_cols);
    const double deep = (double)size_round_up(depth, EMULATION_SLOT_DEPTH) + own->rebuild_depth;
    const double excess = device->parts > 1 ? COMPLEX_EMULATION_EXCESS : 1;
    return elements * deep * device->product_flops * emulation_cost_share(device) * excess +
           emulation_conversion_cost(device, cols, depth) +
           EMULATION_STEP_SECONDS * device->rates.flops;
}
