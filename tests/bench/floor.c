#include "tests/bench/floor.h"

#include <math.h>

static size_t transfer_count(const struct bench *bench) {
    size_t side = bench_size(bench, 8192); /* 512 MiB: far more than any cache */
    return side * side;
}

struct link floor_link(struct bench *bench) {
    if (!bench->link)
        bench->link = link_open(transfer_count(bench));
    return link_measure(bench->link);
}

double floor_memcpy_rate(struct bench *bench) {
    if (bench->memcpy_rate == 0)
        bench->memcpy_rate = memcpy_measure(2 * transfer_count(bench));
    return bench->memcpy_rate;
}

static double kernel_rate(struct bench *bench) {
    if (bench->kernel_rate != 0)
        return bench->kernel_rate;
    double seconds = NAN;
    struct shape shape = bench_shape(bench, shape_cube(FLOOR_KERNEL_SIDE));
    struct call call;
    if (bench_call(bench, &STANDARD, shape, &call)) {
        struct product product = {.client = bench->service.client, .flags = DGEMMC_MAIN_LANE};
        struct contender resident = product_resident(&product);
        service_watch(&bench->service);
        measure_turns(&resident, 1, &call, bench_effort(bench, 1, 1), &seconds);
        service_unwatch();
    }
    bench->kernel_rate = shape_flops(shape) / seconds;
    return bench->kernel_rate;
}

static double bytes_down(struct shape shape) {
    return (shape_updates_triangle(shape) ? 0.5 : 1) * sizeof(double) *
           (double)shape_counts(shape).c;
}

static double bytes_up(struct shape shape) {
    struct counts counts = shape_counts(shape);
    size_t used_of_a = shape_has_side(shape) ? counts.a / 2 : counts.a;
    return sizeof(double) * (double)(used_of_a + counts.b) + bytes_down(shape);
}

double floor_two_way(struct bench *bench, struct shape shape) {
    return (bytes_up(shape) + bytes_down(shape)) / floor_link(bench).both;
}

struct floor floor_of(struct bench *bench, struct shape shape) {
    const struct link link = floor_link(bench);
    const struct floor bounds[] = {{shape_flops(shape) / kernel_rate(bench), "kernel"},
                                   {bytes_up(shape) / link.up, "upload"},
                                   {bytes_down(shape) / link.down, "download"},
                                   {(bytes_up(shape) + bytes_down(shape)) / link.both, "two-way"}};
    struct floor longest = bounds[0];
    for (size_t i = 1; i < sizeof bounds / sizeof *bounds; i++)
        if (bounds[i].seconds > longest.seconds || isnan(bounds[i].seconds))
            longest = bounds[i];
    return longest;
}
