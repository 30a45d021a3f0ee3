#include "client/lib/copy.h"

#include "proto/sum.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    CHUNK_BYTES = 256 << 10, /* about 50 us, so that the threads finish together */
    LINE_BYTES = 64,
    STREAM_BYTES_MIN = 1024, /* in shorter runs the partial lines at the ends cost too much */
};

/* An ordinary store first reads its line from memory: half as much traffic again. memcpy() avoids
 * that only for runs far longer than a column. */
#ifdef __SSE2__
static void stream_run(char *to, const char *from, size_t bytes) {
    size_t at = -(uintptr_t)to % LINE_BYTES;
    memcpy(to, from, at);
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) {
        const __m128i *source = (const void *)(from + at);
        __m128i *line = (void *)(to + at);
        __m128i first = _mm_loadu_si128(source), second = _mm_loadu_si128(source + 1);
        __m128i third = _mm_loadu_si128(source + 2), fourth = _mm_loadu_si128(source + 3);
        _mm_stream_si128(line, first);
        _mm_stream_si128(line + 1, second);
        _mm_stream_si128(line + 2, third);
        _mm_stream_si128(line + 3, fourth);
    }
    memcpy(to + at, from + at, bytes - at);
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
static void stream_run(char *to, const char *from, size_t bytes) {
    memcpy(to, from, bytes);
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

void batch_add(struct batch *batch, struct matrix to, struct matrix from, scalar kept) {
    batch->copies[batch->count++] = (struct copy){matrix_stored(to), matrix_stored(from), kept};
}

/* A chunk is a stretch of the rectangle's elements, counted down its columns. */
static size_t chunk_count(const struct copy *copy) {
    return size_parts(matrix_bytes(copy->to), CHUNK_BYTES);
}

/* The old diagonal's imaginary part may be anything, even NaN. A real factor has kept it apart. */
static void make_diagonal_real(struct matrix m, size_t col, size_t first, size_t end) {
    const ptrdiff_t row = (ptrdiff_t)col + m.diagonal;
    const size_t part = element_part_bytes(m.element);
    if (row >= (ptrdiff_t)first && row < (ptrdiff_t)end)
        memset((char *)matrix_at(m, (size_t)row, col) + part, 0, part);
}

static void copy_rows(const struct copy *copy, size_t col, size_t first, size_t end,
                      bool bypass_cache) {
    if (copy->to.structure != STRUCTURE_GENERAL) {
        const struct range used = matrix_used_rows(copy->to, col);
        first = size_max(first, used.first);
        end = size_min(end, range_end(used));
    }
    if (first >= end)
        return;
    const size_t element = element_bytes(copy->to.element), bytes = (end - first) * element;
    void *to = (char *)copy->to.data + (col * copy->to.ld + first) * element;
    const void *from = (char *)copy->from.data + (col * copy->from.ld + first) * element;
    if (copy->kept != 0)
        sum_run(copy->to.element, to, from, copy->kept, end - first);
    else if (bypass_cache && bytes >= STREAM_BYTES_MIN)
        stream_run(to, from, bytes);
    else
        memcpy(to, from, bytes);
    if (copy->kept != 0 && copy->to.hermitian)
        make_diagonal_real(copy->to, col, first, end);
}

static void copy_chunk(void *context, size_t index) {
    const struct batch *batch = context;
    const struct copy *copy = batch->copies;
    for (; index >= chunk_count(copy); copy++)
        index -= chunk_count(copy);

    const size_t rows = copy->to.rows;
    const struct range chunk =
        range_part(rows * copy->to.cols, CHUNK_BYTES / element_bytes(copy->to.element), index);
    const size_t start = chunk.first, end = range_end(chunk);
    unsigned arithmetic = arithmetic_make_plain();
    for (size_t col = start / rows; col * rows < end; col++)
        copy_rows(copy, col, start - size_min(start, col * rows), size_min(end - col * rows, rows),
                  batch->bypass_cache);
    arithmetic_restore(arithmetic);
    stream_finish();
}

void batch_run(struct batch *batch, struct team *team) {
    size_t chunks = 0;
    for (size_t i = 0; i < batch->count; i++)
        chunks += chunk_count(&batch->copies[i]);
    team_run(team, copy_chunk, batch, chunks);
    batch->count = 0;
}
