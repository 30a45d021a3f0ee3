#include "client/blas/batch.h"

#include "proto/overlap.h"

void batch_seek(struct batch *batch, int64_t index) {
    struct group *group = &batch->group;
    while (group->index != index) {
        const bool rewind = group->index > index;
        group->first = rewind ? 0 : group->first + group->members;
        group->index = rewind ? 0 : group->index + 1;
        arguments_read(&batch->first, group, batch->name, batch->width, batch->frame);
    }
}

struct call batch_member(const struct batch *batch, int64_t member) {
    struct call call = batch->first;
    arguments_select(&call, &batch->group, batch->name, member);
    return call;
}

bool batch_group_is_empty(const struct batch *batch) {
    return batch->group.members == 0 || !call_uses(&batch->first, OPERAND_C);
}

static bool group_is_valid(const struct batch *batch) {
    struct cause cause;
    if (batch->group.members < 0 || call_check(&batch->first, &cause))
        return false;
    if (batch->name.batching != BATCH_STRIDED)
        return true;
    /* Inputs may be shared, but each output starts after the last column of the one before. */
    const struct matrix c = matrix_stored(call_operand(&batch->first, OPERAND_C));
    const int64_t *strides = batch->group.strides;
    return strides[OPERAND_A] >= 0 && strides[OPERAND_B] >= 0 &&
           strides[OPERAND_C] / (int64_t)c.ld >= (int64_t)c.cols;
}

/* Whether a member of the group in hand has a matrix that overlaps `other`. */
static bool group_touches(const struct batch *batch, enum operand_name name, struct matrix other) {
    struct matrix matrix = call_operand(&batch->first, name);
    if (matrix_is_empty(matrix) || matrix_is_empty(other))
        return false;
    for (int64_t i = 0; i < batch->group.members; i++) {
        matrix.data = batch_member(batch, i).operands[name].data;
        if (rectangles_overlap(matrix, other))
            return true;
    }
    return false;
}

/* Members ought to be independent, but some libraries run them in order, and forgive the rest. */
static bool may_lead(struct batch *batch, int64_t index) {
    batch_seek(batch, index);
    const struct call leader = batch->first;
    for (int64_t i = 0; i < index; i++) {
        batch_seek(batch, i);
        for (enum operand_name name = OPERAND_A; name < OPERAND_COUNT; name++)
            if (group_touches(batch, name, call_operand(&leader, OPERAND_C)) ||
                (name != OPERAND_C && group_touches(batch, OPERAND_C, call_operand(&leader, name))))
                return false;
    }
    return true;
}

struct survey batch_survey(struct batch *batch) {
    struct survey survey = {.fate = batch->group.count < 0 ? FATE_INVALID : FATE_EMPTY};
    double largest = -1;
    for (int64_t i = 0; i < batch->group.count; i++) {
        batch_seek(batch, i);
        if (!group_is_valid(batch))
            return (struct survey){.fate = FATE_INVALID};
        if (batch_group_is_empty(batch))
            continue;
        const double flops = call_flops(&batch->first);
        survey.flops += flops * (double)batch->group.members;
        if (flops > largest) {
            largest = flops;
            survey.leader = i;
            survey.fate = FATE_SERVED;
        }
    }
    if (survey.fate == FATE_SERVED && !may_lead(batch, survey.leader))
        survey.fate = FATE_OVERLAP;
    return survey;
}
