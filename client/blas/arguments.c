#include "client/blas/arguments.h"

#include <string.h>

/* The most arguments of a routine, with the layout or the lengths of four strings. */
enum { WORDS_MAX = 17, FLOATS_MAX = 2 };
_Static_assert(ROUTINE_ARGUMENTS_MAX + 4 <= WORDS_MAX, "invoke() passes too few words");

/* Words and floating-point values each fill their own registers in order, and a function ignores
 * what it does not take. So this one type can call any routine. */
typedef void any_function(double, double, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                          int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                          int64_t, int64_t, int64_t);

static void invoke(void *function, const double f[FLOATS_MAX], const int64_t w[WORDS_MAX]) {
    ((any_function *)function)(f[0], f[1], w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                               w[9], w[10], w[11], w[12], w[13], w[14], w[15], w[16]);
}

/* ARG_NONE just past the last. */
static enum argument argument_at(struct spelled_routine name, size_t position) {
    if (name.spelling->cblas && position == 0)
        return ARG_LAYOUT;
    return routines[name.routine].arguments[position - name.spelling->cblas];
}

static bool is_float(struct spelled_routine name, enum argument argument) {
    return name.spelling->cblas && argument_rules[argument].type == ARGUMENT_SCALAR;
}

/* The count of words before an argument, or of all of them if the routine does not take it. */
static uint8_t word_of(struct spelled_routine name, enum argument wanted) {
    uint8_t word = 0;
    for (size_t i = 0; argument_at(name, i) && argument_at(name, i) != wanted; i++)
        if (!is_float(name, argument_at(name, i)))
            word++;
    return word;
}

static uint8_t word_of_size(struct spelled_routine name, enum size_name size,
                            enum argument by_side) {
    static const enum argument arguments[] = {[SIZE_M] = ARG_M, [SIZE_N] = ARG_N, [SIZE_K] = ARG_K};
    return word_of(name, size == SIZE_OF_SIDE ? by_side : arguments[size]);
}

struct size_words arguments_size_words(struct spelled_routine name) {
    enum { SIZE = 64 }; /* large enough that only the leading term of the flops counts */
    const struct call cube = {.routine = name.routine,
                              .element = name.element,
                              .layout = CALL_COL_MAJOR,
                              .m = SIZE,
                              .n = SIZE,
                              .k = SIZE};
    const struct routine *routine = &routines[name.routine];
    const struct operand_rule *output = &routine->operands[routine->output];
    const enum size_name depth = routine->operands[OPERAND_A].cols;
    const int64_t factor = (int64_t)call_flops(&cube) / SIZE / SIZE / SIZE;
    return (struct size_words){.by_value = name.spelling->cblas,
                               .rows = word_of_size(name, output->rows, ARG_NONE),
                               .cols = word_of_size(name, output->cols, ARG_NONE),
                               .left = word_of_size(name, depth, ARG_M),
                               .right = word_of_size(name, depth, ARG_N),
                               .side = word_of(name, ARG_SIDE),
                               .flops_factor = (uint8_t)(factor > 0 ? factor : 1)};
}

/* Takes either case, in any locale. 0 is no flag's value. */
static int64_t flag_of_letter(const struct argument_rule *rule, char letter) {
    for (int64_t i = 0; rule->letters[i]; i++)
        if ((letter & ~('a' - 'A')) == rule->letters[i])
            return rule->first + i;
    return 0;
}

void arguments_read(struct call *call, struct spelled_routine name, enum width width,
                    const struct frame *frame) {
    *call =
        (struct call){.routine = name.routine, .element = name.element, .layout = CALL_COL_MAJOR};
    const bool cblas = name.spelling->cblas;
    size_t words = 0, floats = 0;
    enum argument argument = ARG_NONE;
    for (size_t i = 0; (argument = argument_at(name, i)); i++) {
        const struct argument_rule *rule = &argument_rules[argument];
        void *member = call_argument(call, argument);
        if (is_float(name, argument)) {
            *(double *)member = frame->floats[floats++];
            continue;
        }
        const union word word = frame_word(frame, words++);
        if (rule->type == ARGUMENT_SCALAR)
            memcpy(member, word.pointer, sizeof(double));
        else if (rule->type == ARGUMENT_MATRIX)
            *(void **)member = word.pointer;
        else if (rule->type == ARGUMENT_FLAG)
            *(int64_t *)member =
                cblas ? (int32_t)word.integer : flag_of_letter(rule, *(const char *)word.pointer);
        else
            *(int64_t *)member = arguments_integer(word, cblas, width);
    }
}

static size_t string_count(struct spelled_routine name) {
    size_t count = 0;
    for (size_t i = 0; !name.spelling->cblas && argument_at(name, i); i++)
        count += argument_rules[argument_at(name, i)].type == ARGUMENT_FLAG;
    return count;
}

/* A caller written in C may pass no lengths. The function then gets whatever lies in their place on
 * the caller's stack, as it would have without the drop-in. */
__attribute__((no_sanitize("address", "thread"))) void
arguments_forward(void *function, struct spelled_routine name, const struct frame *frame) {
    int64_t words[WORDS_MAX] = {0};
    const size_t count = word_of(name, ARG_NONE) + string_count(name);
    for (size_t i = 0; i < count; i++)
        words[i] = i < WORD_REGISTERS ? frame->words[i].integer
                                      : frame->more_words[i - WORD_REGISTERS].integer;
    invoke(function, frame->floats, words);
}

void arguments_call(void *function, struct spelled_routine name, struct call *call) {
    int64_t words[WORDS_MAX] = {0};
    double floats[FLOATS_MAX] = {0};
    size_t word_count = 0, float_count = 0;
    enum argument argument = ARG_NONE;
    for (size_t i = 0; (argument = argument_at(name, i)); i++) {
        const struct argument_rule *rule = &argument_rules[argument];
        const void *member = call_argument(call, argument);
        if (is_float(name, argument))
            floats[float_count++] = *(const double *)member;
        else if (name.spelling->cblas || rule->type == ARGUMENT_MATRIX)
            memcpy(&words[word_count++], member, sizeof *words);
        else if (rule->type == ARGUMENT_FLAG)
            words[word_count++] = (intptr_t)&rule->letters[*(const int64_t *)member - rule->first];
        else
            words[word_count++] = (intptr_t)member;
    }
    for (size_t i = string_count(name); i > 0; i--)
        words[word_count++] = 1;
    invoke(function, floats, words);
}
