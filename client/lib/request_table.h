/* Requests by their id, in a hash table that grows with them. The connection's lock guards it. */
#ifndef DGEMMC_REQUEST_TABLE_H
#define DGEMMC_REQUEST_TABLE_H

#include "client/lib/connection.h"

LIST_HEAD(request_list, request);

struct request_table {
    size_t count, bucket_count;
    struct request_list *buckets; /* for the owner to free() */
};

/* False for lack of memory. */
bool request_table_init(struct request_table *table);

void request_table_add(struct request_table *table, struct request *request);
void request_table_remove(struct request_table *table, struct request *request);

/* NULL if there is none. */
struct request *request_table_find(const struct request_table *table, uint64_t id);

/* `visit` may remove the request that it is given. */
void request_table_visit(struct request_table *table, void (*visit)(struct request *request));

#endif
