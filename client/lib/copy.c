#include "client/lib/copy.h"

#include "proto/sum.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    CHUNK_ELEMENTS = 32 << 10, /* about 50 us, so that the threads finish together */
    LINE_BYTES = 64,
    LINE_ELEMENTS = LINE_BYTES / sizeof(double),
    STREAM_ELEMENTS_MIN = 128, /* in shorter runs the partial lines at the ends cost too much */
};

/* An ordinary store first reads its line from memory: half as much traffic again. memcpy() avoids
 * that only for runs far longer than a column. */
#ifdef __SSE2__
static void stream_run(double *to, const double *from, size_t count) {
    size_t at = -(uintptr_t)to % LINE_BYTES / sizeof(double);
    memcpy(to, from, at * sizeof(double));
    for (; at + LINE_ELEMENTS <= count; at += LINE_ELEMENTS) {
        __m128d first = _mm_loadu_pd(from + at), second = _mm_loadu_pd(from + at + 2);
        __m128d third = _mm_loadu_pd(from + at + 4), fourth = _mm_loadu_pd(from + at + 6);
        _mm_stream_pd(to + at, first);
        _mm_stream_pd(to + at + 2, second);
        _mm_stream_pd(to + at + 4, third);
        _mm_stream_pd(to + at + 6, fourth);
    }
    memcpy(to + at, from + at, (count - at) * sizeof(double));
}

static void stream_finish(void) {
    _mm_sfence();
}

/* A program built with -ffast-math flushes subnormals, and one may trap on overflow. The daemon
 * does neither, and so the last addition of its result must not. */
static unsigned arithmetic_make_plain(void) {
    unsigned saved = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return saved;
}

static void arithmetic_restore(unsigned saved) {
    _mm_setcsr(saved);
}
#else
static void stream_run(double *to, const double *from, size_t count) {
    memcpy(to, from, count * sizeof(double));
}

static void stream_finish(void) {
}

static unsigned arithmetic_make_plain(void) {
    return 0;
}

static void arithmetic_restore(unsigned saved) {
    (void)saved;
}
#endif

void batch_add(struct batch *batch, struct view to, struct view from, enum part part) {
    if (to.transposed && part != PART_ALL)
        part = part == PART_LOWER ? PART_UPPER : PART_LOWER;
    batch->copies[batch->count++] = (struct copy){view_stored(to), view_stored(from), part, 0};
}

void batch_add_sum(struct batch *batch, struct view to, struct view from, double kept) {
    batch_add(batch, to, from, PART_ALL);
    batch->copies[batch->count - 1].kept = kept;
}

/* A chunk is a stretch of the rectangle's elements, counted down its columns. */
static size_t chunk_count(const struct copy *copy) {
    return (size_t)count_parts(copy->to.rows * copy->to.cols, CHUNK_ELEMENTS);
}

static void copy_rows(const struct copy *copy, int64_t col, int64_t first, int64_t end,
                      bool bypass_cache) {
    if (copy->part == PART_LOWER)
        first = count_max(first, col);
    if (copy->part == PART_UPPER)
        end = count_min(end, col + 1);
    if (first >= end)
        return;
    double *to = copy->to.data + col * copy->to.ld + first;
    const double *from = copy->from.data + col * copy->from.ld + first;
    if (copy->kept != 0)
        sum_run(to, from, copy->kept, (size_t)(end - first));
    else if (bypass_cache && end - first >= STREAM_ELEMENTS_MIN)
        stream_run(to, from, (size_t)(end - first));
    else
        memcpy(to, from, (size_t)(end - first) * sizeof(double));
}

static void copy_chunk(void *context, size_t index) {
    const struct batch *batch = context;
    const struct copy *copy = batch->copies;
    for (; index >= chunk_count(copy); copy++)
        index -= chunk_count(copy);

    int64_t rows = copy->to.rows, start = (int64_t)index * CHUNK_ELEMENTS;
    int64_t end = count_min(start + CHUNK_ELEMENTS, rows * copy->to.cols);
    unsigned arithmetic = arithmetic_make_plain();
    for (int64_t col = start / rows; col * rows < end; col++)
        copy_rows(copy, col, count_max(start - col * rows, 0), count_min(end - col * rows, rows),
                  batch->bypass_cache);
    arithmetic_restore(arithmetic);
    stream_finish();
}

void batch_run(struct batch *batch, struct crew *crew) {
    size_t chunks = 0;
    for (size_t i = 0; i < batch->count; i++)
        chunks += chunk_count(&batch->copies[i]);
    crew_run(crew, copy_chunk, batch, chunks);
    batch->count = 0;
}
