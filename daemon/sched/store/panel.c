#include "daemon/sched/store/panel.h"

#include "daemon/sched/store/private.h"
#include "daemon/sched/store/transfer.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A key as plain numbers, which compare as bytes. */
struct panel_name {
    uint64_t owner, data, rows, cols, ld, diagonal, form;
};

struct panel {
    struct panel_name name; /* first, so that the search tree can take a name for a panel */
    enum step_kind load;
    enum method method;
    struct buffer *buffer;
    struct transfer upload;
    unsigned users; /* with none, it is idle and may be evicted */
    enum reuse reuse;
    TAILQ_ENTRY(panel) idle_link;
    struct tree_node idle_node;
};

static struct panel_name name_of(const struct panel_key *key) {
    const struct matrix *host = &key->host;
    const uint8_t form[sizeof(uint64_t)] = {
        (uint8_t)key->load, (uint8_t)key->method, (uint8_t)host->element, (uint8_t)host->structure,
        host->transposed,   host->rows_reversed,  host->cols_reversed};
    struct panel_name name = {key->owner, (uintptr_t)host->data,    host->rows, host->cols,
                              host->ld,   (uint64_t)host->diagonal, 0};
    memcpy(&name.form, form, sizeof form);
    return name;
}

static int compare_names(const void *left, const void *right) {
    return memcmp(left, right, sizeof(struct panel_name));
}

static struct panel *find(const struct store *store, const struct panel_key *key) {
    const struct panel_name name = name_of(key);
    struct panel **found = tfind(&name, &store->panels, compare_names);
    return found ? *found : NULL;
}

bool panel_exists(const struct store *store, const struct panel_key *key) {
    return find(store, key) != NULL;
}

static void leave_idle(struct store *store, struct panel *panel) {
    assert(!panel->users && store->idle_bytes >= panel->buffer->bytes);
    TAILQ_REMOVE(&store->idle_panels, panel, idle_link);
    tree_set(&store->idle_by_owner, &panel->idle_node, false);
    store->idle_bytes -= panel->buffer->bytes;
}

struct panel *panel_use(struct store *store, const struct panel_key *key) {
    struct panel *panel = find(store, key);
    if (!panel)
        return NULL;
    if (!panel->users)
        leave_idle(store, panel);
    panel->users++;
    return panel;
}

struct panel *panel_create(struct store *store, const struct profile *device,
                           const struct panel_key *key) {
    struct panel *panel = malloc(sizeof *panel);
    if (!panel)
        return NULL;
    const struct matrix host = key->host;
    const size_t depth = key->load == STEP_LOAD_A ? host.cols : host.rows;
    *panel = (struct panel){
        .name = name_of(key),
        .load = key->load,
        .method = key->method,
        .buffer = buffer_create(store, panel_bytes(device, key->load, host.rows, host.cols),
                                size_round_up(depth, device->padding.depth)),
        .upload = transfer_start(host, store->transfer_max),
        .users = 1,
        .idle_node = {.key = {{key->owner}}, .owner = panel}};
    if (panel->buffer && tsearch(panel, &store->panels, compare_names))
        return panel;
    if (panel->buffer)
        buffer_retire(store, panel->buffer);
    free(panel);
    return NULL;
}

void panel_set_reuse(struct panel *panel, enum reuse reuse) {
    panel->reuse = reuse;
}

static void destroy(struct store *store, struct panel *panel) {
    tdelete(panel, &store->panels, compare_names);
    buffer_retire(store, panel->buffer);
    free(panel);
}

void panel_release(struct store *store, struct panel *panel, bool may_stay) {
    if (!panel || --panel->users)
        return;
    if (panel->reuse == REUSE_NEVER || !may_stay) {
        destroy(store, panel);
        return;
    }
    if (panel->reuse == REUSE_LATE)
        TAILQ_INSERT_HEAD(&store->idle_panels, panel, idle_link);
    else
        TAILQ_INSERT_TAIL(&store->idle_panels, panel, idle_link);
    tree_set(&store->idle_by_owner, &panel->idle_node, true);
    store->idle_bytes += panel->buffer->bytes;
}

bool panel_next_load(struct panel *panel, struct step *step) {
    if (tally_issued(panel->upload.steps))
        return false;
    *step = (struct step){.kind = panel->load,
                          .method = panel->method,
                          .a = panel->load == STEP_LOAD_A ? panel->buffer : NULL,
                          .b = panel->load == STEP_LOAD_B ? panel->buffer : NULL,
                          .rows = panel->upload.host.rows,
                          .cols = panel->upload.host.cols};
    transfer_issue(&panel->upload, step);
    return true;
}

void panel_piece_loaded(struct panel *panel) {
    assert(panel->upload.steps.finished < panel->upload.steps.issued);
    panel->upload.steps.finished++;
}

struct buffer *panel_buffer(const struct panel *panel) {
    return tally_finished(panel->upload.steps) ? panel->buffer : NULL;
}

bool panel_is_shared(const struct panel *panel) {
    return panel->users > 1;
}

static void evict(struct store *store, struct panel *panel) {
    leave_idle(store, panel);
    destroy(store, panel);
}

void panels_drop(struct store *store, uint64_t owner) {
    struct panel *panel = NULL;
    while ((panel = tree_after(&store->idle_by_owner, (struct tree_key){{owner - 1}})) &&
           panel->name.owner == owner)
        evict(store, panel);
}

void panels_drop_all(struct store *store) {
    for (struct panel *panel; (panel = tree_first(&store->idle_by_owner));)
        evict(store, panel);
}

enum room store_room_for_panels(struct store *store, enum lane lane, size_t bytes) {
    const size_t limit = store_lane_limit(store, lane);
    if (store->block_bytes + bytes > limit)
        return ROOM_AFTER_BLOCKS;
    if (store->used - store->idle_bytes + bytes > limit)
        return ROOM_AFTER_STEPS;
    for (struct panel *panel = TAILQ_FIRST(&store->idle_panels), *next; store->used + bytes > limit;
         panel = next) {
        next = TAILQ_NEXT(panel, idle_link);
        evict(store, panel);
    }
    return ROOM_ENOUGH;
}

enum room store_room_for_blocks(struct store *store, enum lane lane, size_t bytes) {
    if (store->block_bytes + bytes > store_block_limit(store, lane))
        return ROOM_AFTER_BLOCKS;
    return store_room_for_panels(store, lane, bytes);
}
