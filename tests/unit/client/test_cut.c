#include "client/lib/cut.h"
#include "tests/unit/client/unit.h"

static const size_t ALLOWANCE = (size_t)3584 << 20;
static const struct staged ALL = {true, true, true};

static struct problem problem(bool solve, int64_t m, int64_t n, int64_t k) {
    return (struct problem){.solve = solve,
                            .beta = 1,
                            .a = {.rows = m, .cols = solve ? m : k},
                            .b = {.rows = solve ? 0 : k, .cols = n},
                            .c = {.rows = m, .cols = n}};
}

static void check_cut(struct problem p, struct staged staged, size_t bytes) {
    staged.a &= p.a.cols > 0;
    staged.b &= p.b.rows > 0;
    struct cut cut = cut_choose(&p, staged, bytes);
    assert_int_equal(cut.panels, count_parts(p.c.cols, cut.width));
    assert_int_equal(cut.slabs, p.a.cols ? count_parts(p.a.cols, cut.depth) : 1);
    assert_in_range(cut.in_flight, 1, STEPS_IN_FLIGHT_MAX);
    assert_int_equal(cut.a.slot_elements, staged.a * p.a.rows * cut.depth);
    assert_int_equal(cut.b.slot_elements, staged.b * cut.depth * cut.width);
    assert_int_equal(cut.c.slot_elements, staged.c * p.c.rows * cut.width);
    assert_true(cut.b.slots >= cut.in_flight && cut.c.slots >= 1);
    assert_int_equal(cut.a.slots, cut.slabs > 1 ? cut.in_flight : 1);

    size_t few_columns = 12 * ((size_t)p.c.rows + 1) * sizeof(double);
    assert_in_range(cut_bytes(&cut), 0, bytes > few_columns ? bytes : few_columns);
}

static void every_cut_covers_the_call_within_its_memory(void **state) {
    (void)state;
    static const int64_t sizes[] = {1, 2, 31, 129, 1000, 10007, 32768, 3000000};
    static const size_t bounds[] = {0, 10000, 1 << 20, 50 << 20, (size_t)3584 << 20};
    for (unsigned shape = 0; shape < 8 * 8 * 10; shape++) {
        unsigned depth = shape / 64; /* then k = 0, and then a solve */
        struct problem p = problem(depth == 9, sizes[shape % 8], sizes[shape / 8 % 8],
                                   depth < 8 ? sizes[depth] : 0);
        for (unsigned which = 1; which < 8; which++)
            for (size_t i = 0; i < sizeof bounds / sizeof *bounds; i++)
                check_cut(p, (struct staged){which & 1, which & 2, which & 4}, bounds[i]);
    }
}

static void a_small_call_is_one_step(void **state) {
    (void)state;
    struct problem p = problem(false, 500, 500, 500);
    struct cut cut = cut_choose(&p, ALL, ALLOWANCE);
    assert_int_equal(cut.panels * cut.slabs, 1);
}

static void large_calls_copy_each_element_once_and_mostly_unexposed(void **state) {
    (void)state;
    static const int64_t shapes[][3] = {
        {8192, 8192, 8192}, {16384, 16384, 16384}, {32768, 32768, 1024}, {4096, 4096, 262144}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        int64_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
        struct problem p = problem(false, m, n, k);
        struct cut cut = cut_choose(&p, ALL, ALLOWANCE);
        struct traffic traffic = cut_traffic(&p, &cut);
        assert_true(traffic.bytes == (double)(8 * (m * k + k * n) + 12 * m * n));
        assert_true(traffic.exposed < traffic.bytes / 3);
        assert_true(cut.in_flight >= 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_covers_the_call_within_its_memory),
        cmocka_unit_test(a_small_call_is_one_step),
        cmocka_unit_test(large_calls_copy_each_element_once_and_mostly_unexposed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
