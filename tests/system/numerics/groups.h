/* Each of these starts its own daemons, and returns how many of its tests failed. */
#ifndef DGEMMD_TESTS_GROUPS_H
#define DGEMMD_TESTS_GROUPS_H

#include "tests/system/numerics/rig.h"

/* Tests that hold on every path, and so share each path's daemon. */
struct test_list {
    const struct CMUnitTest *tests;
    size_t count;
};

extern const struct test_list gemm_tests, trsm_tests, routine_tests;

int test_paths(void);
int test_large(void);
int test_devices(void);
int test_control(void);
int test_holds(void);
int test_sequences(void);
int test_verification(void);
int test_faults(void);
int test_oclgrind(void);

#endif
