#!/bin/sh
# Two ranks on this node, even as root and on a busy machine, with no network.
OPENBLAS_NUM_THREADS=1 exec mpirun --allow-run-as-root --oversubscribe --bind-to none \
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
    --mca mpi_yield_when_idle 1 -np 2 "$@"
