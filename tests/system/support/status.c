#include "tests/system/support/status.h"

#include "tests/system/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *dgemmd_command(struct dgemmd *dgemmd, const char *const *words) {
    if (!dgemmd->asker)
        dgemmd->asker = dgemmd_connect(dgemmd);
    size_t count = 0;
    while (words[count])
        count++;
    char *text = NULL;
    assert_ok(dgemmc_command(dgemmd->asker, words, count, &text));
    json_error_t error;
    json_t *answer = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    free(text);
    if (!answer)
        test_fail("the answer to %s is not JSON: %s", words[0], error.text);
    return answer;
}

json_t *dgemmd_status(struct dgemmd *dgemmd) {
    return dgemmd_command(dgemmd, WORDS("status"));
}

json_t *json_at(json_t *root, const char *path) {
    while (root && *path) {
        char key[64];
        size_t length = strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", (int)length, path);
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_get(root, key);
        path += length + (path[length] == '.');
    }
    return root;
}

double json_number_at(json_t *root, const char *path) {
    const json_t *value = json_at(root, path);
    if (json_is_array(value))
        return (double)json_array_size(value);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (!json_is_number(value))
        test_fail("there is no number at %s", path);
    return json_number_value(value);
}

double status_number(struct dgemmd *dgemmd, const char *path) {
    json_t *status = dgemmd_status(dgemmd);
    double number = json_number_at(status, path);
    json_decref(status);
    return number;
}

bool status_is(struct dgemmd *dgemmd, const char *path, const char *text) {
    json_t *status = dgemmd_status(dgemmd);
    const char *value = json_string_value(json_at(status, path));
    if (!value)
        test_fail("there is no text at %s", path);
    bool same = strcmp(value, text) == 0;
    json_decref(status);
    return same;
}

double status_devices_total(struct dgemmd *dgemmd, const char *path) {
    json_t *status = dgemmd_status(dgemmd), *devices = json_at(status, "devices");
    double total = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        total += json_number_at(json_array_get(devices, i), path);
    json_decref(status);
    return total;
}
