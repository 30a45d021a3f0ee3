#include "tests/bench/call.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Where none is given. At these, a real and a complex matrix each take about 2 GiB. */
enum { REAL_ORDER = 16384, COMPLEX_ORDER = 12288 };

static const struct {
    const char *name, *hermitian_name;
    /* In Fortran's order: s for the side, u the triangle, a and b the transposes, d the diagonal.
     */
    const char *flags;
    const char *usual_flags;
} FAMILIES[FAMILY_COUNT] = {
    [FAMILY_GEMM] = {"gemm", NULL, "ab", "NN"},      [FAMILY_GEMMT] = {"gemmt", NULL, "uab", "LNT"},
    [FAMILY_SYMM] = {"symm", "hemm", "su", "LL"},    [FAMILY_SYRK] = {"syrk", "herk", "ua", "LN"},
    [FAMILY_SYR2K] = {"syr2k", "her2k", "ua", "LN"}, [FAMILY_TRMM] = {"trmm", NULL, "suad", "LLNN"},
    [FAMILY_TRSM] = {"trsm", NULL, "suad", "LLNN"}};

struct name name_format(const char *format, ...) {
    struct name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

struct shape shape_product(size_t m, size_t n, size_t k) {
    return (struct shape){.m = m, .n = n, .k = k};
}

struct shape shape_cube(size_t n) {
    return shape_product(n, n, n);
}

/* Returns how many sizes there were, or 0 for a bad one. The peers take no more than INT_MAX. */
static size_t parse_sizes(const char **text, size_t sizes[3]) {
    for (size_t count = 0; count < 3 && isdigit((unsigned char)**text); ++*text) {
        char *end = NULL;
        sizes[count] = strtoul(*text, &end, 10);
        if (sizes[count] == 0 || sizes[count] > INT_MAX)
            return 0;
        count++;
        *text = end;
        if (tolower((unsigned char)*end) != 'x')
            return count;
    }
    return 0;
}

bool shape_has_side(struct shape s) {
    return s.family == FAMILY_SYMM || shape_is_in_place(s);
}

bool shape_is_in_place(struct shape s) {
    return s.family == FAMILY_TRMM || s.family == FAMILY_TRSM;
}

bool shape_updates_triangle(struct shape s) {
    return s.family != FAMILY_GEMM && !shape_has_side(s);
}

struct name shape_routine(struct shape s) {
    return name_format("%c%s", "dszc"[s.element],
                       s.hermitian ? FAMILIES[s.family].hermitian_name : FAMILIES[s.family].name);
}

/* The letter for each of a flag's values. */
static const char *letters_of(char flag) {
    return flag == 's' ? "LR" : flag == 'u' ? "LU" : flag == 'd' ? "NU" : "NTC";
}

static size_t get_flag(struct shape s, char flag) {
    if (flag == 'a' || flag == 'b')
        return flag == 'a' ? s.transa : s.transb;
    return flag == 's' ? s.right : flag == 'u' ? s.upper : s.unit;
}

static void set_flag(struct shape *s, char flag, size_t value) {
    if (flag == 'a' || flag == 'b')
        *(flag == 'a' ? &s->transa : &s->transb) = (enum operation)value;
    else
        *(flag == 's' ? &s->right : flag == 'u' ? &s->upper : &s->unit) = value;
}

static bool parse_flags(const char *text, struct shape *s) {
    const char *flags = FAMILIES[s->family].flags;
    if (strlen(text) != strlen(flags))
        return false;
    for (; *flags; flags++, text++) {
        const char *letters = letters_of(*flags);
        const char *found = strchr(letters, toupper((unsigned char)*text));
        if (!found)
            return false;
        set_flag(s, *flags, (size_t)(found - letters));
    }
    const bool rank_update = s->family == FAMILY_SYRK || s->family == FAMILY_SYR2K;
    return !rank_update || s->transa != (s->hermitian ? TRANSPOSED : ADJOINT);
}

static bool parse_routine(const char *text, size_t length, struct shape *s) {
    for (unsigned i = 0; i < 2 * ELEMENT_COUNT * FAMILY_COUNT; i++) {
        *s = (struct shape){.family = i / 2 / ELEMENT_COUNT,
                            .element = i / 2 % ELEMENT_COUNT,
                            .hermitian = i % 2,
                            .named = true};
        if (s->hermitian && !(element_is_complex(s->element) && FAMILIES[s->family].hermitian_name))
            continue;
        const struct name name = shape_routine(*s);
        if (strlen(name.text) == length && strncasecmp(name.text, text, length) == 0)
            return true;
    }
    return false;
}

static bool set_sizes(struct shape *s, const size_t sizes[3], size_t count) {
    const size_t second = sizes[count > 1];
    s->m = sizes[0];
    s->n = shape_updates_triangle(*s) ? s->m : second;
    s->k = shape_has_side(*s) ? (s->right ? s->n : s->m) : sizes[count - 1];
    return count == 1 || count == (s->family == FAMILY_GEMM ? 3 : 2);
}

bool shape_parse(const char *text, struct shape *shape) {
    *shape = (struct shape){0};
    if (isalpha((unsigned char)*text)) {
        const size_t length = strcspn(text, ":");
        if (!parse_routine(text, length, shape))
            return false;
        text += length + (text[length] == ':' && isdigit((unsigned char)text[length + 1]));
    }
    size_t sizes[3] = {element_is_complex(shape->element) ? COMPLEX_ORDER : REAL_ORDER};
    const bool has_sizes = !shape->named || isdigit((unsigned char)*text);
    const size_t count = has_sizes ? parse_sizes(&text, sizes) : 1;
    if (count == 0 || (*text != '\0' && *text != ':'))
        return false;
    const char *flags = *text ? text + 1 : FAMILIES[shape->family].usual_flags;
    if (!shape->named && strlen(flags) == strlen(FAMILIES[FAMILY_TRSM].flags))
        shape->family = FAMILY_TRSM;
    return parse_flags(flags, shape) && set_sizes(shape, sizes, count);
}

static struct name sizes_name(struct shape s) {
    if (s.m == s.n && s.n == s.k && (s.named || s.family == FAMILY_GEMM))
        return name_format("%zu", s.n);
    if (s.family == FAMILY_GEMM)
        return name_format("%zux%zux%zu", s.m, s.n, s.k);
    return name_format("%zux%zu", s.m, shape_has_side(s) ? s.n : s.k);
}

struct name shape_name(struct shape s) {
    struct name name = sizes_name(s);
    if (s.named)
        name = name_format("%s:%s", shape_routine(s).text, name.text);
    if (s.family == FAMILY_GEMM && !s.transa && !s.transb)
        return name;
    name = name_format("%s:", name.text);
    for (const char *flag = FAMILIES[s.family].flags; *flag; flag++)
        name = name_format("%s%c", name.text, letters_of(*flag)[get_flag(s, *flag)]);
    return name;
}

double shape_flops(struct shape s) {
    const bool half = shape_is_in_place(s) || s.family == FAMILY_SYRK || s.family == FAMILY_GEMMT;
    return (half ? 0.5 : 1) * element_flops(s.element) * (double)s.m * (double)s.n * (double)s.k;
}

static size_t doubles_for(size_t count, enum element element) {
    return element == ELEMENT_FLOAT ? (count + 1) / 2
                                    : count * (element_bytes(element) / sizeof(double));
}

struct counts shape_counts(struct shape s) {
    const bool has_b = !shape_is_in_place(s) && s.family != FAMILY_SYRK;
    const size_t b = (shape_has_side(s) ? s.m : s.k) * s.n;
    return (struct counts){.a = doubles_for((shape_has_side(s) ? s.k : s.m) * s.k, s.element),
                           .b = has_b ? doubles_for(b, s.element) : 0,
                           .c = doubles_for(s.m * s.n, s.element)};
}

const void *element_one(enum element element) {
    static const float SINGLE[2] = {1, 0};
    static const double DOUBLE[2] = {1, 0};
    return element_is_single(element) ? (const void *)SINGLE : DOUBLE;
}

struct call call_bind(struct shape s, double *a, double *b, double *c) {
    struct call call = {.shape = s,
                        .a = a,
                        .b = b,
                        .c = c,
                        .lda = shape_has_side(s) || s.transa ? s.k : s.m,
                        .ldb = s.transb ? s.n : s.k,
                        .ldc = s.m};
    if (s.family == FAMILY_SYMM || s.family == FAMILY_SYR2K)
        call.ldb = s.family == FAMILY_SYMM ? s.m : call.lda;
    return call;
}

struct call call_slice(const struct call *call, size_t first, size_t depth) {
    struct call slice = *call;
    slice.shape.k = depth;
    slice.a += first * call->lda;
    slice.b += first;
    return slice;
}
