/* A store is the account of one device's memory under its budget. This file has its blocks.
 *
 * No claim can wait for memory for ever. Blocks always leave a window free that holds the two
 * panels of any step; a step's panels are taken together, and it needs nothing more to run. */
#ifndef DGEMMD_SCHED_STORE_MEMORY_H
#define DGEMMD_SCHED_STORE_MEMORY_H

#include "daemon/sched/model/method.h"
#include "daemon/sched/step.h"

struct store;

struct store_usage {
    size_t used, blocks, residents; /* bytes; each is a part of the one before */
};

/* `number` tells it from the node's other stores. NULL when the host is out of memory. */
struct store *store_create(size_t number, size_t budget, size_t transfer_max);
void store_destroy(struct store *store);
void store_set_budget(struct store *store, size_t budget);
struct store_usage store_usage(const struct store *store);
/* Takes a buffer that nothing uses any longer; false if there is none. */
bool store_take_retired(struct store *store, struct buffer *retired);

/* The size of the buffer for a block, or for a panel that a step of the kind `load` fills. */
size_t block_bytes(const struct profile *device, size_t rows, size_t cols);
size_t panel_bytes(const struct profile *device, enum step_kind load, size_t rows, size_t cols);

/* The most that one step's panels, and that all blocks together, may take. */
size_t store_window(const struct store *store);
size_t store_block_limit(const struct store *store, enum lane lane);

/* There must be room: see panel.h. NULL when the host is out of memory. */
struct buffer *store_take_block(struct store *store, const struct profile *device, size_t rows,
                                size_t cols);
/* Takes NULL too. */
void store_give_block(struct store *store, struct buffer *buffer);

#endif
