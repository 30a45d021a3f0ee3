#include "client/blas/pblas.h"

#include "client/blas/report.h"
#include "client/blas/say.h"
#include "client/blas/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc maps a block this large afresh every time, so each of its pages costs a fault. */
enum { FRESH_BYTES_MIN = 32 << 20 };

static pthread_once_t once = PTHREAD_ONCE_INIT;
static unsigned block;

static void start(void) {
    block = settings_read_pblas_block();
}

bool pblas_answer(struct frame *frame) {
    pthread_once(&once, start);
    if (block > 0)
        frame->words[0].integer = block;
    else if (report_is_on())
        report_pblas_own_block();
    return block > 0;
}

bool pblas_allocate(void *allocator, struct frame *frame) {
    pthread_once(&once, start);
    /* The length has 32 or 64 bits. Its lower half is never more than what is allocated. */
    const int32_t bytes = (int32_t)frame->words[0].integer;
    if (block == 0 || bytes < FRESH_BYTES_MIN)
        return false;
    char *panel = ((char *(*)(int64_t))allocator)(frame->words[0].integer);
    const size_t head = (uintptr_t)panel % (size_t)getpagesize();
    if (panel)
        madvise(panel - head, head + (size_t)bytes, MADV_HUGEPAGE);
    frame->words[0].pointer = panel;
    return true;
}

static bool is_pilaenv(const char *name) {
    return strcmp(name, PBLAS_DEPTH_SYMBOL) == 0;
}

static void note_import(const struct import *import, void *imported) {
    (void)import;
    *(bool *)imported = true;
}

void pblas_examine(const struct link_map *object) {
    if (!object_function(object, PBLAS_DEPTH_SYMBOL, NULL) ||
        !object_function(object, "pdgemm_", NULL))
        return;
    bool imported = false;
    object_imports(object, is_pilaenv, note_import, &imported);
    const char *value = getenv("DGEMMD_PBLAS_BLOCK");
    if (!imported && value && *value)
        say("DGEMMD_PBLAS_BLOCK has no effect on %s, which binds " PBLAS_DEPTH_SYMBOL
            " privately; use a shared ScaLAPACK that was linked without -Bsymbolic-functions",
            *object->l_name ? object->l_name : "this program");
}
