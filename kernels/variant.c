#include "kernels/variant.h"

#include "kernels/sources.h"

#include <stdio.h>
#include <string.h>

enum { VALUE_MAX = 64, TILE_EDGE_MAX = 256, GROUP_ITEMS_MAX = 1024 };

static const struct {
    const char *name, *source;
    unsigned capability;
    unsigned fragment_rows, fragment_cols, lanes; /* of one ITEM, and who shares it */
} variants[VARIANT_COUNT] = {
    [VARIANT_HOPPER] = {"hopper", source_hopper, 90, 16, 8, 32},
    [VARIANT_MMA] = {"mma", source_mma, 80, 8, 8, 32},
    [VARIANT_PORTABLE] = {"portable", source_portable, 0, 1, 1, 1},
};

const char *variant_name(enum variant variant) {
    return variants[variant].name;
}

enum variant variant_named(const char *name) {
    enum variant variant = VARIANT_HOPPER;
    while (variant < VARIANT_COUNT && strcmp(variants[variant].name, name) != 0)
        variant++;
    return variant;
}

const char *variant_source(enum variant variant) {
    return variants[variant].source;
}

bool variant_suits(enum variant variant, unsigned capability) {
    return capability >= variants[variant].capability;
}

const char *parameter_name(enum parameter parameter) {
    static const char *const names[PARAMETER_COUNT] = {
        "GROUP_ROWS", "GROUP_COLS", "ITEM_ROWS", "ITEM_COLS", "VECTOR", "DEPTH", "STAGES", "STRIP"};
    return names[parameter];
}

struct geometry recipe_geometry(const struct recipe *recipe) {
    const unsigned *value = recipe->values;
    const bool hopper = recipe->variant == VARIANT_HOPPER;
    struct geometry geometry = {
        .tile_rows = (size_t)value[GROUP_ROWS] * value[ITEM_ROWS] * value[VECTOR] *
                     variants[recipe->variant].fragment_rows,
        .tile_cols =
            (size_t)value[GROUP_COLS] * value[ITEM_COLS] * variants[recipe->variant].fragment_cols,
        .depth = value[DEPTH],
        .group_items =
            (size_t)value[GROUP_ROWS] * value[GROUP_COLS] * variants[recipe->variant].lanes,
        .persistent = hopper,
        .solve_rows = 64,
    };
    while (hopper && geometry.depth < (size_t)value[DEPTH] * (value[STAGES] - 1))
        geometry.depth *= 2;
    /* A solve's updates start on whole tiles and have a whole depth. */
    while (geometry.solve_rows < 2 * geometry.tile_rows && geometry.solve_rows < TILE_EDGE_MAX)
        geometry.solve_rows *= 2;
    while (geometry.solve_rows < geometry.depth)
        geometry.solve_rows *= 2;
    return geometry;
}

static bool is_power_of_two(unsigned value) {
    return value && !(value & (value - 1));
}

static bool portable_is_valid(const unsigned *value, struct geometry geometry) {
    /* Every work-item copies an equal part of a stage. */
    const size_t a_vectors = value[DEPTH] * geometry.tile_rows / value[VECTOR];
    const bool even = a_vectors % geometry.group_items == 0 &&
                      value[DEPTH] * geometry.tile_cols % geometry.group_items == 0;
    return value[VECTOR] >= 2 && value[VECTOR] <= 16 &&
           (!value[STAGES] || (value[STAGES] == 2 && even));
}

bool recipe_is_valid(const struct recipe *recipe) {
    const unsigned *value = recipe->values;
    for (enum parameter p = GROUP_ROWS; p < PARAMETER_COUNT; p++)
        if (value[p] > VALUE_MAX || (p < STAGES && !is_power_of_two(value[p])))
            return false;
    if (!value[STRIP] || (recipe->variant == VARIANT_HOPPER && value[STAGES] < 3))
        return false;
    const struct geometry geometry = recipe_geometry(recipe);
    if (geometry.tile_rows > TILE_EDGE_MAX || geometry.tile_cols > TILE_EDGE_MAX ||
        geometry.depth > TILE_EDGE_MAX || geometry.group_items > GROUP_ITEMS_MAX)
        return false;
    if (recipe->variant == VARIANT_PORTABLE)
        return portable_is_valid(value, geometry);
    /* Both matrix kernels alternate between two sets of fragments. */
    return value[VECTOR] == 1 && value[DEPTH] >= 16 &&
           (recipe->variant == VARIANT_MMA ? !value[STAGES] : value[ITEM_ROWS] >= 2);
}

static size_t list_values(const struct recipe *recipe, const char *prefix, char *text,
                          size_t size) {
    size_t length = 0;
    for (enum parameter p = GROUP_ROWS; p < PARAMETER_COUNT; p++)
        length += (size_t)snprintf(text + length, size - length, "%s%s%s=%u", length ? " " : "",
                                   prefix, parameter_name(p), recipe->values[p]);
    return length;
}

void recipe_describe(const struct recipe *recipe, char text[RECIPE_TEXT_MAX]) {
    list_values(recipe, "", text, RECIPE_TEXT_MAX);
}

void recipe_build_options(const struct recipe *recipe, char options[BUILD_OPTIONS_MAX]) {
    const struct geometry geometry = recipe_geometry(recipe);
    const size_t length = list_values(recipe, "-D", options, BUILD_OPTIONS_MAX);
    (void)snprintf(options + length, BUILD_OPTIONS_MAX - length,
                   " -DTILE_ROWS=%zu -DTILE_COLS=%zu -DSOLVE_ROWS=%zu -DSOLVE_COLS=%d"
                   " -DPIECE_WIDTH=%d -DPIECE_HEIGHT=%d -DPIECE_REPEAT=%d",
                   geometry.tile_rows, geometry.tile_cols, geometry.solve_rows, SOLVE_COLS,
                   PIECE_WIDTH, PIECE_HEIGHT, PIECE_REPEAT);
}
