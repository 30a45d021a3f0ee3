/* What dgemmctl doctor has to say. */
#ifndef DGEMMCTL_FINDINGS_H
#define DGEMMCTL_FINDINGS_H

#include <stdio.h>

enum severity { FINE, NOTE, PROBLEM, ADVICE };

struct findings {
    FILE *out;
    unsigned problems;
};

void finding(struct findings *findings, enum severity severity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The way out of the latest finding. */
#define advise(findings, ...) finding(findings, ADVICE, __VA_ARGS__)

#endif
