/* Plans, for seeded random tasks and devices. */
#include "daemon/sched/algorithm/algorithm.h"
#include "daemon/sched/store/panel.h"
#include "tests/system/support/rng.h"
#include "tests/system/support/testing.h"
#include "tests/unit/sched/hardware.h"
#include "tests/unit/sched/simulation.h"

#include <math.h>

enum { CASES = UNLESS_SANITIZED(3000, 300), GRID_BLOCKS_MAX = 20000 };

struct example {
    struct task task;
    struct plan_request request;
    struct plan plan;
};

static struct rng rng;

static size_t pick(size_t least, size_t most) {
    return (size_t)rng_between(&rng, (int64_t)least, (int64_t)most);
}

/* Each power of two is as likely as any other. */
static size_t pick_scale(size_t most) {
    return (size_t)pow((double)most, fabs(rng_real(&rng)));
}

static struct profile random_device(void) {
    const size_t budget = pick(16, 31) << pick(22, 31);
    const struct worker_spec spec = {
        .rates = {1e10 * (double)pick_scale(6000), 1e9 * (double)pick(5, 55), 50e9, 1e-4},
        .methods[METHOD_FP64] = {{16U << pick(0, 3), 16U << pick(0, 3), 8U << pick(0, 3)},
                                 .speed = 1},
        .budget = budget,
        .buffer_max = budget / pick(1, 4),
        .compute_units = pick(1, 132)};
    return profile_of(&spec, METHOD_FP64, ELEMENT_DOUBLE);
}

static struct task random_task(size_t most) {
    const size_t m = pick_scale(most), n = pick_scale(most), k = pick_scale(most);
    if (rng_one_in(&rng, 4))
        return sim_trsm(size_min(m, 4000), n); /* a strip of a taller one need not fit a device */
    struct task task = sim_gemm(m, n, k);
    if (rng_one_in(&rng, 2))
        task.b = matrix_transpose(sim_gemm(n, k, 1).c);
    return rng_one_in(&rng, 10) ? task_scale(2, task.c) : task;
}

static struct example random_example(size_t most) {
    struct example example = {.task = random_task(most)};
    example.request.device = random_device();
    example.request.devices = pick(1, 8);
    example.request.input_held = rng_one_in(&rng, 4);
    example.request.host_merges = rng_one_in(&rng, 2);
    return example;
}

static void make_plan(struct example *example, size_t open) {
    require(algorithm_plan(&example->plan, &example->task, &example->request));
    require(plan_cut_columns(&example->plan, open));
}

static void assert_cuts_cover(const struct cuts *cuts, size_t total, size_t most) {
    for (size_t i = 0; i < cuts->count; i++)
        assert_in_range(cuts_part(cuts, i).count, 1, most);
    require(!cuts->count || cuts->at[0] == 0);
    assert_int_equal(cuts_end(cuts), total);
}

static bool is_cut_at(const struct cuts *cuts, size_t at) {
    for (size_t i = 1; i <= cuts->count; i++)
        if (cuts->at[i] == at)
            return true;
    return false;
}

static bool contains(struct range outer, struct range inner) {
    return outer.first <= inner.first && range_end(inner) <= range_end(outer);
}

static void blocks_cover_the_output_once_and_slabs_the_depth(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        struct example e = random_example(60000);
        make_plan(&e, e.task.c.cols);
        size_t row = 0, col = 0; /* where the next block must start */
        for (size_t block = 0; block < plan_blocks(&e.plan); block++) {
            const struct area area = plan_block(&e.plan, block);
            require(area.rows.first == row && area.cols.first == col && area_elements(area));
            require(range_end(area.rows) <= e.task.c.rows);
            row = range_end(area.rows) % e.task.c.rows;
            col = row ? col : range_end(area.cols);
        }
        require(row == 0 && col == e.task.c.cols);
        assert_cuts_cover(&e.plan.columns, e.task.c.cols, e.plan.grid.width);
        assert_cuts_cover(&e.plan.slabs, e.task.a.cols, e.plan.depth);
        plan_free(&e.plan);
    }
}

static void assert_step_fits(const struct example *e, const struct store *store, struct area block,
                             size_t slab) {
    const struct profile *device = &e->request.device;
    const struct panel_forms forms = algorithm_of(&e->task)->panels(&e->plan, block, slab);
    const size_t a = panel_form_bytes(device, &forms.a);
    const size_t b = panel_form_bytes(device, &forms.b);
    const size_t c = block_bytes(device, block.rows.count, block.cols.count);
    assert_in_range(a + b, 1, store_window(store));
    assert_in_range(c, 1, store_block_limit(store, LANE_MAIN));
    assert_in_range(size_max(size_max(a, b), c), 1, device->buffer_max);
}

static void every_step_fits_the_device_that_it_was_planned_for(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        struct example e = random_example(60000);
        e.request.output_held = algorithm_of(&e.task)->accumulates && rng_one_in(&rng, 4);
        make_plan(&e, e.task.c.cols);
        struct store *store = store_create(0, e.request.device.budget, 1 << 20);
        require(store);
        for (size_t slab = 0; slab < e.plan.slabs.count; slab++)
            assert_step_fits(&e, store, plan_block(&e.plan, 0), slab);
        store_destroy(store);
        plan_free(&e.plan);
    }
}

static void a_panel_of_b_holds_its_operand_at_a_whole_tile(void **state) {
    (void)state;
    size_t shared = 0;
    for (size_t i = 0; i < CASES; i++) {
        struct example e = random_example(20000);
        make_plan(&e, e.task.c.cols);
        const struct padding padding = e.request.device.padding;
        for (size_t c = 0; c < e.plan.columns.count && e.plan.slabs.count; c++) {
            const size_t slab = pick(0, e.plan.slabs.count - 1);
            const struct range cols = cuts_part(&e.plan.columns, c);
            const struct range depth = cuts_part(&e.plan.slabs, slab);
            const struct area panel = plan_b_panel(&e.plan, cols, slab);
            require(contains(panel.cols, cols) && contains(panel.rows, depth));
            require((cols.first - panel.cols.first) % padding.cols == 0);
            require((depth.first - panel.rows.first) % padding.depth == 0);
            shared += panel.cols.count > cols.count || panel.rows.count > depth.count;
        }
        plan_free(&e.plan);
    }
    require(shared);
}

static void the_tile_setting_caps_every_dimension(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        struct example e = random_example(1000);
        const size_t tile = e.request.tile = pick(3, 300);
        make_plan(&e, e.task.c.cols);
        /* A solve keeps all its rows, and its slabs are whole tiles of the kernel. */
        const struct padding padding = e.request.device.padding;
        const bool solve = e.task.kind == TASK_SOLVE;
        require(solve || plan_block(&e.plan, 0).rows.count <= tile);
        assert_cuts_cover(&e.plan.columns, e.task.c.cols, tile);
        assert_cuts_cover(&e.plan.slabs, e.task.a.cols,
                          solve ? size_max(tile, size_max(padding.rows, padding.depth)) : tile);
        plan_free(&e.plan);
    }
}

static void gates_and_lookahead_cut_at_exactly_their_column(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        struct example e = random_example(20000);
        const size_t cols = e.task.c.cols;
        e.request.cut_anywhere = e.request.cut_off_tiles = true;
        e.request.lookahead = pick(1, cols);
        make_plan(&e, 0);
        for (size_t open = 0; open < cols;) {
            open = pick(open + 1, cols);
            require(plan_cut_columns(&e.plan, open));
            assert_cuts_cover(&e.plan.columns, open, e.plan.grid.width);
        }
        require(is_cut_at(&e.plan.columns, e.request.lookahead));
        /* A wider panel of B would read past the gate. */
        assert_int_equal(e.plan.opening.b_blocks, 1);
        plan_free(&e.plan);
    }
}

static void a_held_output_keeps_its_blocks_whatever_the_next_job(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        struct example first = random_example(1), next = random_example(1);
        const size_t m = pick_scale(30000), n = pick_scale(30000);
        first.task = sim_gemm(m, n, pick_scale(30000));
        next.task = sim_gemm(m, n, 1);
        next.task.a = sim_gemm(m, pick_scale(30000), 1).c;
        next.task.b = matrix_transpose(sim_gemm(n, next.task.a.cols, 1).c);
        first.request.output_held = next.request.output_held = true;
        make_plan(&first, n);
        next.request.grid = first.plan.grid;
        make_plan(&next, n);
        assert_int_equal(plan_blocks(&next.plan), plan_blocks(&first.plan));
        for (size_t block = 0; block < size_min(plan_blocks(&first.plan), GRID_BLOCKS_MAX);
             block++) {
            const struct area a = plan_block(&first.plan, block), b = plan_block(&next.plan, block);
            assert_memory_equal(&a, &b, sizeof a);
        }
        plan_free(&first.plan);
        plan_free(&next.plan);
    }
}

static void the_pools_steps_add_up_to_the_task(void **state) {
    (void)state;
    for (size_t i = 0; i < CASES; i++) {
        const struct task task = random_task(3000);
        const struct area all = {range_all(task.c.rows), range_all(task.c.cols)};
        const struct pieces pieces = algorithm_cpu_pieces(&task, all, pick(1, 64));
        double flops = 0;
        size_t elements = 0;
        for (size_t p = 0; p < pieces_count(pieces); p++) {
            struct piece_progress progress = {.area = pieces_at(pieces, p)};
            elements += area_elements(progress.area);
            while (!progress.finished) {
                const struct task step = algorithm_cpu_step(&task, &progress);
                flops += task_flops(&step);
            }
        }
        assert_int_equal(elements, area_elements(all));
        require(flops == task_flops(&task));
    }
}

static struct worker_spec large_gpu(void) {
    const struct method_spec method = {{128, 128, 32}, .speed = 1};
    return (struct worker_spec){.rates = {54e12, 50e9, 50e9, 1e-4},
                                .methods = {[METHOD_FP64] = method, [METHOD_INT8] = method},
                                .budget = (size_t)39 << 30,
                                .buffer_max = (size_t)19 << 30,
                                .compute_units = HARDWARE_UNITS,
                                .emulation = hardware_emulation(54e12)};
}

/* Substitution takes as long for a few columns as for many. */
static void the_last_strip_takes_a_sliver_if_it_has_room(void **state) {
    (void)state;
    const struct worker_spec spec = large_gpu();
    struct example example = {
        .task = sim_trsm(16384, 16384 + 100),
        .request = {.device = profile_of(&spec, METHOD_FP64, ELEMENT_DOUBLE), .devices = 1}};
    make_plan(&example, example.task.c.cols);
    const struct cuts *strips = &example.plan.columns;
    assert_true(cuts_part(strips, strips->count - 1).count >= example.plan.width_min / 2);
    plan_free(&example.plan);
}

/* As int8-mma is on a card with strong FP64. */
static void emulated_slabs_stay_deep_where_emulation_is_slower_than_fp64(void **state) {
    (void)state;
    struct worker_spec spec = large_gpu();
    spec.emulation.speed = 0.9;
    struct example example = {.task = sim_gemm(16384, 16384, 16384),
                              .request = {.device = profile_of(&spec, METHOD_INT8, ELEMENT_DOUBLE),
                                          .devices = 1,
                                          .output_held = true}};
    make_plan(&example, 0);
    assert_true(example.plan.depth >= 4096);
    plan_free(&example.plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_cover_the_output_once_and_slabs_the_depth),
        cmocka_unit_test(every_step_fits_the_device_that_it_was_planned_for),
        cmocka_unit_test(a_panel_of_b_holds_its_operand_at_a_whole_tile),
        cmocka_unit_test(the_tile_setting_caps_every_dimension),
        cmocka_unit_test(gates_and_lookahead_cut_at_exactly_their_column),
        cmocka_unit_test(a_held_output_keeps_its_blocks_whatever_the_next_job),
        cmocka_unit_test(the_pools_steps_add_up_to_the_task),
        cmocka_unit_test(the_last_strip_takes_a_sliver_if_it_has_room),
        cmocka_unit_test(emulated_slabs_stay_deep_where_emulation_is_slower_than_fp64),
    };
    rng = rng_seeded(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
