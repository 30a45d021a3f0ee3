#include "daemon/faults.h"

#include "daemon/device/device.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>

enum { FORMAT_VERSION = 1 };

/* A new array of the faults that still count. */
static json_t *read_recent(const char *path, int64_t now) {
    json_t *root = json_load_file(path, 0, NULL), *recent = json_array(), *fault;
    const bool known = json_integer_value(json_object_get(root, "version")) == FORMAT_VERSION;
    size_t i;
    json_array_foreach (json_object_get(root, "faults"), i, fault) {
        json_int_t device = 0, time = 0;
        if (known && !json_unpack(fault, "{sI sI}", "device", &device, "time", &time) &&
            device >= 0 && device < DEVICES_MAX && time > now - FAULTS_KEPT_HOURS * 3600)
            json_array_append(recent, fault);
    }
    json_decref(root);
    return recent;
}

uint64_t faults_dead_devices(const char *path, int64_t now) {
    json_t *recent = read_recent(path, now), *fault;
    unsigned counts[DEVICES_MAX] = {0};
    uint64_t dead = 0;
    size_t i;
    json_array_foreach (recent, i, fault) {
        const json_int_t device = json_integer_value(json_object_get(fault, "device"));
        if (++counts[device] >= FAULTS_ALLOWED)
            dead |= UINT64_C(1) << device;
    }
    json_decref(recent);
    return dead;
}

bool faults_record(const char *path, unsigned device, int64_t now) {
    json_t *recent = read_recent(path, now);
    json_array_append_new(
        recent, json_pack("{sI sI}", "device", (json_int_t)device, "time", (json_int_t)now));
    json_t *root = json_pack("{si so}", "version", FORMAT_VERSION, "faults", recent);
    char fresh[PATH_MAX];
    snprintf(fresh, sizeof fresh, "%s.new", path);
    const bool written = !json_dump_file(root, fresh, JSON_INDENT(2)) && !rename(fresh, path);
    json_decref(root);
    return written;
}
