#include "client/lib/settings.h"

#include "client/lib/crew.h"
#include "client/lib/headroom.h"
#include "client/lib/report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Passes a unit such as "G", "GB" or "GiB", all powers of 1024, and returns its bytes. */
static uint64_t read_unit(const char **text) {
    static const char letters[] = "KMGT";
    const char *letter = **text ? strchr(letters, toupper((unsigned char)**text)) : NULL;
    if (letter)
        *text += strncasecmp(*text + 1, "iB", 2) == 0 ? 2 : 1;
    if (toupper((unsigned char)**text) == 'B')
        ++*text;
    return letter ? (uint64_t)1 << 10 * (letter - letters + 1) : 1;
}

static bool parse_number(const char *text, bool with_unit, uint64_t *value) {
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    text = skip_spaces(end);
    uint64_t unit = with_unit ? read_unit(&text) : 1;
    return errno == 0 && !*skip_spaces(text) && !__builtin_mul_overflow(number, unit, value);
}

/* Leaves `value` alone if the variable is unset or empty. */
static enum error read_variable(const char *name, bool is_size, uint64_t *value) {
    const char *text = secure_getenv(name);
    if (!text || !*text || parse_number(text, is_size, value))
        return ERROR_OK;
    return REPORT(ERROR_INVALID, "%s is \"%.40s\", but must be %s", name, text,
                  is_size ? "a size such as 512M or 4G" : "a whole number");
}

static bool read_rank(uint64_t *rank) {
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = getenv(names[i]);
        if (text && parse_number(text, false, rank))
            return true;
    }
    return false;
}

/* The largest count in a list such as Slurm's "4(x2),3", or 0. */
static size_t largest_count(const char *list) {
    size_t largest = 0;
    while (list && isdigit((unsigned char)*list)) {
        size_t count = strtoul(list, NULL, 10);
        largest = count > largest ? count : largest;
        const char *comma = strchr(list, ',');
        list = comma ? comma + 1 : NULL;
    }
    return largest;
}

/* Slurm comes last: under mpirun, its tasks are the launcher's helpers. */
static size_t read_local_ranks(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                        "MV2_COMM_WORLD_LOCAL_SIZE", "PALS_LOCAL_SIZE",
                                        "SLURM_STEP_TASKS_PER_NODE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t count = largest_count(getenv(names[i]));
        if (count > 0)
            return count;
    }
    return 1;
}

/* An eighth of the memory, shared among the ranks: as the node's cores are, or evenly if that gives
 * less, as it does when they are not bound. */
static uint64_t default_staging(size_t ranks) {
    const double least = 64.0 * (1 << 20), most = 4096.0 * (1 << 20);
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double share = memory / 8 * (double)crew_cores() / (double)sysconf(_SC_NPROCESSORS_ONLN);
    double even = headroom_read("").limit / 8 / (double)ranks;
    share = even < share ? even : share;
    return (uint64_t)(share < least ? least : share > most ? most : share);
}

enum error settings_read(struct settings *settings) {
    *settings = (struct settings){.local_ranks = read_local_ranks()};
    uint64_t staging = default_staging(settings->local_ranks), threads = 0;
    enum error error = read_variable("DGEMMD_STAGING", true, &staging);
    if (!error)
        error = read_variable("DGEMMD_COPY_THREADS", false, &threads);
    if (!error)
        error = read_variable("DGEMMD_TRUST_UID", false, &settings->trusted_user);
    settings->staging_bytes = staging;
    settings->copy_threads = threads;
    settings->has_rank = read_rank(&settings->rank);
    return error;
}
