#include "daemon/device/feeder.h"

#include <stdio.h>
#include <stdlib.h>

struct devices {
    struct feeder *feeders[DEVICES_MAX];
    size_t count;
};

struct pin {
    size_t count;
    cl_mem buffers[DEVICES_MAX];
};

static void warn(const struct device_settings *settings, const char *what, const char *cause) {
    char line[2 * DEVICE_TEXT_MAX];
    (void)snprintf(line, sizeof line, "%s: %s", what, cause);
    settings->warn(settings->context, line);
}

static bool settings_suit(const struct device_settings *settings, const struct card *cards,
                          size_t count, char error[DEVICE_TEXT_MAX]) {
    for (size_t i = 0; i < count && settings->memory; i++) {
        const size_t least = engine_budget_min(&cards[i]), most = cards[i].info.memory;
        if (settings->memory >= least && settings->memory <= most)
            continue;
        (void)snprintf(error, DEVICE_TEXT_MAX,
                       "device-memory is %zu KiB, but device %u takes from %zu KiB to %zu MiB",
                       settings->memory >> 10, cards[i].info.index, least >> 10, most >> 20);
        return false;
    }
    return true;
}

/* All cards open at once, since each takes its driver a good part of a second. */
static void open_cards(struct devices *devices, const struct card *cards, size_t count,
                       const struct device_settings *settings, struct sched *sched) {
    char error[DEVICE_TEXT_MAX] = "out of memory";
    struct feeder *started[DEVICES_MAX];
    json_t *tuning = count ? tuning_load(settings->tuning_file, error) : NULL;
    if (count && !tuning)
        warn(settings, "the tuning file is ignored", error);
    for (size_t i = 0; i < count; i++)
        started[i] = feeder_start(&cards[i], settings, tuning);
    for (size_t i = 0; i < count; i++) {
        struct feeder *feeder = started[i];
        if (!feeder) {
            card_warn(&cards[i], settings, "not used, because its thread could not start");
            continue;
        }
        const bool joined = feeder_join(feeder, sched);
        for (size_t r = 0; r < feeder->engine.remark_count; r++)
            card_warn(&cards[i], settings, feeder->engine.remarks[r]);
        if (joined)
            devices->feeders[devices->count++] = feeder;
        else
            feeder_stop(feeder);
    }
    json_decref(tuning);
}

struct devices *devices_open(const struct device_settings *settings, struct sched *sched,
                             char error[DEVICE_TEXT_MAX]) {
    struct card cards[DEVICES_MAX];
    size_t count = settings->choice == DEVICES_NONE ? 0 : cards_discover(cards);
    if (!cards_choose(cards, &count, settings, error) ||
        !settings_suit(settings, cards, count, error))
        return NULL;
    struct devices *devices = calloc(1, sizeof *devices);
    if (devices)
        open_cards(devices, cards, count, settings, sched);
    else
        (void)snprintf(error, DEVICE_TEXT_MAX, "out of memory");
    return devices;
}

void devices_close(struct devices *devices) {
    for (size_t i = 0; i < devices->count; i++)
        feeder_stop(devices->feeders[i]);
    free(devices);
}

size_t devices_count(const struct devices *devices) {
    return devices->count;
}

const struct device_info *devices_info(const struct devices *devices, size_t device) {
    return &devices->feeders[device]->engine.card.info;
}

size_t devices_shortages(const struct devices *devices, size_t device) {
    return atomic_load(&devices->feeders[device]->shortages);
}

static bool wants_pins(const struct feeder *feeder) {
    return feeder->engine.pipeline.reach == REACH_PINNED && !atomic_load(&feeder->failed);
}

bool devices_want_pins(const struct devices *devices) {
    for (size_t i = 0; i < devices->count; i++)
        if (wants_pins(devices->feeders[i]))
            return true;
    return false;
}

struct pin *devices_pin(struct devices *devices, void *memory, size_t bytes) {
    struct pin *pin = calloc(1, sizeof *pin);
    for (size_t i = 0; pin && i < devices->count; i++) {
        if (!wants_pins(devices->feeders[i]))
            continue;
        cl_mem buffer = link_pin(devices->feeders[i]->engine.context, memory, bytes);
        if (!buffer) {
            devices_unpin(pin);
            return NULL;
        }
        pin->buffers[pin->count++] = buffer;
    }
    return pin;
}

void devices_unpin(struct pin *pin) {
    for (size_t i = 0; pin && i < pin->count; i++)
        clReleaseMemObject(pin->buffers[i]);
    free(pin);
}
