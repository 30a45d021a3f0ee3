#include "tests/bench/report.h"

#include <err.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FORMAT_VERSION = 1, SENTENCE_MAX = 512 };

#define COLUMNS "%-26s %9s %-8s %-25s %9s %7s  %-8s %s\n"

/* The main thread's. A worker process never opens it, and only prints. */
static struct {
    const char *path;
    json_t *results;
    const char *section;
    size_t met, missed, failures;
} report;

static bool save(void) {
    return json_dump_file(report.results, report.path, JSON_INDENT(1) | JSON_REAL_PRECISION(6)) ==
           0;
}

static void append(const char *list, json_t *entry) {
    json_object_set_new(entry, "section", json_string(report.section));
    json_array_append_new(json_object_get(report.results, list), entry);
    if (report.results)
        (void)save(); /* report_close() tries again, and tells */
}

bool report_open(const char *path) {
    report.path = path;
    report.results = json_pack("{si s[] s[] s[] s[]}", "format", FORMAT_VERSION, "rows", "profiles",
                               "failures", "sections");
    return save();
}

bool report_close(void) {
    if (!save())
        report_failure("cannot write %s", report.path);
    printf("\nTargets: %zu met, %zu missed. Failures: %zu. Results: %s\n", report.met,
           report.missed, report.failures, report.path);
    json_decref(report.results);
    report.results = NULL;
    return report.failures == 0;
}

void report_fact(const char *key, json_t *value) {
    json_object_set_new(report.results, key, value);
}

void report_section(const char *name, const char *title) {
    report.section = name;
    printf("\n== %s: %s\n", name, title);
    printf(COLUMNS, "case", "value", "unit", "against", "value", "ratio", "target", "verdict");
}

void report_section_end(double seconds) {
    printf("(%s took %.1f s)\n", report.section, seconds);
    append("sections", json_pack("{sf}", "seconds", seconds));
}

static struct name number_text(double x) {
    return isfinite(x) ? name_format(x < 1000 ? "%.4g" : "%.0f", x) : name_format("failed");
}

/* JSON has no NaN: json_real() refuses it, and the key gets null. */
static json_t *row_json(struct row row, double ratio, const char *verdict) {
    json_t *json =
        json_pack("{ss ss so?}", "case", row.name, "unit", row.unit, "value", json_real(row.value));
    if (row.peer)
        json_object_update_new(
            json, json_pack("{ss ss so? so?}", "peer", row.peer, "settings", row.settings.text,
                            "peer_value", json_real(row.peer_value), "ratio", json_real(ratio)));
    if (row.spread > 0)
        json_object_set_new(json, "spread", json_real(row.spread));
    if (row.target.kind != NO_TARGET)
        json_object_update_new(json, json_pack("{sf ss}",
                                               row.target.kind == AT_LEAST ? "at_least" : "at_most",
                                               row.target.bound, "verdict", verdict));
    return json;
}

static const char *judge(struct target target, double figure) {
    if (target.kind == NO_TARGET)
        return "";
    if (!isfinite(figure))
        return "unmeasured";
    bool met = target.kind == AT_LEAST ? figure >= target.bound : figure <= target.bound;
    ++*(met ? &report.met : &report.missed);
    return met ? "met" : "missed";
}

void report_row(struct row row) {
    double ratio = row.peer ? row.value / row.peer_value : NAN;
    const char *verdict = judge(row.target, row.peer ? ratio : row.value);
    struct name peer = name_format("%s %s", row.peer ? row.peer : "", row.settings.text);
    if (row.spread > 0)
        peer = name_format("%sspread %.1f%%", peer.text, 100 * row.spread);
    struct name target = {""};
    if (row.target.kind != NO_TARGET)
        target = name_format("%s %g", row.target.kind == AT_LEAST ? ">=" : "<=", row.target.bound);
    printf(COLUMNS, row.name, number_text(row.value).text, row.unit, peer.text,
           row.peer ? number_text(row.peer_value).text : "",
           isfinite(ratio) ? name_format("%.3f", ratio).text : "", target.text, verdict);
    append("rows", row_json(row, ratio, verdict));
}

void report_rates(double flops, struct row row) {
    row.unit = "TFLOP/s";
    row.value = 1e-12 * flops / row.value;
    row.peer_value = row.peer ? 1e-12 * flops / row.peer_value : 0;
    report_row(row);
}

void report_profile(json_t *profile) {
    append("profiles", profile);
}

void report_note(const char *format, ...) {
    char text[SENTENCE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("  # %s\n", text);
}

bool report_failure(const char *format, ...) {
    char text[SENTENCE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAILED: %s\n", text);
    report.failures++;
    append("failures", json_pack("{so?}", "message", json_string(text)));
    return false;
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        errx(EXIT_FAILURE, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}
