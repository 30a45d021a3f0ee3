#include "daemon/sched/matrix.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"

enum { ELEMENTS = 200 };

static struct matrix random_view(struct rng *rng, double *array, size_t ld) {
    return (struct matrix){.data = array + rng_between(rng, 0, 60),
                           .rows = (size_t)rng_between(rng, 1, (int64_t)ld),
                           .cols = (size_t)rng_between(rng, 1, 8),
                           .ld = ld};
}

static bool share_an_element(struct matrix a, struct matrix b) {
    for (size_t i = 0; i < a.rows * a.cols; i++)
        for (size_t j = 0; j < b.rows * b.cols; j++)
            if (a.data + i % a.rows + i / a.rows * a.ld == b.data + j % b.rows + j / b.rows * b.ld)
                return true;
    return false;
}

static void overlap_is_exact_for_one_leading_dimension_and_never_missed(void **state) {
    (void)state;
    double array[ELEMENTS];
    struct rng rng = rng_seeded(1);
    for (int turn = 0; turn < 50000; turn++) {
        const struct matrix a = random_view(&rng, array, 9);
        const struct matrix b = random_view(&rng, array, turn % 2 ? 9 : 7);
        const bool shared = share_an_element(a, b), said = matrix_overlap(matrix_transpose(a), b);
        assert_true(a.ld == b.ld ? said == shared : said || !shared);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_is_exact_for_one_leading_dimension_and_never_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
