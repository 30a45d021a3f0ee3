#include "daemon/device/stock.h"

#include <string.h>

static cl_mem take_spare(struct stock *stock, size_t index) {
    cl_mem memory = stock->spares[index].memory;
    memmove(&stock->spares[index], &stock->spares[index + 1],
            (--stock->spare_count - index) * sizeof *stock->spares);
    return memory;
}

static void release_oldest(struct stock *stock) {
    stock->allocated -= stock->spares[0].bytes;
    clReleaseMemObject(take_spare(stock, 0));
}

void stock_release_spares(struct stock *stock) {
    while (stock->spare_count)
        release_oldest(stock);
}

void stock_collect(struct stock *stock, struct worker *worker) {
    struct buffer retired;
    while (worker_retire(worker, &retired)) {
        if (!retired.memory)
            continue;
        if (stock->spare_count == SPARES_MAX)
            release_oldest(stock);
        stock->spares[stock->spare_count++] = (struct spare){retired.memory, retired.bytes};
    }
}

cl_int stock_bind(struct stock *stock, struct worker *worker, struct buffer *buffer) {
    if (!buffer || buffer->memory)
        return CL_SUCCESS;
    stock_collect(stock, worker);
    for (size_t i = stock->spare_count; i-- > 0;) {
        if (stock->spares[i].bytes == buffer->bytes) {
            buffer->memory = take_spare(stock, i);
            return CL_SUCCESS;
        }
    }
    while (stock->spare_count && stock->allocated + buffer->bytes > stock->budget)
        release_oldest(stock);
    cl_int status = CL_SUCCESS;
    buffer->memory =
        clCreateBuffer(stock->context, CL_MEM_READ_WRITE, buffer->bytes, NULL, &status);
    if (status == CL_SUCCESS)
        stock->allocated += buffer->bytes;
    return status;
}
