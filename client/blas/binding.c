#include "client/blas/binding.h"

#include "client/blas/pblas.h"
#include "client/blas/report.h"

#include <stdlib.h>
#include <string.h>

struct binding bindings[STUB_COUNT];
static size_t used; /* all from here on are free */

enum binding_kind binding_kind_of(const char *symbol) {
    if (report_is_on() && (strcmp(symbol, "_exit") == 0 || strcmp(symbol, "_Exit") == 0))
        return BINDING_EXIT;
    if (symbol[0] == '_') /* most imports are C++'s, which this passes over quickly */
        return BINDING_FREE;
    if (strcmp(symbol, "dlsym") == 0)
        return BINDING_DLSYM;
    if (strcmp(symbol, "dlclose") == 0)
        return BINDING_DLCLOSE;
    if (strcmp(symbol, PBLAS_DEPTH_SYMBOL) == 0)
        return BINDING_PBLAS_DEPTH;
    if (strcmp(symbol, PBLAS_MEMORY_SYMBOL) == 0)
        return BINDING_PBLAS_MEMORY;
    if (spelling_read(symbol, &(struct spelled_routine){0}))
        return BINDING_ROUTINE;
    return report_is_on() && unsupported_read(symbol, &(struct unsupported_routine){0})
               ? BINDING_UNSUPPORTED
               : BINDING_FREE;
}

static struct binding *take(enum binding_kind kind, const struct link_map *object) {
    size_t index = 0;
    while (index < used && bindings[index].kind != BINDING_FREE)
        index++;
    if (index == STUB_COUNT)
        return NULL;
    used += index == used;
    memset(&bindings[index], 0, sizeof *bindings);
    bindings[index].kind = kind;
    bindings[index].object = object;
    return &bindings[index];
}

static struct binding *find(enum binding_kind kind, struct definition definition,
                            struct spelled_routine name) {
    for (struct binding *binding = bindings; binding < bindings + used; binding++)
        if (binding->kind == kind && binding->object == definition.object &&
            binding->function == definition.address && binding->name.stem == name.stem &&
            binding->name.element == name.element && binding->name.spelling == name.spelling)
            return binding;
    return NULL;
}

bool binding_takes(const char *symbol, struct definition definition) {
    const struct location location = scope_locate(definition.address);
    struct spelled_routine name;
    struct unsupported_routine other;
    struct width_probe probe;
    if (!location.object || !location.executable)
        return false;
    if (spelling_read(symbol, &name))
        return width_declared(definition.object, name, &probe) != WIDTH_UNKNOWN;
    return !unsupported_read(symbol, &other) ||
           library_is_blas(definition.object, unsupported_bare(other.stem, other.element),
                           other.spelling);
}

void *binding_stub(const char *symbol, struct definition definition) {
    if (!binding_takes(symbol, definition))
        return definition.address;
    const enum binding_kind kind = binding_kind_of(symbol);
    struct spelled_routine name = {0};
    spelling_read(symbol, &name);
    struct binding *binding = find(kind, definition, name);
    if (!binding) {
        binding = take(kind, definition.object);
        if (!binding)
            return definition.address;
        binding->function = definition.address;
        binding->name = name;
        if (kind == BINDING_ROUTINE)
            binding->sizes = arguments_size_words(name);
    }
    /* Another library may have been loaded in the very place of the one that this was made for. */
    if (kind == BINDING_ROUTINE)
        binding->width = width_declared(definition.object, name, &binding->probe);
    if (kind == BINDING_ROUTINE && routine_is_lapack(name.routine))
        companions_find(&binding->companions, definition.object, name);
    if (kind == BINDING_UNSUPPORTED)
        unsupported_read(symbol, &binding->unsupported);
    return stubs[binding - bindings];
}

void *binding_late_stub(const struct import *import) {
    struct binding *binding = take(BINDING_LATE, import->importer);
    if (!binding)
        return NULL;
    binding->import = *import;
    return stubs[binding - bindings];
}

void binding_free_unloaded(void) {
    for (struct binding *binding = bindings; binding < bindings + used; binding++) {
        if (binding->kind == BINDING_FREE || scope_is_loaded(binding->object))
            continue;
        if (binding->kind == BINDING_ROUTINE)
            free(binding->accounts);
        binding->kind = BINDING_FREE;
    }
}
