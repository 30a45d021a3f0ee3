#include "client/blas/report.h"

#include "client/blas/say.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

static struct {
    _Atomic uint64_t calls;
    _Atomic double flops;
} tallies[STEM_END][ELEMENT_COUNT][FATE_COUNT];

void report_call(struct spelled_routine name, enum fate fate) {
    atomic_fetch_add_explicit(&tallies[name.stem][name.element][fate].calls, 1,
                              memory_order_relaxed);
}

void report_flops(struct spelled_routine name, enum fate fate, double flops) {
    _Atomic double *total = &tallies[name.stem][name.element][fate].flops;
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
    for (unsigned stem = 0; stem < STEM_END; stem++)
        for (enum element element = 0; element < ELEMENT_COUNT; element++)
            for (size_t fate = 0; fate < FATE_COUNT; fate++) {
                uint64_t calls = tallies[stem][element][fate].calls;
                double flops = tallies[stem][element][fate].flops;
                if (calls > 0 || flops > 0)
                    say("%s %s: %" PRIu64 " calls, %.0f flops", spelling_bare(stem, element).text,
                        fates[fate], calls, flops);
            }
}

void report_reset(void) {
    memset(tallies, 0, sizeof tallies); /* a forked child has no other thread */
}
