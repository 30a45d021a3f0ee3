#include "client/blas/report.h"

#include "client/blas/say.h"

#include <inttypes.h>
#include <stdatomic.h>

static struct {
    _Atomic uint64_t calls;
    _Atomic double flops;
} tallies[STEM_END * ELEMENT_COUNT][FATE_COUNT];

static size_t row_of(struct spelled_routine name) {
    return (size_t)name.stem * ELEMENT_COUNT + name.element;
}

void report_call(struct spelled_routine name, enum fate fate) {
    atomic_fetch_add_explicit(&tallies[row_of(name)][fate].calls, 1, memory_order_relaxed);
}

void report_flops(struct spelled_routine name, enum fate fate, double flops) {
    _Atomic double *total = &tallies[row_of(name)][fate].flops;
    double old = atomic_load(total);
    while (!atomic_compare_exchange_weak(total, &old, old + flops)) {
    }
}

void report_print(void) {
    static const char *const fates[FATE_COUNT] = {
        [FATE_SERVED] = "served",
        [FATE_EMPTY] = "kept (empty)",
        [FATE_SMALL] = "kept (small)",
        [FATE_NOT_ASKED] = "kept (not worth asking)",
        [FATE_DECLINED] = "kept (declined)",
        [FATE_NO_DAEMON] = "kept (no daemon)",
        [FATE_FAILED] = "kept (daemon failed)",
        [FATE_LACKING] = "kept (daemon lacks the routine)",
        [FATE_NEVER] = "kept (offload is never)",
        [FATE_INVALID] = "kept (bad arguments)",
        [FATE_ROUNDING] = "kept (directed rounding or flush-to-zero)",
        [FATE_OVERLAP] = "kept (output overlaps an input)",
        [FATE_WIDTH] = "kept (integer width unknown)",
    };
    for (size_t row = 0; row < sizeof tallies / sizeof *tallies; row++)
        for (size_t fate = 0; fate < FATE_COUNT; fate++) {
            uint64_t calls = tallies[row][fate].calls;
            double flops = tallies[row][fate].flops;
            if (calls > 0 || flops > 0)
                say("%s %s: %" PRIu64 " calls, %.0f flops",
                    spelling_bare((unsigned)(row / ELEMENT_COUNT), (enum element)(row % ELEMENT_COUNT))
                        .text,
                    fates[fate], calls, flops);
        }
}

void report_reset(void) {
    for (size_t row = 0; row < sizeof tallies / sizeof *tallies; row++)
        for (size_t fate = 0; fate < FATE_COUNT; fate++) {
            tallies[row][fate].calls = 0;
            tallies[row][fate].flops = 0;
        }
}
