#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

#define ERROR_TEXT(name, number, text) [number] = (text),

const char *error_text(enum error error) {
    static const char *const texts[] = {ERROR_TABLE(ERROR_TEXT)};
    return (size_t)error < sizeof texts / sizeof *texts ? texts[error] : "unknown error";
}

void cause_format(struct cause *cause, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause->text, sizeof cause->text, format, arguments);
    va_end(arguments);
}
