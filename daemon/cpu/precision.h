/* The limits of an element's real numbers. */
#ifndef DGEMMD_PRECISION_H
#define DGEMMD_PRECISION_H

#include "proto/element.h"

#include <float.h>

struct precision {
    double epsilon, min, max; /* `min` is the smallest normal number */
};

static inline struct precision precision_of(enum element element) {
    return element_is_single(element) ? (struct precision){FLT_EPSILON, FLT_MIN, FLT_MAX}
                                      : (struct precision){DBL_EPSILON, DBL_MIN, DBL_MAX};
}

#endif
