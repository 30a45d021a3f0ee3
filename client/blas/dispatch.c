#include "client/blas/dispatch.h"

#include "client/blas/clock.h"
#include "client/blas/remote.h"
#include "client/blas/report.h"
#include "client/blas/say.h"
#include "client/blas/settings.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

_Atomic double dispatch_threshold = -INFINITY;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct settings settings; /* constant after `once` */
static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct process process; /* under that lock too */
static atomic_flag warned = ATOMIC_FLAG_INIT;

/* Set while this thread is in the local BLAS, whose cblas_dgemm may call dgemm_. */
static _Thread_local bool inside;

/* What is left of a call, and where its times are booked. */
struct work {
    const struct local *local;
    struct account *account; /* NULL unless the mode is auto */
    struct call rest;
};

/* The accounts are estimates, so one that another thread left half written does no harm. */
static void start_child(void) {
    pthread_mutex_init(&accounts_lock, NULL);
    process.staged = 0;
    atomic_flag_clear(&warned);
    report_reset();
    remote_forget();
}

/* OpenMP may bind the calling thread to one core, and still give the BLAS many. */
static unsigned own_cores(void) {
    cpu_set_t set[8];
    long cores = sched_getaffinity(0, sizeof set, set) == 0 ? CPU_COUNT_S(sizeof set, set) : 1;
    const char *threads = getenv("OMP_NUM_THREADS");
    long wanted = threads ? strtol(threads, NULL, 10) : 0;
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (wanted <= 0 && (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES")))
        wanted = online;
    return (unsigned)MAX(cores, MIN(wanted, online));
}

static void start(void) {
    settings = settings_read();
    process.cores = own_cores();
    pthread_atfork(NULL, NULL, start_child);
    if (!settings.report && settings.offload != OFFLOAD_ALWAYS)
        dispatch_threshold = settings.offload == OFFLOAD_AUTO ? POLICY_SMALL_FLOPS : INFINITY;
}

__attribute__((destructor)) static void finish(void) {
    report_print();
}

/* Takes the first `columns` off the work, and returns their flops. */
static double settle(struct work *work, int64_t columns, enum fate fate) {
    struct call part = call_part(&work->rest, 0, columns);
    work->rest = call_part(&work->rest, columns, call_columns(&work->rest));
    if (settings.report)
        report_flops(part.routine, fate, call_flops(&part));
    return call_flops(&part);
}

static void book_kept(struct account *account, double flops, double seconds) {
    pthread_mutex_lock(&accounts_lock);
    policy_kept(account, flops, seconds);
    pthread_mutex_unlock(&accounts_lock);
}

/* `served` is NULL if the call was declined. */
static void book_asked(struct account *account, const struct call *served, double flops,
                       double seconds) {
    pthread_mutex_lock(&accounts_lock);
    policy_asked(account, flops, seconds, served ? policy_staged(&process, served) : 0);
    pthread_mutex_unlock(&accounts_lock);
}

static void keep(struct work *work, int64_t columns, enum fate fate) {
    struct call part = call_part(&work->rest, 0, columns);
    double since = work->account ? clock_seconds() : 0;
    inside = true;
    local_run(work->local, &part);
    inside = false;
    double flops = settle(work, columns, fate);
    if (work->account)
        book_kept(work->account, flops, clock_seconds() - since);
}

static void complain(const char *cause) {
    if (settings.strict)
        say_and_abort("%s; aborting because DGEMMD_STRICT is set", cause);
    if (!atomic_flag_test_and_set(&warned))
        say("%s; using the local BLAS until the daemon serves again", cause);
}

/* Whatever the answer, the columns that the daemon did not finish are as they were. */
static enum fate offer(struct work *work, double worthwhile) {
    double since = clock_seconds();
    struct answer answer;
    remote_run(&work->rest, worthwhile, &settings, &answer);
    if (answer.cause[0])
        complain(answer.cause);
    const struct call asked = work->rest;
    double flops = settle(work, answer.done, FATE_SERVED);
    /* A failure is paid for by the pause that follows it, and says nothing about this shape. */
    if (work->account && (answer.fate == FATE_SERVED || answer.fate == FATE_DECLINED))
        book_asked(work->account, answer.fate == FATE_SERVED ? &asked : NULL, flops,
                   clock_seconds() - since);
    return answer.fate;
}

static struct terms terms_for(const struct work *work) {
    pthread_mutex_lock(&accounts_lock);
    struct terms terms = policy_terms(work->account, &work->rest, process);
    pthread_mutex_unlock(&accounts_lock);
    return terms;
}

static enum fate bargain(struct work *work) {
    struct terms terms = terms_for(work);
    enum fate fate = terms.ask ? offer(work, terms.worthwhile) : FATE_NOT_ASKED;
    if (fate != FATE_DECLINED || terms.sample == 0)
        return fate;
    /* The daemon cannot beat a perfect BLAS, but it may beat this one. */
    keep(work, terms.sample, fate);
    terms = terms_for(work);
    return terms.ask ? offer(work, terms.worthwhile) : fate;
}

static enum fate route(struct work *work, struct local *local) {
    const struct call *call = &work->rest;
    if (call->m == 0 || call->n == 0)
        return FATE_EMPTY;
    if (settings.offload != OFFLOAD_AUTO)
        return settings.offload == OFFLOAD_ALWAYS ? offer(work, 0) : FATE_NEVER;
    /* With alpha = 0 there is no arithmetic to win, nor to time. */
    if (call_flops(call) < POLICY_SMALL_FLOPS || call->alpha == 0)
        return FATE_SMALL;
    work->account = &local->accounts[policy_kind(call)];
    return bargain(work);
}

bool dispatch(struct local *local, const struct call *call) {
    if (inside)
        return false;
    int saved = errno;
    pthread_once(&once, start);
    enum fate fate = FATE_INVALID;
    if (call_valid(call)) {
        struct work work = {.local = local, .rest = *call};
        fate = route(&work, local);
        if (call_columns(&work.rest) > 0)
            keep(&work, call_columns(&work.rest), fate);
    }
    if (settings.report)
        report_call(call->routine, fate);
    errno = saved;
    return fate != FATE_INVALID;
}
