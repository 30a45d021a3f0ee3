#include "client/lib/request_table.h"

#include <stdlib.h>

enum { BUCKETS_MIN = 16 }; /* enough for a blocking call */

bool request_table_init(struct request_table *table) {
    *table = (struct request_table){.bucket_count = BUCKETS_MIN,
                                    .buckets = calloc(BUCKETS_MIN, sizeof *table->buckets)};
    return table->buckets != NULL;
}

/* Ids count up, so they spread evenly as they are. */
static struct request_list *bucket_of(const struct request_table *table, uint64_t id) {
    return &table->buckets[id % table->bucket_count];
}

/* Without the memory, the lists only get longer. */
static void double_buckets(struct request_table *table) {
    size_t count = table->bucket_count;
    struct request_list *old = table->buckets, *doubled = calloc(2 * count, sizeof *doubled);
    if (!doubled)
        return;
    table->buckets = doubled;
    table->bucket_count = 2 * count;
    for (size_t i = 0; i < count; i++) {
        for (struct request *request; (request = LIST_FIRST(&old[i]));) {
            LIST_REMOVE(request, link);
            LIST_INSERT_HEAD(bucket_of(table, request->id), request, link);
        }
    }
    free(old);
}

void request_table_add(struct request_table *table, struct request *request) {
    if (++table->count > table->bucket_count)
        double_buckets(table);
    LIST_INSERT_HEAD(bucket_of(table, request->id), request, link);
}

void request_table_remove(struct request_table *table, struct request *request) {
    LIST_REMOVE(request, link);
    table->count--;
}

struct request *request_table_find(const struct request_table *table, uint64_t id) {
    struct request *request = NULL;
    LIST_FOREACH (request, bucket_of(table, id), link)
        if (request->id == id)
            break;
    return request;
}

void request_table_visit(struct request_table *table, void (*visit)(struct request *request)) {
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct request *request = LIST_FIRST(&table->buckets[i]), *next = NULL; request;
             request = next) {
            next = LIST_NEXT(request, link);
            visit(request);
        }
    }
}
