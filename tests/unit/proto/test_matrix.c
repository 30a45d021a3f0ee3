#include "proto/matrix_index.h"
#include "proto/overlap.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"

#include <string.h>

enum { ELEMENTS = 400, TURNS = 50000 };

static double array[ELEMENTS];

static size_t pick(struct rng *rng, size_t least, size_t most) {
    return (size_t)rng_between(rng, (int64_t)least, (int64_t)most);
}

static struct matrix random_rectangle(struct rng *rng) {
    const size_t ld = pick(rng, 1, 24);
    return (struct matrix){.data = array + pick(rng, 0, 60),
                           .rows = pick(rng, 1, pick(rng, 1, ld)),
                           .cols = pick(rng, 1, 8),
                           .ld = ld,
                           .structure = (enum structure)pick(rng, 0, 2),
                           .unit_diagonal = pick(rng, 0, 1)};
}

/* By the definition, from the rectangle as it was made. */
static bool uses(struct matrix stored, const double *address) {
    const ptrdiff_t index = address - (const double *)stored.data;
    const size_t row = (size_t)index % stored.ld, col = (size_t)index / stored.ld;
    if (index < 0 || row >= stored.rows || col >= stored.cols)
        return false;
    if (stored.structure == STRUCTURE_GENERAL)
        return true;
    return row == col ? !stored.unit_diagonal
                      : (row > col) == (stored.structure == STRUCTURE_LOWER);
}

static bool share_an_element(struct matrix a, struct matrix b) {
    for (size_t i = 0; i < ELEMENTS; i++)
        if (uses(a, array + i) && uses(b, array + i))
            return true;
    return false;
}

static struct matrix disguised(struct rng *rng, struct matrix m) {
    m = pick(rng, 0, 1) ? matrix_transpose(m) : m;
    return pick(rng, 0, 1) ? matrix_reverse(m) : m;
}

static void overlap_is_exact_for_any_leading_dimensions_and_triangles(void **state) {
    (void)state;
    struct rng rng = rng_seeded(1);
    for (int turn = 0; turn < TURNS; turn++) {
        struct matrix a = random_rectangle(&rng), b = random_rectangle(&rng);
        const struct matrix x = disguised(&rng, a), y = disguised(&rng, b);
        assert_int_equal(matrices_overlap(x, y), share_an_element(a, b));
        a.structure = b.structure = STRUCTURE_GENERAL;
        assert_int_equal(rectangles_overlap(x, y), share_an_element(a, b));
    }
}

static void overlap_of_a_billion_columns_takes_no_pass_over_them(void **state) {
    (void)state;
    const struct matrix even = {.data = array, .rows = 1, .cols = (size_t)1 << 40, .ld = 6};
    struct matrix odd = {.data = array + 1, .rows = 1, .cols = (size_t)1 << 40, .ld = 4};
    assert_false(rectangles_overlap(even, odd));
    odd.ld = 600001;
    assert_true(rectangles_overlap(even, odd));
}

static void a_block_of_any_view_uses_the_elements_that_its_triangle_has(void **state) {
    (void)state;
    struct rng rng = rng_seeded(2);
    for (int turn = 0; turn < TURNS; turn++) {
        const struct matrix stored = random_rectangle(&rng), view = disguised(&rng, stored);
        const size_t top = pick(&rng, 0, view.rows - 1), left = pick(&rng, 0, view.cols - 1);
        const struct matrix block =
            disguised(&rng, matrix_block(view, range_between(top, pick(&rng, top + 1, view.rows)),
                                         range_between(left, pick(&rng, left + 1, view.cols))));
        for (size_t j = 0; j < block.cols; j++) {
            const struct range used = matrix_used_rows(block, j);
            for (size_t i = 0; i < block.rows; i++)
                assert_int_equal(i >= used.first && i < range_end(used),
                                 uses(stored, matrix_at(block, i, j)));
        }
    }
}

static bool count_visit(void *owner, void *context) {
    (void)context;
    ++*(unsigned *)owner;
    return false;
}

static void an_index_finds_each_overlapping_member_once(void **state) {
    (void)state;
    enum { MEMBERS = 40 };
    struct rng rng = rng_seeded(3);
    struct matrix_index index = {0};
    struct matrix_entry entries[MEMBERS] = {0};
    unsigned visits[MEMBERS];
    for (int turn = 0; turn < TURNS / 4; turn++) {
        const size_t slot = pick(&rng, 0, MEMBERS - 1);
        struct matrix added = random_rectangle(&rng);
        if (turn / 500 % 2) /* mostly one pitch, where the bounds prune by rows */
            added = (struct matrix){
                .data = added.data, .rows = pick(&rng, 1, 3), .cols = added.cols, .ld = 23};
        matrix_index_remove(&index, &entries[slot]);
        if (pick(&rng, 0, 3))
            matrix_index_add(&index, &entries[slot], disguised(&rng, added), &visits[slot]);
        const struct matrix query = random_rectangle(&rng);
        memset(visits, 0, sizeof visits);
        assert_false(matrix_index_find(&index, query, count_visit, NULL));
        for (size_t i = 0; i < MEMBERS; i++)
            assert_int_equal(visits[i], entries[i].node.member &&
                                            rectangles_overlap(entries[i].matrix, query));
    }
}

static void a_tree_keeps_its_members_sorted(void **state) {
    (void)state;
    enum { KEYS = 101 };
    struct tree tree = {0};
    struct tree_node nodes[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        nodes[i] = (struct tree_node){.key = {{i / 10, i % 10}}, .owner = &nodes[i]};
    for (size_t turn = 0; turn < 5000; turn++) {
        tree_set(&tree, &nodes[turn * 37 % KEYS], turn % 7 < 4);
        const struct tree_node *next = NULL;
        for (size_t i = KEYS; i-- > 0;) {
            require(tree_after(&tree, nodes[i].key) == next);
            next = nodes[i].member ? &nodes[i] : next;
        }
        require(tree_first(&tree) == next);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlap_is_exact_for_any_leading_dimensions_and_triangles),
        cmocka_unit_test(an_index_finds_each_overlapping_member_once),
        cmocka_unit_test(a_tree_keeps_its_members_sorted),
        cmocka_unit_test(overlap_of_a_billion_columns_takes_no_pass_over_them),
        cmocka_unit_test(a_block_of_any_view_uses_the_elements_that_its_triangle_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
