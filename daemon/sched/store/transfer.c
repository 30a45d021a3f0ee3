#include "daemon/sched/store/transfer.h"

struct transfer transfer_start(struct matrix host, size_t bytes) {
    const struct matrix stored = matrix_stored(host);
    const size_t elements = bytes / element_bytes(host.element);
    const size_t run = size_min(stored.rows, elements);
    const size_t runs = size_parts(stored.cols, size_parts(stored.cols, elements / run));
    const struct pieces pieces = host.transposed ? (struct pieces){host.rows, host.cols, runs, run}
                                                 : (struct pieces){host.rows, host.cols, run, runs};
    return (struct transfer){.host = host, .pieces = pieces, .steps.total = pieces_count(pieces)};
}

void transfer_issue(struct transfer *transfer, struct step *step) {
    const struct area piece = pieces_at(transfer->pieces, transfer->steps.issued++);
    step->host = matrix_block(transfer->host, piece.rows, piece.cols);
    step->row = piece.rows.first;
    step->col = piece.cols.first;
}
