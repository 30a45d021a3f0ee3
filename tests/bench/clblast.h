/* The peer of the portable kernel: CLBlast as shipped, with its data on the device. */
#ifndef BENCH_CLBLAST_H
#define BENCH_CLBLAST_H

#include "tests/bench/measure.h"

bool clblast_available(void);
/* Takes products whose operands have no padding. */
struct contender clblast_resident(void);

#endif
