#include "client/blas/settings.h"

#include "client/blas/say.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char BLANKS[] = " \t\r\n";
static const double PATIENCE_DEFAULT = 10;

static bool is_blank(const char *text) {
    return !text || text[strspn(text, BLANKS)] == '\0';
}

static void refuse(const char *name, const char *expected, bool strict) {
    say("%s is \"%s\", but must be %s%s", name, getenv(name), expected,
        strict ? "" : "; using the default");
    if (strict)
        abort();
}

/* The place of the variable's value among `words`, which end with NULL and start with the
 * default. */
static size_t read_word(const char *name, const char *const *words, const char *expected,
                        bool strict) {
    const char *value = getenv(name);
    if (is_blank(value))
        return 0;
    value += strspn(value, BLANKS);
    for (size_t i = 0; words[i]; i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(value, words[i], length) == 0 && is_blank(value + length))
            return i;
    }
    refuse(name, expected, strict);
    return 0;
}

static bool read_switch(const char *name, bool strict) {
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on", NULL};
    return read_word(name, words, "1 or 0", strict) % 2;
}

static double read_patience(bool strict) {
    const char *value = getenv("DGEMMD_PATIENCE");
    if (is_blank(value))
        return PATIENCE_DEFAULT;
    /* The program's locale may want a decimal comma. The C locale needs no memory in glibc. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end = NULL;
    double seconds = strtod_l(value, &end, plain);
    freelocale(plain);
    if (seconds > 0 && isfinite(seconds) && is_blank(end))
        return seconds;
    refuse("DGEMMD_PATIENCE", "a number of seconds above 0", strict);
    return PATIENCE_DEFAULT;
}

struct settings settings_read(void) {
    static const char *const modes[] = {"auto", "always", "never", NULL};
    bool strict = read_switch("DGEMMD_STRICT", false);
    return (struct settings){
        .offload =
            (enum offload)read_word("DGEMMD_OFFLOAD", modes, "auto, always or never", strict),
        .strict = strict,
        .report = read_switch("DGEMMD_REPORT", strict),
        .patience = read_patience(strict),
    };
}
