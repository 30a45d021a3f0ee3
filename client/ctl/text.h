/* Text for people at a terminal. */
#ifndef DGEMMCTL_TEXT_H
#define DGEMMCTL_TEXT_H

#include <stdio.h>

/* Replaces with '?' whatever would steer a terminal or reorder a line. Returns `text`. */
char *text_disarm(char *text);
/* Like printf, but disarms the line, and then ends it. */
void text_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Lasts until the end of the statement, like any struct that a function returns. */
struct phrase {
    char text[32];
};

struct phrase text_bytes(double bytes);                     /* 1.5 GiB */
struct phrase text_amount(double amount, const char *unit); /* 56.8 TFLOP/s */
struct phrase text_duration(double seconds);                /* 4.21 ms, 3h 05m */

/* What dgemmctl doctor has to say. */
enum severity { FINE, NOTE, PROBLEM, ADVICE };

struct findings {
    FILE *out;
    unsigned problems;
};

void finding(struct findings *findings, enum severity severity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The length of a daemon's warning, without an ending that sends its reader to the doctor. */
int text_before_referral(const char *warning);
/* The way out of the latest finding. */
#define advise(findings, ...) finding(findings, ADVICE, __VA_ARGS__)

#endif
