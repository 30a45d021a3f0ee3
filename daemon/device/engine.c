#include "daemon/device/engine.h"

#include "daemon/device/trial.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    SLOT_BYTES_MAX = 32 << 20, /* under a millisecond on the link */
    PROBE_BYTES_MAX = 16 << 20,
    TRIAL_EDGE = 2048,
};

/* Staging is bound by memcpy, which reaches about this on a few threads. Only a first guess. */
static const double staged_rate = 1.5e10;
/* Four commands in a row, each seen to finish before the next is enqueued. */
static const double job_latency = 1.5e-4;

__attribute__((format(printf, 2, 3))) static void remark(struct engine *engine, const char *format,
                                                         ...) {
    va_list arguments;
    va_start(arguments, format);
    /* The last remark is the one that says how it ended. */
    engine->remark_count = size_min(engine->remark_count + 1, REMARKS_MAX);
    (void)vsnprintf(engine->remarks[engine->remark_count - 1], sizeof *engine->remarks, format,
                    arguments);
    va_end(arguments);
}

size_t engine_budget_min(const struct card *card) {
    return card->info.is_gpu ? (card->capability ? 8 << 20 : 1 << 20) : 256 << 10;
}

static bool try_choice(struct engine *engine, const struct choice *choice, size_t memory) {
    const struct trial trial = {engine->context, engine->pipeline.queues[QUEUE_COMPUTE],
                                &engine->program, memory};
    struct device_info *info = &engine->card.info;
    char error[DEVICE_TEXT_MAX];
    info->kernel = variant_name(choice->recipe.variant);
    info->parameter_source = choice->source;
    recipe_describe(&choice->recipe, info->parameters);
    if (program_build(&engine->program, engine->context, &engine->card, &choice->recipe, error) &&
        trial_check(&trial, error))
        engine->spec.rates.flops = trial_rate(&trial, TRIAL_EDGE, 0, error);
    if (engine->spec.rates.flops > 0)
        return true;
    remark(engine, "the %s kernel with %s parameters %s", info->kernel, choice->source, error);
    program_release(&engine->program);
    return false;
}

static bool choose_kernel(struct engine *engine, const char *kernel, const json_t *tuning,
                          size_t memory) {
    struct choice choices[CHOICES_MAX];
    const size_t count = tuning_choices(tuning, &engine->card, kernel, choices);
    for (size_t i = 0; i < count; i++)
        if (try_choice(engine, &choices[i], memory))
            return true;
    if (count)
        remark(engine, "not used, because no kernel passed its self-test");
    else
        remark(engine, "not used, because it cannot run the %s kernel", kernel);
    return false;
}

static struct link_rates probe(const struct engine *engine, bool pin) {
    const struct pipeline *pipeline = &engine->pipeline;
    return link_probe(engine->context, pipeline->queues[QUEUE_UPLOAD], pipeline->slots[0].raw,
                      size_min(pipeline->slot_bytes, PROBE_BYTES_MAX), pin);
}

/* Whether pinning makes transfers direct varies by driver, and shows only in their speed. */
static bool choose_transfers(struct engine *engine, enum transfer_method method) {
    const bool on_host = !engine->card.info.is_gpu;
    struct link_rates rates = probe(engine, false);
    if (!(rates.up > 0)) {
        remark(engine, "not used, because its transfers failed their self-test");
        return false;
    }
    enum reach reach = on_host && method == TRANSFERS_AUTO ? REACH_ALL : REACH_NOTHING;
    if (method == TRANSFERS_DIRECT || (method == TRANSFERS_AUTO && !on_host)) {
        const struct link_rates pinned = probe(engine, true);
        /* A probe too small to tell the two apart gives pinning the benefit of the doubt. */
        const bool telling = engine->pipeline.slot_bytes >= PROBE_BYTES_MAX;
        const double needed = method == TRANSFERS_AUTO && telling ? 1.2 * rates.down : 0;
        if (pinned.down > fmin(needed, staged_rate)) {
            reach = REACH_PINNED;
            rates = pinned;
        } else {
            remark(engine, "transfers are staged, because pinned memory %s",
                   pinned.up > 0 ? "is no faster" : "failed its self-test");
        }
    }
    engine->pipeline.reach = reach;
    engine->card.info.direct = reach != REACH_NOTHING;
    engine->spec.rates.up = rates.up;
    engine->spec.rates.down = rates.down;
    return true;
}

bool engine_open(struct engine *engine, const struct device_settings *settings,
                 const json_t *tuning) {
    const struct card *card = &engine->card;
    const size_t budget = settings->memory ? settings->memory : card->info.memory / 2;
    const size_t slot_bytes =
        size_min(size_min(budget / 128, SLOT_BYTES_MAX), card->buffer_max) / 1024 * 1024;
    cl_int status = CL_INVALID_DEVICE;
    if (budget >= engine_budget_min(card) && slot_bytes)
        engine->context = clCreateContext(NULL, 1, &card->id, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        status = pipeline_open(&engine->pipeline, engine->context, card->id, slot_bytes);
    if (status != CL_SUCCESS) {
        remark(engine, "not used, because opening it gave OpenCL error %d", status);
        return false;
    }
    struct worker_spec *spec = &engine->spec;
    spec->budget = budget - SLOTS * slot_bytes;
    if (!choose_kernel(engine, settings->kernel, tuning,
                       size_min(spec->budget, card->buffer_max)) ||
        !choose_transfers(engine, settings->transfers))
        return false;
    const struct geometry *geometry = &engine->program.geometry;
    spec->padding = (struct padding){geometry->tile_rows, geometry->tile_cols, geometry->depth};
    /* Kernels count elements in 32 bits. */
    spec->buffer_max = size_min(card->buffer_max, (size_t)INT32_MAX * sizeof(double));
    spec->transfer_max = slot_bytes;
    spec->compute_units = card->compute_units;
    spec->rates.latency = job_latency;
    engine->pipeline.program = &engine->program;
    engine->pipeline.rates[QUEUE_UPLOAD] = spec->rates.up;
    engine->pipeline.rates[QUEUE_COMPUTE] = spec->rates.flops;
    engine->pipeline.rates[QUEUE_DOWNLOAD] = spec->rates.down;
    engine->pipeline.stock.budget = spec->budget;
    return true;
}

void engine_close(struct engine *engine) {
    pipeline_close(&engine->pipeline);
    program_release(&engine->program);
    if (engine->context)
        clReleaseContext(engine->context);
}
