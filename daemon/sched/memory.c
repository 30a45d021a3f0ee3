#include "daemon/sched/memory.h"

#include <search.h>
#include <stdlib.h>

enum { SIDE_RESERVE_MAX = 256 << 20 };

/* Eight sizes to an octave, so that a device can reuse its buffers from one job to the next. */
static size_t size_class(size_t bytes) {
    size_t unit = 256;
    while (unit * 16 < bytes)
        unit *= 2;
    return size_round_up(bytes, unit);
}

size_t memory_block_bytes(const struct worker *device, size_t rows, size_t cols) {
    const struct padding padding = device->spec.padding;
    return size_class(size_round_up(rows, padding.rows) * size_round_up(cols, padding.cols) *
                      sizeof(double));
}

static size_t panel_depth(const struct worker *device, enum step_kind load, size_t rows,
                          size_t cols) {
    return size_round_up(load == STEP_LOAD_A ? cols : rows, device->spec.padding.depth);
}

size_t memory_panel_bytes(const struct worker *device, enum step_kind load, size_t rows,
                          size_t cols) {
    const struct padding padding = device->spec.padding;
    const size_t length =
        load == STEP_LOAD_A ? size_round_up(rows, padding.rows) : size_round_up(cols, padding.cols);
    return size_class(length * panel_depth(device, load, rows, cols) * sizeof(double));
}

static size_t lane_limit(const struct worker *device, enum lane lane) {
    const size_t budget = device->spec.budget;
    return lane == LANE_SIDE ? budget : budget - size_min(budget / 8, SIDE_RESERVE_MAX);
}

size_t memory_window(const struct worker *device) {
    return device->spec.budget / 4;
}

size_t memory_block_limit(const struct worker *device, enum lane lane) {
    return lane_limit(device, lane) - memory_window(device);
}

static struct buffer *buffer_create(struct worker *device, size_t bytes, size_t ld) {
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    *buffer = (struct buffer){.bytes = bytes, .ld = ld};
    device->memory.used += bytes;
    return buffer;
}

static void buffer_retire(struct worker *device, struct buffer *buffer) {
    device->memory.used -= buffer->bytes;
    buffer->next_retired = device->memory.retired;
    device->memory.retired = buffer;
}

struct buffer *memory_take_block(struct worker *device, size_t rows, size_t cols) {
    struct buffer *buffer = buffer_create(device, memory_block_bytes(device, rows, cols),
                                          size_round_up(rows, device->spec.padding.rows));
    if (buffer)
        device->memory.blocks += buffer->bytes;
    return buffer;
}

void memory_give_block(struct worker *device, struct buffer *buffer) {
    if (!buffer)
        return;
    device->memory.blocks -= buffer->bytes;
    buffer_retire(device, buffer);
}

static int compare_panels(const void *left, const void *right) {
    enum { FIELDS = 6 };
    uint64_t fields[2][FIELDS];
    for (int i = 0; i < 2; i++) {
        const struct panel_key *key = i ? right : left;
        const struct matrix *host = &key->host;
        fields[i][0] = key->owner;
        fields[i][1] = (uintptr_t)host->data;
        fields[i][2] = host->rows;
        fields[i][3] = host->cols;
        fields[i][4] = host->ld;
        fields[i][5] =
            8U * key->load + 4U * host->transposed + 2U * host->rows_reversed + host->cols_reversed;
    }
    for (int f = 0; f < FIELDS; f++)
        if (fields[0][f] != fields[1][f])
            return fields[0][f] < fields[1][f] ? -1 : 1;
    return 0;
}

struct panel *panel_find(const struct worker *device, const struct panel_key *key) {
    struct panel **found = tfind(key, &device->memory.panels, compare_panels);
    return found ? *found : NULL;
}

struct panel *panel_create(struct worker *device, const struct panel_key *key) {
    struct panel *panel = malloc(sizeof *panel);
    if (!panel)
        return NULL;
    const struct matrix host = key->host;
    *panel = (struct panel){
        .key = *key, .load = transfer_start(device, host), .users = 1, .reuse = REUSE_SOON};
    panel->buffer =
        buffer_create(device, memory_panel_bytes(device, key->load, host.rows, host.cols),
                      panel_depth(device, key->load, host.rows, host.cols));
    if (panel->buffer && tsearch(panel, &device->memory.panels, compare_panels))
        return panel;
    if (panel->buffer)
        buffer_retire(device, panel->buffer);
    free(panel);
    return NULL;
}

static void panel_destroy(struct worker *device, struct panel *panel) {
    tdelete(panel, &device->memory.panels, compare_panels);
    buffer_retire(device, panel->buffer);
    free(panel);
}

void panel_use(struct worker *device, struct panel *panel) {
    if (panel->users++)
        return;
    TAILQ_REMOVE(&device->memory.idle_panels, panel, link);
    device->memory.idle -= panel->buffer->bytes;
}

void panel_release(struct worker *device, struct panel *panel) {
    if (!panel || --panel->users)
        return;
    if (panel->reuse == REUSE_NEVER || device->mode == DEVICE_DRAINED) {
        panel_destroy(device, panel);
        return;
    }
    if (panel->reuse == REUSE_LATE)
        TAILQ_INSERT_HEAD(&device->memory.idle_panels, panel, link);
    else
        TAILQ_INSERT_TAIL(&device->memory.idle_panels, panel, link);
    device->memory.idle += panel->buffer->bytes;
}

static void panel_evict(struct worker *device, struct panel *panel) {
    panel_use(device, panel);
    panel_destroy(device, panel);
}

void panels_drop(struct worker *device, uint64_t owner) {
    for (struct panel *panel = TAILQ_FIRST(&device->memory.idle_panels), *next; panel;
         panel = next) {
        next = TAILQ_NEXT(panel, link);
        if (owner == EVERY_OWNER || panel->key.owner == owner)
            panel_evict(device, panel);
    }
}

enum room memory_room_for_panels(struct worker *device, enum lane lane, size_t bytes) {
    const struct memory *memory = &device->memory;
    const size_t limit = lane_limit(device, lane);
    if (memory->blocks + bytes > limit)
        return ROOM_AFTER_BLOCKS;
    if (memory->used - memory->idle + bytes > limit)
        return ROOM_AFTER_STEPS;
    for (struct panel *panel = TAILQ_FIRST(&memory->idle_panels), *next;
         memory->used + bytes > limit; panel = next) {
        next = TAILQ_NEXT(panel, link);
        panel_evict(device, panel);
    }
    return ROOM_ENOUGH;
}

enum room memory_room_for_blocks(struct worker *device, enum lane lane, size_t bytes) {
    if (device->memory.blocks + bytes > memory_block_limit(device, lane))
        return ROOM_AFTER_BLOCKS;
    return memory_room_for_panels(device, lane, bytes);
}

struct transfer transfer_start(const struct worker *device, struct matrix host) {
    const struct pieces pieces = pieces_for_transfer(host, device->spec.transfer_max);
    return (struct transfer){.host = host, .pieces = pieces, .steps.total = pieces_count(pieces)};
}

void transfer_issue(struct transfer *transfer, struct step *step) {
    const struct area piece = pieces_at(transfer->pieces, transfer->steps.issued++);
    step->host = matrix_block(transfer->host, piece.rows, piece.cols);
    step->row = piece.rows.first;
    step->col = piece.cols.first;
}
