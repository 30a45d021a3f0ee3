#include "daemon/device/program.h"

#include "kernels/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void explain_build(const struct program *program, cl_device_id device, cl_int status,
                          char error[DEVICE_TEXT_MAX]) {
    size_t size = 0;
    if (program->program)
        clGetProgramBuildInfo(program->program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && size)
        clGetProgramBuildInfo(program->program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *cause = log ? strstr(log, "error") : NULL;
    (void)snprintf(error, DEVICE_TEXT_MAX, "does not build (OpenCL error %d) %.*s", status,
                   cause ? (int)strcspn(cause, "\n") : 0, cause ? cause : "");
    free(log);
}

bool program_build(struct program *program, cl_context context, const struct card *card,
                   const struct recipe *recipe, char error[DEVICE_TEXT_MAX]) {
    static const char *const names[KERNEL_COUNT] = {"pack_a", "pack_b",   "merge", "scale",
                                                    "unpack", "multiply", "solve"};
    const char *sources[] = {source_common, variant_source(recipe->variant), source_pack,
                             source_solve};
    char options[BUILD_OPTIONS_MAX];
    cl_int status = CL_SUCCESS;
    recipe_build_options(recipe, options);
    *program =
        (struct program){.geometry = recipe_geometry(recipe), .compute_units = card->compute_units};
    program->program = clCreateProgramWithSource(context, sizeof sources / sizeof *sources, sources,
                                                 NULL, &status);
    if (status == CL_SUCCESS)
        status = clBuildProgram(program->program, 1, &card->id, options, NULL, NULL);
    for (size_t k = 0; k < KERNEL_COUNT && status == CL_SUCCESS; k++)
        program->kernels[k] = clCreateKernel(program->program, names[k], &status);
    if (status != CL_SUCCESS)
        explain_build(program, card->id, status, error);
    return status == CL_SUCCESS;
}

void program_release(struct program *program) {
    for (size_t k = 0; k < KERNEL_COUNT; k++)
        if (program->kernels[k])
            clReleaseKernel(program->kernels[k]);
    if (program->program)
        clReleaseProgram(program->program);
    *program = (struct program){0};
}

struct padding program_padding(const struct program *program) {
    const struct geometry *geometry = &program->geometry;
    return (struct padding){geometry->tile_rows, geometry->tile_cols, geometry->depth};
}

void events_release(struct events *events) {
    if (events->first)
        clReleaseEvent(events->first);
    if (events->last)
        clReleaseEvent(events->last);
    *events = (struct events){0};
}

/* One kernel's launch being put together. After an error, the rest does nothing. */
struct launch {
    cl_command_queue queue;
    struct events *events;
    cl_kernel kernel;
    cl_uint argument;
    cl_int status;
};

static void begin(struct launch *launch, cl_kernel kernel) {
    launch->kernel = kernel;
    launch->argument = 0;
}

static void pass(struct launch *launch, size_t size, const void *value) {
    if (launch->status == CL_SUCCESS)
        launch->status = clSetKernelArg(launch->kernel, launch->argument++, size, value);
}

static void pass_memory(struct launch *launch, cl_mem memory) {
    pass(launch, sizeof(cl_mem), &memory);
}

/* A negative stride arrives whole, as the kernel reads the same 32 bits as an int. */
static void pass_integers(struct launch *launch, const size_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        pass(launch, sizeof(cl_uint), &(cl_uint){(cl_uint)values[i]});
}

#define PASS_INTEGERS(launch, ...)                                                                 \
    pass_integers(launch, (const size_t[]){__VA_ARGS__},                                           \
                  sizeof(const size_t[]){__VA_ARGS__} / sizeof(size_t))

/* Only a step's first and `final` launches get an event, since each costs the device time. */
static void enqueue(struct launch *launch, const size_t groups[2], const size_t items[2],
                    bool final) {
    const size_t global[2] = {groups[0] * items[0], groups[1] * items[1]};
    struct events *events = launch->events;
    cl_event *event = final ? &events->last : NULL;
    if (launch->status == CL_SUCCESS)
        launch->status =
            clEnqueueNDRangeKernel(launch->queue, launch->kernel, 2, NULL, global, items, 0, NULL,
                                   events->first ? event : &events->first);
}

/* How far a piece reaches: at the end of a panel, over the padding too. */
static size_t with_padding(size_t first, size_t count, size_t total, size_t unit) {
    return first + count == total ? size_round_up(total, unit) - first : count;
}

static void launch_piece(struct launch *launch, const struct program *program, enum kernel kernel,
                         const struct step *step, cl_mem raw) {
    const struct geometry *geometry = &program->geometry;
    const struct buffer *packed = step->c;
    struct matrix piece = step->host;
    if (kernel == KERNEL_SCALE)
        piece = (struct matrix){.rows = step->rows, .cols = step->cols};
    piece.ld = matrix_stored(piece).rows;
    size_t rows = piece.rows, cols = piece.cols;
    if (kernel == KERNEL_PACK_A || kernel == KERNEL_PACK_B) {
        const bool a = kernel == KERNEL_PACK_A;
        packed = a ? step->a : step->b;
        rows = with_padding(step->row, rows, step->rows, a ? geometry->tile_rows : geometry->depth);
        cols = with_padding(step->col, cols, step->cols, a ? geometry->depth : geometry->tile_cols);
    }
    const struct strides strides = matrix_strides(piece);
    const bool rows_fast = labs(strides.row) == 1;
    begin(launch, program->kernels[kernel]);
    pass_memory(launch, raw);
    pass_memory(launch, packed->memory);
    PASS_INTEGERS(launch, (size_t)strides.origin, (size_t)strides.row, (size_t)strides.col,
                  piece.rows, piece.cols, rows, cols, step->row, step->col, packed->ld);
    pass(launch, sizeof(double), &(double){scalar_real(step->factor)});
    PASS_INTEGERS(launch, step->add);
    enqueue(launch,
            (size_t[]){size_parts(rows_fast ? rows : cols, PIECE_WIDTH),
                       size_parts(rows_fast ? cols : rows, (size_t)PIECE_HEIGHT * PIECE_REPEAT)},
            (size_t[]){PIECE_WIDTH, PIECE_HEIGHT}, true);
}

static void begin_on_operands(struct launch *launch, cl_kernel kernel, const struct step *step) {
    begin(launch, kernel);
    pass_memory(launch, step->a->memory);
    pass_memory(launch, step->b->memory);
    pass_memory(launch, step->c->memory);
}

/* Multiplies `rows` of the step's panel of A by its panel of B, over `depth`. */
static void launch_multiply(struct launch *launch, const struct program *program,
                            const struct step *step, struct range rows, struct range depth) {
    const struct geometry *geometry = &program->geometry;
    const bool solving = step->kind == STEP_SOLVE;
    const size_t down = size_parts(rows.count, geometry->tile_rows);
    const size_t across = size_parts(step->cols, geometry->tile_cols);
    const size_t tiles = down * across;
    /* The kernel would read other numbers, and nothing would show it. */
    if (step->b_row % geometry->depth || step->b_col % geometry->tile_cols)
        launch->status = CL_INVALID_VALUE;
    begin_on_operands(launch, program->kernels[KERNEL_MULTIPLY], step);
    PASS_INTEGERS(launch, rows.first, step->row + rows.first, step->c->ld, down, across,
                  step->a->ld, step->b->ld, step->b_row, step->b_col, depth.first,
                  size_round_up(range_end(depth), geometry->depth));
    pass(launch, sizeof(double), &(double){solving ? -1 : scalar_real(step->factor)});
    PASS_INTEGERS(launch, step->add || depth.first > 0);
    enqueue(launch,
            (size_t[]){geometry->persistent ? size_min(tiles, program->compute_units) : tiles, 1},
            (size_t[]){geometry->group_items, 1}, depth.count == step->depth);
}

/* Within the slab, substitution alternates with shallow updates. The rows below it, which are most
 * of the work, get one update of the slab's whole depth. */
static void launch_solve(struct launch *launch, const struct program *program,
                         const struct step *step) {
    const size_t most = program->geometry.solve_rows;
    for (size_t first = 0; first < step->depth; first += most) {
        const struct range part = {first, size_min(most, step->depth - first)};
        const struct range rest = {range_end(part), step->depth - range_end(part)};
        begin_on_operands(launch, program->kernels[KERNEL_SOLVE], step);
        PASS_INTEGERS(launch, first, part.count, step->cols, step->row + first, step->c->ld,
                      step->a->ld, step->b->ld, step->unit_diagonal, step->add || first > 0);
        pass(launch, sizeof(double), &(double){scalar_real(step->factor)});
        enqueue(launch, (size_t[]){size_parts(step->cols, SOLVE_COLS), 1}, (size_t[]){most, 1},
                range_end(part) == step->rows);
        if (rest.count)
            launch_multiply(launch, program, step, rest, part);
    }
    if (step->rows > step->depth)
        launch_multiply(launch, program, step,
                        (struct range){step->depth, step->rows - step->depth},
                        range_all(step->depth));
}

cl_int program_launch(const struct program *program, cl_command_queue queue,
                      const struct step *step, cl_mem raw, struct events *events) {
    static const enum kernel piece_kernels[] = {[STEP_LOAD_A] = KERNEL_PACK_A,
                                                [STEP_LOAD_B] = KERNEL_PACK_B,
                                                [STEP_LOAD_C] = KERNEL_MERGE,
                                                [STEP_SCALE] = KERNEL_SCALE,
                                                [STEP_STORE] = KERNEL_UNPACK};
    struct launch launch = {.queue = queue, .events = events, .status = CL_SUCCESS};
    if (step->kind == STEP_MULTIPLY)
        launch_multiply(&launch, program, step, range_all(step->rows), range_all(step->depth));
    else if (step->kind == STEP_SOLVE)
        launch_solve(&launch, program, step);
    else
        launch_piece(&launch, program, piece_kernels[step->kind], step, raw);
    return launch.status;
}
