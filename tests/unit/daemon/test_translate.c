#include "daemon/server/translate.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"

enum { ELEMENTS = 256 };

static struct call random_call(struct rng *rng, bool equal_lds) {
    struct call call = {
        .routine = rng_between(rng, ROUTINE_GEMM, ROUTINE_TRSM),
        .layout = rng_between(rng, CALL_ROW_MAJOR, CALL_COL_MAJOR),
        .transa = rng_between(rng, CALL_NO_TRANS, CALL_TRANS),
        .transb = rng_between(rng, CALL_NO_TRANS, CALL_TRANS),
        .side = rng_between(rng, CALL_LEFT, CALL_RIGHT),
        .uplo = rng_between(rng, CALL_UPPER, CALL_LOWER),
        .diag = rng_between(rng, CALL_NON_UNIT, CALL_UNIT),
        .m = rng_between(rng, 1, 4),
        .n = rng_between(rng, 1, 4),
        .k = rng_between(rng, 1, 4),
        .alpha = 1,
    };
    const int64_t ld = rng_between(rng, 4, 8);
    for (enum operand_name name = OPERAND_A; name < OPERAND_COUNT; name++)
        call.operands[name] = (struct operand){.offset = 8 * (uint64_t)rng_between(rng, 0, 40),
                                               .ld = equal_lds ? ld : rng_between(rng, 4, 8)};
    return call;
}

/* (i, j) is in the rectangle beneath the input. */
static bool is_read(const struct call *call, int64_t i, int64_t j) {
    if (call->routine == ROUTINE_GEMM)
        return true;
    const bool above = call->layout == CALL_COL_MAJOR ? i < j : j < i;
    return i == j ? call->diag == CALL_NON_UNIT : above == (call->uplo == CALL_UPPER);
}

static bool shares_an_element(const struct call *call) {
    bool read[ELEMENTS] = {0}, shared = false;
    for (enum operand_name name = OPERAND_A; name <= call_output(call); name++) {
        const struct shape shape = call_shape(call, name);
        bool *first = read + call->operands[name].offset / 8;
        for (int64_t e = 0; e < shape.rows * shape.cols; e++) {
            const int64_t i = e % shape.rows, j = e / shape.rows;
            if (name == call_output(call))
                shared |= first[i + j * shape.ld];
            else
                first[i + j * shape.ld] |= is_read(call, i, j);
        }
    }
    return shared;
}

static void overlap_is_exact_for_equal_leading_dimensions(void **state) {
    (void)state;
    struct rng rng = rng_seeded(1);
    struct cause cause;
    for (int i = 0; i < 100000; i++) {
        const struct call call = random_call(&rng, true);
        assert_int_equal(!!translate_check_overlap(&call, &cause), shares_an_element(&call));
    }
}

static void a_legal_call_is_never_refused(void **state) {
    (void)state;
    struct rng rng = rng_seeded(2);
    struct cause cause;
    int refused = 0;
    for (int i = 0; i < 100000; i++) {
        const struct call call = random_call(&rng, false);
        if (translate_check_overlap(&call, &cause)) {
            assert_true(shares_an_element(&call));
            refused++;
        }
    }
    assert_true(refused > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_is_exact_for_equal_leading_dimensions),
        cmocka_unit_test(a_legal_call_is_never_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
