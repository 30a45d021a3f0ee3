/* A device's memory under its budget: blocks, and the cache of packed panels.
 *
 * No claim can wait for memory for ever. Blocks always leave a window free that holds the two
 * panels of any step; a step's panels are taken together, and it needs nothing more to run. */
#ifndef DGEMMD_MEMORY_H
#define DGEMMD_MEMORY_H

#include "daemon/sched/state.h"

enum room {
    ROOM_ENOUGH,
    ROOM_AFTER_STEPS,  /* once steps that are already prepared have run */
    ROOM_AFTER_BLOCKS, /* only once blocks have left */
};

size_t memory_block_bytes(const struct worker *device, size_t rows, size_t cols);
size_t memory_panel_bytes(const struct worker *device, enum step_kind load, size_t rows,
                          size_t cols);

/* The most that one step's panels, and that all blocks together, may take. */
size_t memory_window(const struct worker *device);
size_t memory_block_limit(const struct worker *device, enum lane lane);

/* Each evicts idle panels if that makes room. */
enum room memory_room_for_blocks(struct worker *device, enum lane lane, size_t bytes);
enum room memory_room_for_panels(struct worker *device, enum lane lane, size_t bytes);

/* A block's buffer. NULL when the host is out of memory. */
struct buffer *memory_take_block(struct worker *device, size_t rows, size_t cols);

void memory_give_block(struct worker *device, struct buffer *buffer);

struct panel *panel_find(const struct worker *device, const struct panel_key *key);
/* A new panel, with one user and nothing loaded. NULL when the host is out of memory. */
struct panel *panel_create(struct worker *device, const struct panel_key *key);
void panel_use(struct worker *device, struct panel *panel);
void panel_release(struct worker *device, struct panel *panel);

#define EVERY_OWNER 0
/* Evicts an owner's idle panels. */
void panels_drop(struct worker *device, uint64_t owner);

struct transfer transfer_start(const struct worker *device, struct matrix host);
/* Fills in the host view and position of the transfer's next piece. */
void transfer_issue(struct transfer *transfer, struct step *step);

#endif
