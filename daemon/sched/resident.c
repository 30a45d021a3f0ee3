#include "daemon/sched/resident.h"

#include "daemon/sched/board.h"
#include "daemon/sched/memory.h"

#include <stdlib.h>

bool resident_adopt(struct claim *claim) {
    const struct sched_job *job = claim->run->job;
    struct sched_hold *hold = job->output;
    struct worker *device = claim->run->worker;
    struct resident *resident = malloc(sizeof *resident);
    if (!resident)
        return false;
    *resident = (struct resident){
        .hold = hold,
        .worker = device,
        .block = claim->block,
        .buffer = claim->sum,
        .store.host = matrix_block(job->task.c, claim->area.rows, claim->area.cols),
        .claimed = true,
    };
    hold->residents[claim->block] = claim->resident = resident;
    hold->resident_count++;
    device->memory.residents += resident->buffer->bytes;
    TAILQ_INSERT_TAIL(&device->residents, resident, link);
    return true;
}

void resident_return(struct resident *resident, bool changed) {
    struct worker *device = resident->worker;
    resident->claimed = false;
    resident->dirty |= changed;
    TAILQ_REMOVE(&device->residents, resident, link);
    TAILQ_INSERT_TAIL(&device->residents, resident, link);
    if (device->mode == DEVICE_SIDE_ONLY || device->mode == DEVICE_DRAINED)
        resident_flush(resident, true);
}

void resident_flush(struct resident *resident, bool leave) {
    resident->leaving |= leave;
    if (resident->dirty && !resident->storing) {
        resident->storing = true;
        resident->store = transfer_start(resident->worker, resident->store.host);
        TAILQ_INSERT_TAIL(&resident->worker->storing, resident, store_link);
        worker_wake(resident->worker);
    } else if (!resident->dirty && resident->leaving) {
        resident_destroy(resident);
    }
}

void resident_destroy(struct resident *resident) {
    struct worker *device = resident->worker;
    struct sched_hold *hold = resident->hold;
    struct sched_job *writer = hold->writer;
    if (writer && writer->board.blocks[resident->block].state == BLOCK_RESIDENT)
        board_set(&writer->board, &writer->plan, resident->block, BLOCK_FREE);
    hold->residents[resident->block] = NULL;
    hold->resident_count--;
    if (resident->storing)
        TAILQ_REMOVE(&device->storing, resident, store_link);
    TAILQ_REMOVE(&device->residents, resident, link);
    device->memory.residents -= resident->buffer->bytes;
    memory_give_block(device, resident->buffer);
    free(resident);
    sched_stir_hold(hold);
    sched_wake_all(device->sched);
}

void residents_evict(struct worker *device, size_t bytes) {
    size_t going = 0;
    const struct resident *storing = NULL;
    TAILQ_FOREACH (storing, &device->storing, store_link)
        going += storing->leaving ? storing->buffer->bytes : 0;
    for (struct resident *resident = TAILQ_FIRST(&device->residents), *next;
         resident && going < bytes; resident = next) {
        next = TAILQ_NEXT(resident, link);
        if (resident->claimed || resident->leaving)
            continue;
        going += resident->buffer->bytes;
        resident_flush(resident, true);
    }
}

bool residents_next_store(struct worker *device, struct op *op) {
    struct resident *resident = NULL;
    TAILQ_FOREACH (resident, &device->storing, store_link) {
        if (tally_issued(resident->store.steps))
            continue;
        op->step = (struct step){.kind = STEP_STORE, .c = resident->buffer};
        transfer_issue(&resident->store, &op->step);
        op->cost.down = (double)matrix_bytes(op->step.host);
        op->resident = resident;
        return true;
    }
    return false;
}

void resident_stored(struct resident *resident) {
    resident->store.steps.finished++;
    if (!tally_finished(resident->store.steps))
        return;
    TAILQ_REMOVE(&resident->worker->storing, resident, store_link);
    resident->storing = resident->dirty = false;
    sched_stir_hold(resident->hold);
    if (resident->leaving)
        resident_destroy(resident);
}
