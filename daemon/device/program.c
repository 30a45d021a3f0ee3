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
                   const struct recipe *recipe, enum method method, char error[DEVICE_TEXT_MAX]) {
    static const char *const names[KERNEL_COUNT] = {
        "pack_a",      "pack_b",   "merge", "scale",         "unpack", "convert_in",
        "convert_out", "multiply", "solve", "solve_complex", "apply"};
    const char *sources[] = {source_common, variant_source(recipe->variant),
                             source_pack,   source_convert,
                             source_batch,  source_solve,
                             source_apply};
    const bool single = method == METHOD_FP32;
    char options[BUILD_OPTIONS_MAX];
    cl_int status = CL_SUCCESS;
    recipe_build_options(recipe, single ? "float" : "double", options);
    const size_t length = strlen(options);
    (void)snprintf(options + length, sizeof options - length, " -DON_GPU=%d%s", card->info.is_gpu,
                   single && card->rounds_float_division ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                                         : "");
    *program = (struct program){.geometry = recipe_geometry(recipe),
                                .element = single ? ELEMENT_FLOAT : ELEMENT_DOUBLE,
                                .compute_units = card->compute_units};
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

struct padding program_padding(const struct program *program, enum element element) {
    const struct geometry *geometry = &program->geometry;
    const size_t parts = element_parts(element);
    return (struct padding){size_parts(geometry->tile_rows, parts), geometry->tile_cols,
                            size_parts(geometry->depth, parts)};
}

bool program_widens(const struct program *program, enum element element) {
    return element_part_bytes(element) < element_bytes(program->element);
}
