#include "client/lib/cut.h"
#include "tests/unit/client/unit.h"

static const size_t ALLOWANCE = (size_t)3584 << 20;
static const struct staged ALL = {true, true, true};

static struct task task_of(bool solve, size_t m, size_t n, size_t k) {
    const struct matrix c = {.rows = m, .cols = n};
    if (solve)
        return task_solve(1, (struct matrix){.rows = m, .cols = m, .structure = STRUCTURE_LOWER},
                          c);
    return task_product(1, (struct matrix){.rows = m, .cols = k},
                        (struct matrix){.rows = k, .cols = n}, 1, c);
}

static void check_cut(struct task p, struct staged staged, size_t bytes) {
    staged.a &= p.a.cols > 0;
    staged.b &= p.b.rows > 0;
    struct cut cut = cut_choose(&p, staged, bytes);
    assert_int_equal(cut.panels, size_parts(p.c.cols, cut.width));
    assert_int_equal(cut.slabs, p.a.cols ? size_parts(p.a.cols, cut.depth) : 1);
    assert_in_range(cut.in_flight, 1, STEPS_IN_FLIGHT_MAX);
    assert_int_equal(cut.a.slot_elements, staged.a * p.a.rows * cut.depth);
    assert_int_equal(cut.b.slot_elements, staged.b * cut.depth * cut.width);
    assert_int_equal(cut.c.slot_elements, staged.c * p.c.rows * cut.width);
    assert_true(cut.b.slots >= cut.in_flight && cut.c.slots >= 1);
    assert_int_equal(cut.a.slots, cut.slabs > 1 ? cut.in_flight : 1);

    size_t few_columns = 12 * (p.c.rows + 1) * sizeof(double);
    assert_in_range(cut_bytes(&cut), 0, bytes > few_columns ? bytes : few_columns);
}

static void every_cut_covers_the_call_within_its_memory(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 2, 31, 129, 1000, 10007, 32768, 3000000};
    static const size_t bounds[] = {0, 10000, 1 << 20, 50 << 20, (size_t)3584 << 20};
    for (unsigned shape = 0; shape < 8 * 8 * 10; shape++) {
        unsigned depth = shape / 64; /* then k = 0, and then a solve */
        struct task p = task_of(depth == 9, sizes[shape % 8], sizes[shape / 8 % 8],
                                depth < 8 ? sizes[depth] : 0);
        for (unsigned which = 1; which < 8; which++)
            for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++)
                check_cut(p, (struct staged){which & 1, which & 2, which & 4}, bounds[i]);
    }
}

static void a_small_call_is_one_step(void **state) {
    (void)state;
    struct task p = task_of(false, 500, 500, 500);
    struct cut cut = cut_choose(&p, ALL, ALLOWANCE);
    assert_int_equal(cut.panels * cut.slabs, 1);
}

static void large_calls_copy_each_element_once_and_mostly_unexposed(void **state) {
    (void)state;
    static const size_t shapes[][3] = {
        {8192, 8192, 8192}, {16384, 16384, 16384}, {32768, 32768, 1024}, {4096, 4096, 262144}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        size_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
        struct task p = task_of(false, m, n, k);
        struct cut cut = cut_choose(&p, ALL, ALLOWANCE);
        struct traffic traffic = cut_traffic(&p, &cut);
        assert_true(traffic.bytes == (double)(8 * (m * k + k * n) + 12 * m * n));
        assert_true(traffic.exposed < traffic.bytes / 3);
        assert_true(cut.in_flight >= 3);
    }
}

static void every_job_and_hold_is_a_request(void **state) {
    (void)state;
    const struct cut whole = {.width = 90, .panels = 1, .depth = 60, .slabs = 1};
    const struct cut fine = {.width = 30, .panels = 3, .depth = 12, .slabs = 5};
    const struct task product = task_of(false, 60, 90, 60), solve = task_of(true, 60, 90, 60);
    assert_int_equal(cut_requests(&product, &whole), 1);
    assert_int_equal(cut_requests(&solve, &whole), 1);
    assert_int_equal(cut_requests(&product, &fine), 3 * (5 + 2));
    assert_int_equal(cut_requests(&solve, &fine), 3 * (5 + 4));
}

static struct task rank_update(enum element element, size_t n, size_t k, bool two_terms) {
    const struct matrix a = {.rows = n, .cols = k, .element = element};
    const struct matrix c = {
        .rows = n, .cols = n, .element = element, .structure = STRUCTURE_LOWER};
    struct task task = task_product(1, a, matrix_transpose(a), 0, c);
    task.two_terms = two_terms;
    return task;
}

static void a_rank_update_copies_a_once_and_half_of_c(void **state) {
    (void)state;
    const size_t n = 8192;
    const struct task task = rank_update(ELEMENT_DOUBLE_COMPLEX, n, n, false);
    const struct cut cut = cut_choose(&task, ALL, ALLOWANCE);
    assert_true(cut.panels == 1 && cut.slabs > 2 && cut.b.slot_elements == 0);
    assert_true(cut_traffic(&task, &cut).bytes == 16 * 1.5 * (double)(n * n));
    assert_int_equal(cut_requests(&task, &cut), cut.slabs + 2);
}

static void a_rank_update_stays_within_its_memory(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 31, 1000, 32768, 3000000};
    for (unsigned shape = 0; shape < 5 * 5 * 8; shape++) {
        const size_t n = sizes[shape % 5], k = sizes[shape / 5 % 5];
        const struct task task = rank_update(shape / 25 % ELEMENT_COUNT, n, k, shape >= 100);
        const size_t few_columns = 12 * (n + 1) * element_bytes(task.c.element);
        for (size_t bytes = 1; bytes < ALLOWANCE; bytes *= 3) {
            const struct cut cut = cut_choose(&task, ALL, bytes);
            assert_in_range(cut_bytes(&cut), 0, size_max(bytes, few_columns));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_covers_the_call_within_its_memory),
        cmocka_unit_test(every_job_and_hold_is_a_request),
        cmocka_unit_test(a_rank_update_copies_a_once_and_half_of_c),
        cmocka_unit_test(a_rank_update_stays_within_its_memory),
        cmocka_unit_test(a_small_call_is_one_step),
        cmocka_unit_test(large_calls_copy_each_element_once_and_mostly_unexposed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
