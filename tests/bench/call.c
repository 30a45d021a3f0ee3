#include "tests/bench/call.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* `choices` has the letter for false, then the one for true. */
static bool parse_letter(char letter, const char choices[2], bool *flag) {
    *flag = toupper((unsigned char)letter) == choices[1];
    return *flag || toupper((unsigned char)letter) == choices[0];
}

static bool parse_solve(const char letters[4], struct shape *shape) {
    shape->solve = true;
    bool good = parse_letter(letters[0], "LR", &shape->right) &&
                parse_letter(letters[1], "LU", &shape->upper) &&
                parse_letter(letters[2], "NT", &shape->transa) &&
                parse_letter(letters[3], "NU", &shape->unit);
    shape->k = shape->right ? shape->n : shape->m;
    return good;
}

bool shape_parse(const char *text, struct shape *shape) {
    size_t sizes[3] = {0};
    size_t count = parse_sizes(&text, sizes);
    if (count == 0 || (*text != '\0' && *text != ':'))
        return false;
    *shape = count == 1 ? shape_cube(sizes[0]) : shape_product(sizes[0], sizes[1], sizes[2]);
    const char *letters = *text ? text + 1 : "NN";
    if (strlen(letters) == 4)
        return count != 3 && parse_solve(letters, shape);
    return count != 2 && strlen(letters) == 2 && parse_letter(letters[0], "NT", &shape->transa) &&
           parse_letter(letters[1], "NT", &shape->transb);
}

struct name shape_name(struct shape s) {
    if (s.solve)
        return name_format("%zux%zu:%c%c%c%c", s.m, s.n, "LR"[s.right], "LU"[s.upper],
                           "NT"[s.transa], "NU"[s.unit]);
    struct name sizes = s.m == s.n && s.n == s.k ? name_format("%zu", s.n)
                                                 : name_format("%zux%zux%zu", s.m, s.n, s.k);
    if (!s.transa && !s.transb)
        return sizes;
    return name_format("%s:%c%c", sizes.text, "NT"[s.transa], "NT"[s.transb]);
}

double shape_flops(struct shape s) {
    return (s.solve ? 1 : 2) * (double)s.m * (double)s.n * (double)s.k;
}

struct counts shape_counts(struct shape s) {
    if (s.solve)
        return (struct counts){.a = s.k * s.k, .c = s.m * s.n};
    return (struct counts){.a = s.m * s.k, .b = s.k * s.n, .c = s.m * s.n};
}

struct call call_bind(struct shape s, double *a, double *b, double *c) {
    return (struct call){.shape = s,
                         .a = a,
                         .b = b,
                         .c = c,
                         .lda = s.solve || s.transa ? s.k : s.m,
                         .ldb = s.transb ? s.n : s.k,
                         .ldc = s.m};
}

struct call call_slice(const struct call *call, size_t first, size_t depth) {
    struct call slice = *call;
    slice.shape.k = depth;
    slice.a += first * call->lda;
    slice.b += first;
    return slice;
}
