/* The benchmark's options that choose a routine and its flags. These exit on a bad one. */
#ifndef DGEMMCTL_FORM_H
#define DGEMMCTL_FORM_H

#include "proto/call.h"

/* As they were typed, or NULL. */
struct form_options {
    const char *transpose, *side, *uplo, *diag;
};

/* A sample_form() of the routine with this name, such as "zherk", and with those flags. */
struct call form_read(const char *name, const struct form_options *options);

#endif
