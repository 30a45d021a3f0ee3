#include "client/ctl/findings.h"

#include "client/ctl/text.h"

#include <stdarg.h>

enum { FINDING_MAX = 2048 };

static void print(FILE *out, const char *label, const char *format, va_list arguments) {
    char text[FINDING_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(out, "%-8s %s\n", label, text_disarm(text));
    fflush(out); /* the next check may hang or crash in a driver */
}

void finding(struct findings *findings, enum severity severity, const char *format, ...) {
    static const char *const labels[] = {[FINE] = "ok", [NOTE] = "note", [PROBLEM] = "PROBLEM"};
    findings->problems += severity == PROBLEM;
    va_list arguments;
    va_start(arguments, format);
    print(findings->out, labels[severity], format, arguments);
    va_end(arguments);
}

void advise(const struct findings *findings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print(findings->out, "      ->", format, arguments);
    va_end(arguments);
}
