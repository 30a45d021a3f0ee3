/* The scheduler itself, and its users and clients. */
#include "daemon/sched/queue/offer.h"

#include <assert.h>
#include <stdlib.h>

struct sched *sched_create(const struct sched_settings *settings) {
    struct sched *sched = calloc(1, sizeof *sched);
    if (!sched || !(sched->place = place_create(&sched->settings, &sched->now))) {
        free(sched);
        return NULL;
    }
    pthread_mutex_init(&sched->lock, NULL);
    sched->settings = *settings;
    TAILQ_INIT(&sched->due);
    TAILQ_INIT(&sched->news);
    return sched;
}

void sched_destroy(struct sched *sched) {
    place_destroy(sched->place);
    for (size_t i = 0; i < sched->device_count; i++)
        free(sched->devices[i]);
    free(sched->pool);
    pthread_mutex_destroy(&sched->lock);
    free(sched);
}

static struct user *user_find_or_add(struct sched *sched, uint32_t id) {
    struct user *user = NULL;
    LIST_FOREACH (user, &sched->users, link)
        if (user->id == id)
            return user;
    user = malloc(sizeof *user);
    if (!user)
        return NULL;
    *user = (struct user){.id = id, .share = {.group = &sched->user_shares, .owner = user}};
    TAILQ_INIT(&user->busy);
    LIST_INSERT_HEAD(&sched->users, user, link);
    return user;
}

struct sched_client *sched_client_open(struct sched *sched, uint32_t user_id) {
    struct sched_client *client = malloc(sizeof *client);
    sched_lock(sched);
    struct user *user = client ? user_find_or_add(sched, user_id) : NULL;
    if (user)
        user->client_count++;
    sched_unlock(sched);
    if (!user) {
        free(client);
        return NULL;
    }
    *client = (struct sched_client){
        .sched = sched, .user = user, .share = {.group = &user->clients, .owner = client}};
    TAILQ_INIT(&client->jobs);
    return client;
}

void sched_client_close(struct sched_client *client) {
    sched_lock(client->sched);
    assert(TAILQ_EMPTY(&client->jobs) && !client->hold_count);
    client_set_busy(client, false);
    if (--client->user->client_count == 0) {
        LIST_REMOVE(client->user, link);
        free(client->user);
    }
    sched_unlock(client->sched);
    free(client);
}

bool sched_client_is_crowded(struct sched_client *client) {
    sched_lock(client->sched);
    const bool crowded = client->user->use_count >= OVERLAPS_MAX;
    sched_unlock(client->sched);
    return crowded;
}
