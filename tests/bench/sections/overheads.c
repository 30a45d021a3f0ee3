/* Costs that do not depend on the arithmetic: starting up, a round trip, and moving bytes. */
#include "tests/bench/floor.h"
#include "tests/bench/sections.h"

#include <math.h>

enum { STARTS = 3, TINY_SIDE = 8 };

void section_ready(struct bench *bench) {
    double samples[STARTS];
    size_t starts = bench_effort(bench, STARTS, 0).runs;
    starts = starts < STARTS ? starts : STARTS;
    bool good = bench_use(bench, &STANDARD); /* warms the cache */
    for (size_t i = 0; good && i < starts; i++) {
        service_stop(&bench->service);
        good = bench_use(bench, &STANDARD);
        samples[i] = bench->service.start_seconds;
    }
    report_row((struct row){.name = "from exec to first answer",
                            .unit = "s",
                            .value = good ? percentile(samples, starts, 0.5) : NAN,
                            .target = {AT_MOST, 2}});
}

double time_tiny(struct bench *bench) {
    struct service *service = &bench->service;
    struct call call;
    if (!bench_use(bench, &STANDARD) ||
        !product_new_call(service->client, shape_cube(TINY_SIDE), &call))
        return NAN;
    struct product product = {.client = service->client};
    double tiles = service_count(service, "cpu", "tiles");
    service_watch(service);
    double seconds = measure(product_plain(&product), &call, bench_effort(bench, 100, 0.3));
    service_unwatch();
    if (!(service_count(service, "cpu", "tiles") > tiles))
        report_note("the CPU did not serve these jobs");
    product_free_call(service->client, &call);
    return seconds;
}

void section_tiny(struct bench *bench) {
    struct shape shape = shape_cube(TINY_SIDE);
    report_row((struct row){.name = shape_name(shape).text,
                            .unit = "us",
                            .value = 1e6 * time_tiny(bench),
                            .target = {AT_MOST, 60}});
}

static void report_bandwidth(const char *name, double rate) {
    report_row((struct row){.name = name, .unit = "GB/s", .value = 1e-9 * rate});
}

void section_link(struct bench *bench) {
    struct link link = floor_link(bench);
    report_bandwidth("up", link.up);
    report_bandwidth("down", link.down);
    report_bandwidth("both ways", link.both);
    report_bandwidth("memcpy, all cores", floor_memcpy_rate(bench));
}
