/* Where each stub leads. The path of a small call ends in this file. */
#include "client/blas/dispatch.h"
#include "client/blas/loader/imports.h"
#include "client/blas/loader/unload.h"
#include "client/blas/pblas.h"
#include "client/blas/report.h"

static inline void *enter_routine(struct binding *binding, struct frame *frame) {
    const uint64_t threshold = atomic_load_explicit(&dispatch_threshold, memory_order_relaxed);
    const enum width width = atomic_load_explicit(&binding->width, memory_order_relaxed);
    if (threshold == DISPATCH_NOTHING || (width == WIDTH_UNKNOWN && threshold > 0) ||
        (width >= WIDTH_32 && arguments_flops_below(&binding->sizes, width, frame, threshold)) ||
        !dispatch(binding, frame))
        return binding->function;
    frame->words[0].integer = 0; /* what a BLAS that f2c translated returns */
    return NULL;
}

/* dlsym() looks at its return address, so for other names it must be jumped to. */
static void *enter_dlsym(const struct binding *binding, struct frame *frame) {
    const char *symbol = frame->words[1].pointer;
    void *result = NULL;
    imports_note_handle(frame->words[0].pointer);
    if (binding_kind_of(symbol) == BINDING_FREE ||
        !lookup_symbol(frame->words[0].pointer, symbol, frame->return_address, &result))
        return binding->function;
    frame->words[0].pointer = result;
    return NULL;
}

/* Not inlined, so that it costs a small call nothing. */
__attribute__((noinline)) static void *enter_other(struct binding *binding, struct frame *frame) {
    switch (binding->kind) {
    case BINDING_LATE:
        return binding->target ? binding->target : imports_bind_late(binding);
    case BINDING_UNSUPPORTED:
        return report_unsupported(binding->function, binding->unsupported, frame)
                   ? NULL
                   : binding->function;
    case BINDING_PBLAS_DEPTH:
        return pblas_answer(frame) ? NULL : binding->function;
    case BINDING_PBLAS_MEMORY:
        return pblas_allocate(binding->function, frame) ? NULL : binding->function;
    case BINDING_EXIT:
        report_finish();
        return binding->function;
    case BINDING_DLSYM:
        return enter_dlsym(binding, frame);
    default: /* BINDING_DLCLOSE */
        frame->words[0].integer =
            unload_close((int (*)(void *))binding->function, frame->words[0].pointer);
        return NULL;
    }
}

void *stub_entered(size_t index, struct frame *frame) {
    struct binding *binding = &bindings[index];
    return binding->kind == BINDING_ROUTINE ? enter_routine(binding, frame)
                                            : enter_other(binding, frame);
}

void *export_entered(const char *name, struct frame *frame) {
    return imports_bind_export(name, frame->return_address);
}

/* AddressSanitizer refuses to start unless it is the first library, lest another hide its malloc().
 * The drop-in hides nothing of that kind. This is called before the sanitizer is ready. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((visibility("default"), no_sanitize("address"))) const char *
__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
