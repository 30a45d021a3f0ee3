#include "daemon/cpu/load.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 256 };
/* The columns of a "cpuN" line of /proc/stat. Those after STEAL repeat time counted before. */
enum { TICKS_IDLE = 3, TICKS_IOWAIT = 4, TICKS_STEAL = 7 };

/* The line reads "0.20 0.18 0.12 3/80 11206", where 3 threads are runnable. */
static unsigned read_runnable(void) {
    FILE *file = fopen("/proc/loadavg", "re");
    if (!file)
        return 0;
    char line[LINE_BYTES];
    char *slash = fgets(line, sizeof line, file) ? strchr(line, '/') : NULL;
    fclose(file);
    const char *space = slash ? memrchr(line, ' ', (size_t)(slash - line)) : NULL;
    return space ? (unsigned)strtoul(space, NULL, 10) : 0;
}

static void add_processor(struct load_sample *sample, char *ticks) {
    sample->outside++;
    for (int column = 0; column <= TICKS_STEAL; column++) {
        const double count = (double)strtoull(ticks, &ticks, 10);
        sample->outside_total += count;
        if (column != TICKS_IDLE && column != TICKS_IOWAIT)
            sample->outside_busy += count;
    }
}

static void read_outside(const struct placement *placement, struct load_sample *sample) {
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return;
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, file) && !strncmp(line, "cpu", 3)) {
        char *rest = line + 3;
        if (isdigit((unsigned char)*rest) &&
            !placement_allows(placement, (unsigned)strtoul(rest, &rest, 10)))
            add_processor(sample, rest);
    }
    fclose(file);
}

struct load_sample load_read(const struct placement *placement) {
    struct load_sample sample = {.runnable = read_runnable()};
    if (placement_is_confined(placement))
        read_outside(placement, &sample);
    return sample;
}

/* The kernel counts runnable threads only for the whole node. Those that keep other cores busy,
 * such as another job's under Slurm, are no rivals. */
static double busy_outside(struct load_sample from, struct load_sample to) {
    const double total = to.outside_total - from.outside_total;
    return total > 0 ? to.outside * (to.outside_busy - from.outside_busy) / total : 0;
}

unsigned load_rivals(struct load *load, struct load_sample sample, unsigned own) {
    const double others = (double)sample.runnable - own - busy_outside(load->last, sample);
    const unsigned rivals = (unsigned)lround(fmax(others, 0));
    /* What shows in only one sample was passing through, like a client that submits and waits. */
    const unsigned lasting = (unsigned)size_min(rivals, load->last_rivals);
    *load = (struct load){.last = sample, .last_rivals = rivals};
    return lasting;
}
