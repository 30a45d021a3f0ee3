/* Blocks of held outputs that stay on devices between jobs, and their way back to host memory. */
#ifndef DGEMMD_SCHED_STORE_RESIDENT_H
#define DGEMMD_SCHED_STORE_RESIDENT_H

#include "daemon/sched/algorithm/plan.h"
#include "daemon/sched/store/memory.h"

/* What the node's devices have of one held matrix. */
struct held_output;
/* One block of it, in one store. */
struct resident;

/* `owner` is the caller's own, and comes back with write-backs. NULL when out of memory. */
struct held_output *held_create(void *owner);
/* Call once it has no residents and no writer. */
void held_destroy(struct held_output *held);

/* How its residents were made. A job can go on with them only if it makes its blocks the same way.
 */
struct held_layout {
    struct matrix view;
    enum method method;
    struct grid grid;
};

/* NULL if it has no residents. */
const struct held_layout *held_layout(const struct held_output *held);
/* Whether a job that writes it through this view can use the residents that it has. */
bool held_suits(const struct held_output *held, struct matrix view);
/* Whether a device has lost contents that host memory lacks. */
bool held_is_lost(const struct held_output *held);
bool held_is_writing_back(const struct held_output *held);

/* A job with this layout and so many blocks will update it, each block once. `writer` is the
 * caller's own, and comes back with departures. False when out of memory. */
bool held_begin_writing(struct held_output *held, void *writer, struct held_layout layout,
                        size_t blocks);
void held_end_writing(struct held_output *held);

enum flush { FLUSH_AND_STAY, FLUSH_AND_LEAVE, FLUSH_DISCARD };

/* Starts writing back what is newer than host memory. No job may be writing the matrix. Returns
 * whether host memory is up to date, or no longer needs to be. */
bool held_flush(struct held_output *held, enum flush how);

/* NULL if no device has the block. */
struct resident *held_resident(const struct held_output *held, size_t block);
/* The block that the writer should update next among those in this store, or SIZE_MAX. */
size_t held_next_block(const struct held_output *held, const struct store *store);
/* Whether the writer may claim it in this store now. */
bool resident_is_available(const struct resident *resident, const struct store *store);

/* Makes a finished block a resident, which is claimed and takes over the buffer. NULL when out of
 * memory. */
struct resident *resident_adopt(struct held_output *held, size_t block, struct store *store,
                                struct buffer *buffer, struct matrix host);
struct buffer *resident_claim(struct resident *resident);
/* Ends the claim. Without `may_stay`, the resident is written back and leaves. */
void resident_return(struct resident *resident, bool changed, bool may_stay);
bool resident_is_dirty(const struct resident *resident);
/* Its contents can no longer be trusted. */
void resident_mark_lost(struct resident *resident);

/* Sends unclaimed residents away, oldest first, until `bytes` are on their way out. */
void residents_evict(struct store *store, size_t bytes);
/* The device is gone, and its residents with it. None may be claimed. */
void residents_lose(struct store *store);

/* Fills in the next step of a write-back, and gives its resident; NULL if none is due. */
struct resident *residents_next_store(struct store *store, struct step *step);
/* Whether a write-back has begun since the last call. */
bool residents_take_new_write_back(struct store *store);
void *resident_owner(const struct resident *resident);
void resident_piece_stored(struct resident *resident);
/* The steps of write-backs that were in flight are void. */
void residents_restart_stores(struct store *store);

struct departure {
    void *writer; /* or NULL */
    size_t block;
    bool lost; /* the matrix is */
};

/* Reports a resident that has left the store; false if there is none. Take them all after any
 * call that may flush, evict or lose one. */
bool residents_take_departure(struct store *store, struct departure *departure);

#endif
