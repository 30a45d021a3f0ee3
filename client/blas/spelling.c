#include "client/blas/spelling.h"

#include <string.h>

static const struct spelling SPELLINGS[] = {
    {.prefix = "", .suffix = "_"},
    {"cblas_", "", .cblas = true},
    /* OpenBLAS with 64-bit integers, as in Julia and the wheels of numpy 1. */
    {"", "_64_", .wide = true},
    {"cblas_", "64_", .cblas = true, .wide = true},
    /* The wheels of scipy, and of numpy 2. */
    {.prefix = "scipy_", .suffix = "_"},
    {"scipy_cblas_", "", .cblas = true},
    {"scipy_", "_64_", .wide = true},
    {"scipy_cblas_", "64_", .cblas = true, .wide = true},
    /* MKL. */
    {"", "", .informal = true},
    {"", "", .capitals = true, .informal = true},
    {"", "_64", .wide = true, .informal = true},
    {"", "_64", .wide = true, .capitals = true, .informal = true},
    {"cblas_", "_64", .cblas = true, .wide = true},
};

/* What follows `word` at the start of `text`. NULL if it is not there, or `text` is NULL. */
static const char *skip(const char *text, const char *word, bool capitals) {
    for (; text && *word; text++, word++)
        if (*text != (capitals && *word >= 'a' ? *word - 'a' + 'A' : *word))
            return NULL;
    return text;
}

/* `rest` starts with the element's letter. */
static bool read_routine(const char *rest, const struct spelling *spelling,
                         struct spelled_routine *name) {
    for (enum routine_id routine = ROUTINE_GEMM; routine < ROUTINE_END; routine++) {
        const char *suffix = routines[routine].reduce
                                 ? skip(rest + 1, routines[routine].name, spelling->capitals)
                                 : NULL;
        if (!suffix || strcmp(suffix, spelling->suffix) != 0)
            continue;
        for (enum element element = 0; element < ELEMENT_COUNT; element++)
            if (routines[routine].elements >> element & 1 &&
                skip(rest, routine_name(routine, element).text, spelling->capitals)) {
                *name = (struct spelled_routine){routine, element, spelling};
                return true;
            }
    }
    return false;
}

bool spelling_read(const char *symbol, struct spelled_routine *name) {
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++) {
        const char *rest = skip(symbol, SPELLINGS[i].prefix, false);
        if (rest && *rest && read_routine(rest, &SPELLINGS[i], name))
            return true;
    }
    return false;
}
