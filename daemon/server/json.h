/* JSON values that jansson would refuse, or that a reader should not be given, made acceptable. */
#ifndef DGEMMD_SERVER_JSON_H
#define DGEMMD_SERVER_JSON_H

#include <jansson.h>
#include <stdint.h>

/* A number that is not finite becomes null, and a count stops at the largest integer. */
json_t *json_measure(double number);
json_t *json_count(uint64_t count);
/* Cleaned with text_clean(); NULL becomes null. */
json_t *json_text(const char *text);

struct json_member {
    const char *key;
    json_t *value; /* taken over */
};

/* Adds members to `object`, and returns it. Out of memory anywhere, it frees all and is NULL. */
json_t *json_add_members(json_t *object, const struct json_member *members);
#define JSON_ADD(object, ...)                                                                      \
    json_add_members(object, (const struct json_member[]){__VA_ARGS__, {NULL, NULL}})
#define JSON_MEMBERS(...) JSON_ADD(json_object(), __VA_ARGS__)

/* Likewise for an array. */
json_t *json_push(json_t *array, json_t *value);

#endif
