#include "daemon/server/json.h"

#include "daemon/log/text.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

json_t *json_measure(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *json_count(uint64_t count) {
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    char *copy = strdup(text);
    json_t *string = copy ? json_string(text_clean(copy)) : NULL;
    free(copy);
    return string;
}

json_t *json_add_members(json_t *object, const struct json_member *members) {
    bool whole = true;
    for (; members->key; members++)
        whole &= !json_object_set_new(object, members->key, members->value);
    if (whole)
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_push(json_t *array, json_t *value) {
    if (!json_array_append_new(array, value))
        return array;
    json_decref(array);
    return NULL;
}
