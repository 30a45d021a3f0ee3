#include "tests/system/support/array.h"

#include "tests/system/support/testing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN_BYTES = 512 }; /* before and after a matrix */

static const uint64_t double_guard = 0x7ff4deadbeef0001;
static const uint32_t single_guard = 0x7fa0beef;

void array_erase(const struct array *array) {
    void *storage = array->storage;
    if (type_is_single(array->type))
        for (size_t i = 0; i < array->storage_bytes / sizeof single_guard; i++)
            ((uint32_t *)storage)[i] = single_guard;
    else
        for (size_t i = 0; i < array->storage_bytes / sizeof double_guard; i++)
            ((uint64_t *)storage)[i] = double_guard;
}

struct array array_new(struct dgemmc_client *client, char type, enum dgemmc_layout layout,
                       int64_t rows, int64_t cols, struct rng *rng) {
    struct array array = {type, layout, rows, cols, .client = client};
    const bool by_columns = layout == DGEMMC_COL_MAJOR;
    const int64_t length = by_columns ? rows : cols, lines = by_columns ? cols : rows;
    const int64_t offset = MARGIN_BYTES + rng_between(rng, 0, 7) * type_part_bytes(type);
    array.ld = (length ? length : 1) + (rng_one_in(rng, 3) ? 0 : rng_between(rng, 1, 9));
    array.storage_bytes = (size_t)(offset + array.ld * lines * type_bytes(type) + MARGIN_BYTES);
    void *memory = NULL;
    if (client)
        assert_ok(dgemmc_alloc(client, array.storage_bytes, 0, &memory));
    else
        memory = malloc(array.storage_bytes);
    require(memory);
    array.storage = memory;
    array.data = array.storage + offset;
    array_erase(&array);
    return array;
}

struct array array_clone(const struct array *array) {
    struct array clone = *array;
    if (!array->storage)
        return clone;
    clone.client = NULL;
    clone.borrowed = false;
    clone.storage = malloc(array->storage_bytes);
    require(clone.storage);
    memcpy(clone.storage, array->storage, array->storage_bytes);
    clone.data = clone.storage + ((char *)array->data - array->storage);
    return clone;
}

struct array array_as(const struct array *array, char type) {
    struct array view = *array;
    int64_t *length = view.layout == DGEMMC_COL_MAJOR ? &view.rows : &view.cols;
    const int64_t from = type_bytes(array->type), to = type_bytes(type);
    require(view.ld * from % to == 0 && *length * from % to == 0);
    view.ld = view.ld * from / to;
    *length = *length * from / to;
    view.type = type;
    view.borrowed = true;
    return view;
}

void array_free(struct array *array) {
    if (!array->borrowed && array->client)
        assert_ok(dgemmc_free(array->client, array->storage));
    else if (!array->borrowed)
        free(array->storage);
    *array = (struct array){0};
}

void array_set_part(const struct array *array, int64_t row, int64_t col, int part, double value) {
    if (part >= type_parts(array->type))
        return;
    if (type_is_single(array->type))
        ((float *)array_at(array, row, col))[part] = (float)value;
    else
        ((double *)array_at(array, row, col))[part] = value;
}

void array_set(const struct array *array, int64_t row, int64_t col, struct number value) {
    array_set_part(array, row, col, 0, value.re);
    array_set_part(array, row, col, 1, value.im);
}

void array_copy_element(const struct array *to, const struct array *from, int64_t row,
                        int64_t col) {
    memcpy(array_at(to, row, col), array_at(from, row, col), (size_t)type_bytes(to->type));
}

bool array_is_unchanged(const struct array *array, const struct array *clone, const char *name) {
    if (!array->storage || memcmp(array->storage, clone->storage, array->storage_bytes) == 0)
        return true;
    size_t at = 0;
    while (at + 1 < array->storage_bytes && array->storage[at] == clone->storage[at])
        at++;
    const int64_t byte = array->storage + at - (char *)array->data;
    const int64_t size = type_bytes(array->type), pitch = array->ld * size;
    fprintf(stderr,
            "%s must not change at byte %" PRId64 ", which is element %" PRId64
            " of stored line %" PRId64 "\n",
            name, byte, byte % pitch / size, byte / pitch);
    return false;
}
