/* PBLAS cuts the sums of its products into panels, whose depth it asks of the function PILAENV.
 * That answers 32, which is far too thin for a GPU. Ranks that get different answers send each
 * other panels of different sizes, so the answer depends on DGEMMD_PBLAS_BLOCK and on nothing else.
 */
#ifndef DGEMMBLAS_PBLAS_H
#define DGEMMBLAS_PBLAS_H

#include "client/blas/loader/object.h"
#include "client/blas/stubs.h"

#define PBLAS_DEPTH_SYMBOL "pilaenv_"
#define PBLAS_MEMORY_SYMBOL "PB_Cmalloc"

/* Answers a call of PILAENV. False leaves it to the program's own function. */
bool pblas_answer(struct frame *frame);
/* Calls PBLAS's allocator for a deep panel, and asks for huge pages. False leaves the call as it
 * is. */
bool pblas_allocate(void *allocator, struct frame *frame);
/* Warns if a depth is asked for, and the new object is a ScaLAPACK that will not take it. */
void pblas_examine(const struct link_map *object);

#endif
