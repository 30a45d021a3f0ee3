#include "client/ctl/text.h"

#include <stdarg.h>
#include <string.h>

enum { LINE_BYTES = 4096, FINDING_MAX = 2048, MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* The bytes of the character at `s` if it is a C0 or C1 control, a line separator (U+2028, U+2029)
 * or a change of direction (U+202A to U+202E, U+2066 to U+2069). Else 0. */
static size_t control_length(const unsigned char *s) {
    if (s[0] < 0x20 || s[0] == 0x7f)
        return 1;
    if (s[0] == 0xc2 && s[1] >= 0x80 && s[1] <= 0x9f)
        return 2;
    if (s[0] == 0xe2 && ((s[1] == 0x80 && s[2] >= 0xa8 && s[2] <= 0xae) ||
                         (s[1] == 0x81 && s[2] >= 0xa6 && s[2] <= 0xa9)))
        return 3;
    return 0;
}

char *text_disarm(char *text) {
    for (char *s = text; *s; s++)
        memset(s, '?', control_length((const unsigned char *)s));
    return text;
}

void text_line(const char *format, ...) {
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    puts(text_disarm(line));
}

int text_before_referral(const char *warning) {
    const char *referral = strstr(warning, "; dgemmctl doctor");
    return (int)(referral ? (size_t)(referral - warning) : strlen(warning));
}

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

static struct phrase scaled(double value, double base, const char *infix, const char *unit) {
    const char *prefixes = base == 1000 ? " kMGTPEZ" : " KMGTPEZ";
    size_t power = 0;
    for (; value >= 999.5 && prefixes[power + 1]; power++)
        value /= base;
    struct phrase phrase;
    if (power)
        snprintf(phrase.text, sizeof phrase.text, "%.3g %c%s%s", value, prefixes[power], infix,
                 unit);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.3g %s", value, unit);
    return phrase;
}

struct phrase text_bytes(double bytes) {
    return scaled(bytes, 1024, "i", "B");
}

struct phrase text_amount(double amount, const char *unit) {
    return scaled(amount, 1000, "", unit);
}

struct phrase text_duration(double seconds) {
    struct phrase phrase;
    const unsigned whole = (unsigned)seconds;
    if (seconds < 999.5e-6)
        snprintf(phrase.text, sizeof phrase.text, "%.3g us", seconds * 1e6);
    else if (seconds < 999.5e-3)
        snprintf(phrase.text, sizeof phrase.text, "%.3g ms", seconds * 1e3);
    else if (whole < MINUTE)
        snprintf(phrase.text, sizeof phrase.text, "%.3g s", seconds);
    else if (whole < HOUR)
        snprintf(phrase.text, sizeof phrase.text, "%um %02us", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        snprintf(phrase.text, sizeof phrase.text, "%uh %02um", whole / HOUR, whole % HOUR / MINUTE);
    else
        snprintf(phrase.text, sizeof phrase.text, "%ud %02uh", whole / DAY, whole % DAY / HOUR);
    return phrase;
}
