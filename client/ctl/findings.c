#include "client/ctl/findings.h"

#include "client/ctl/text.h"

#include <stdarg.h>

enum { FINDING_MAX = 2048 };

void finding(struct findings *findings, enum severity severity, const char *format, ...) {
    static const char *const labels[] = {
        [FINE] = "ok", [NOTE] = "note", [PROBLEM] = "PROBLEM", [ADVICE] = "      ->"};
    char text[FINDING_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    findings->problems += severity == PROBLEM;
    fprintf(findings->out, "%-8s %s\n", labels[severity], text_disarm(text));
    fflush(findings->out); /* the next check may hang or crash in a driver */
}
