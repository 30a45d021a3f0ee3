#include "client/blas/report.h"

#include "client/blas/say.h"

#include <inttypes.h>
#include <stdatomic.h>

static struct {
    _Atomic uint64_t calls;
    _Atomic double flops;
} tallies[ROUTINE_COUNT][FATE_COUNT];

void report_call(enum routine routine, enum fate fate) {
    atomic_fetch_add_explicit(&tallies[routine][fate].calls, 1, memory_order_relaxed);
}

void report_flops(enum routine routine, enum fate fate, double flops) {
    _Atomic double *total = &tallies[routine][fate].flops;
    double old = atomic_load(total);
    while (!atomic_compare_exchange_weak(total, &old, old + flops)) {
    }
}

void report_print(void) {
    static const char *const routines[ROUTINE_COUNT] = {"dgemm", "dtrsm"};
    static const char *const fates[FATE_COUNT] = {
        [FATE_SERVED] = "served",
        [FATE_EMPTY] = "kept (empty)",
        [FATE_SMALL] = "kept (small)",
        [FATE_NOT_ASKED] = "kept (not worth asking)",
        [FATE_DECLINED] = "kept (declined)",
        [FATE_NO_DAEMON] = "kept (no daemon)",
        [FATE_FAILED] = "kept (daemon failed)",
        [FATE_NEVER] = "kept (offload is never)",
        [FATE_INVALID] = "kept (bad arguments)",
    };
    for (size_t routine = 0; routine < ROUTINE_COUNT; routine++)
        for (size_t fate = 0; fate < FATE_COUNT; fate++) {
            uint64_t calls = tallies[routine][fate].calls;
            double flops = tallies[routine][fate].flops;
            if (calls > 0 || flops > 0)
                say("%s %s: %" PRIu64 " calls, %.0f flops", routines[routine], fates[fate], calls,
                    flops);
        }
}

void report_reset(void) {
    for (size_t routine = 0; routine < ROUTINE_COUNT; routine++)
        for (size_t fate = 0; fate < FATE_COUNT; fate++) {
            tallies[routine][fate].calls = 0;
            tallies[routine][fate].flops = 0;
        }
}
