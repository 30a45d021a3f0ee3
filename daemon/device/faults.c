#include "daemon/device/faults.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { FORMAT_VERSION = 1 };

json_t *faults_load(const char *path) {
    json_t *root = json_load_file(path, 0, NULL), *faults = json_array();
    if (json_integer_value(json_object_get(root, "version")) == FORMAT_VERSION)
        json_array_extend(faults, json_object_get(root, "faults"));
    json_decref(root);
    return faults;
}

bool faults_save(json_t *faults, const char *path) {
    json_t *root = json_pack("{si sO}", "version", FORMAT_VERSION, "faults", faults);
    char fresh[PATH_MAX];
    snprintf(fresh, sizeof fresh, "%s.new", path);
    const bool written = !json_dump_file(root, fresh, JSON_INDENT(2)) && !rename(fresh, path);
    json_decref(root);
    return written;
}

static bool is_recent(const json_t *fault, int64_t now) {
    return json_integer_value(json_object_get(fault, "time")) > now - FAULTS_KEPT_HOURS * 3600L;
}

/* When a card drops off the bus, the next one takes its index, but not its address. */
static bool is_of(const json_t *fault, const struct device_info *device) {
    const char *pci = json_string_value(json_object_get(fault, "pci"));
    const json_t *index = json_object_get(fault, "device");
    return strcmp(pci ? pci : "", device->pci) == 0 &&
           (*device->pci || (json_is_integer(index) && json_integer_value(index) == device->index));
}

void faults_add(json_t *faults, const struct device_info *device, int64_t now) {
    for (size_t i = json_array_size(faults); i-- > 0;)
        if (!is_recent(json_array_get(faults, i), now))
            json_array_remove(faults, i);
    json_array_append_new(faults, device
                                      ? json_pack("{sI ss sI}", "device", (json_int_t)device->index,
                                                  "pci", device->pci, "time", (json_int_t)now)
                                      : json_pack("{sI}", "time", (json_int_t)now));
}

size_t faults_count(const json_t *faults, const struct device_info *device, int64_t now) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const json_t *fault = json_array_get(faults, i);
        count += is_recent(fault, now) && (!device || is_of(fault, device));
    }
    return count;
}
