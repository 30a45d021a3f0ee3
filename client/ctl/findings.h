/* What dgemmctl doctor has to say. */
#ifndef DGEMMCTL_FINDINGS_H
#define DGEMMCTL_FINDINGS_H

#include <stdio.h>

enum severity { FINE, NOTE, PROBLEM };

struct findings {
    FILE *out;
    unsigned problems;
};

void finding(struct findings *findings, enum severity severity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The way out of the latest finding. */
void advise(const struct findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
