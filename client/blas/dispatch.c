#include "client/blas/dispatch.h"

#include "client/blas/remote.h"
#include "client/blas/report.h"
#include "client/blas/say.h"
#include "client/blas/settings.h"
#include "client/blas/signals.h"
#include "proto/clock.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

_Atomic uint64_t dispatch_threshold;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_bool started;
static struct settings settings; /* constant once started */
static pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct process process; /* under that lock too */
static atomic_flag warned = ATOMIC_FLAG_INIT;

/* The call that this thread has just handed to the local BLAS, whose cblas_dgemm may pass it on to
 * dgemm_. A longjmp() can leave this behind, so it is believed only of the thread's very next call,
 * and only if that is for the same output, to another function, and a little deeper in the stack.
 */
struct handover {
    const struct binding *binding;
    const void *output;
    uintptr_t stack;
};
static _Thread_local struct handover handover;
enum { WRAPPER_STACK_MAX = 2048 }; /* bytes of stack between the two calls */

/* One call in progress, which belongs to the calling thread. */
struct work {
    struct binding *binding;
    const struct frame *frame;
    struct policy_account *account; /* NULL unless the call is timed */
    uint64_t arithmetic; /* the program's floating-point state, which our own sums must spare */
    struct call rest;
    bool whole; /* nothing has been taken off the rest */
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
        dispatch_threshold =
            settings.offload == OFFLOAD_AUTO ? POLICY_SMALL_FLOPS : DISPATCH_NOTHING;
    started = true;
}

__attribute__((noinline)) static void start_once(void) {
    const sigset_t before = signals_block();
    pthread_once(&once, start);
    signals_restore(&before);
}

__attribute__((destructor)) static void finish(void) {
    report_print();
}

static sigset_t lock_accounts(void) {
    const sigset_t before = signals_block();
    pthread_mutex_lock(&accounts_lock);
    return before;
}

static void unlock_accounts(const sigset_t *before) {
    pthread_mutex_unlock(&accounts_lock);
    signals_restore(before);
}

/* NULL if there is no memory for it. */
static struct policy_account *account_for(const struct work *work) {
    const sigset_t before = lock_accounts();
    if (!work->binding->accounts)
        work->binding->accounts = calloc(POLICY_KINDS, sizeof(struct policy_account));
    struct policy_account *accounts = work->binding->accounts;
    unlock_accounts(&before);
    return accounts ? &accounts[policy_kind(&work->rest)] : NULL;
}

static void book_kept(struct policy_account *account, double flops, double seconds) {
    const sigset_t before = lock_accounts();
    policy_kept(account, flops, seconds);
    unlock_accounts(&before);
}

/* `served` is NULL if the call was declined. */
static void book_asked(struct policy_account *account, const struct call *served, double flops,
                       double seconds) {
    const sigset_t before = lock_accounts();
    policy_asked(account, flops, seconds, served ? policy_staged(&process, served) : 0);
    unlock_accounts(&before);
}

static struct terms terms_for(const struct work *work) {
    const sigset_t before = lock_accounts();
    struct terms terms = policy_terms(work->account, &work->rest, process);
    unlock_accounts(&before);
    return terms;
}

/* Takes `columns` that are done off the work, and returns their flops. */
static double settle(struct work *work, int64_t columns, enum fate fate) {
    if (columns == 0)
        return 0;
    const double before = call_flops(&work->rest);
    work->rest = call_rest(&work->rest, (size_t)columns);
    const double flops = before - call_flops(&work->rest);
    work->whole = false;
    if (settings.report)
        report_flops(work->binding->name, fate, flops);
    return flops;
}

static const void *output_of(const struct call *call) {
    return call->operands[call_output(call)].data;
}

static bool was_handed_over(const struct work *work) {
    const struct handover last = handover;
    handover.binding = NULL;
    return last.binding && last.binding != work->binding && last.output == output_of(&work->rest) &&
           last.stack - (uintptr_t)work->frame < WRAPPER_STACK_MAX;
}

/* With no `part`, the function gets the caller's own arguments. */
static void run_locally(struct work *work, struct call *part) {
    const struct binding *binding = work->binding;
    handover = (struct handover){binding, output_of(part ? part : &work->rest),
                                 (uintptr_t)__builtin_frame_address(0)};
    arithmetic_restore(work->arithmetic);
    if (part)
        arguments_call(binding->function, binding->name, part);
    else
        arguments_forward(binding->function, binding->name, work->frame);
    work->arithmetic = arithmetic_hold();
    handover.binding = NULL;
}

static void keep(struct work *work, int64_t columns, enum fate fate) {
    struct call part = call_part(&work->rest, range_all((size_t)columns));
    double since = work->account ? clock_now() : 0;
    run_locally(work, work->whole && columns == call_columns(&work->rest) ? NULL : &part);
    double flops = settle(work, columns, fate);
    if (work->account)
        book_kept(work->account, flops, clock_now() - since);
}

static void complain(const char *cause) {
    if (settings.strict)
        say_and_abort("%s; aborting because DGEMMD_STRICT is set", cause);
    if (!atomic_flag_test_and_set(&warned))
        say("%s; using the local BLAS until the daemon serves again", cause);
}

/* Whatever the answer, the columns that the daemon did not finish are as they were. Not inlined,
 * so that its locals are off the stack when the local BLAS runs. */
__attribute__((noinline)) static enum fate offer(struct work *work, double worthwhile) {
    double since = clock_now();
    struct answer answer;
    remote_run(&work->rest, worthwhile, &settings, &answer);
    if (answer.cause[0])
        complain(answer.cause);
    const struct call asked = work->rest;
    double flops = settle(work, answer.done, FATE_SERVED);
    /* A failure is paid for by the pause that follows it, and says nothing about this shape. */
    if (work->account && (answer.fate == FATE_SERVED || answer.fate == FATE_DECLINED))
        book_asked(work->account, answer.fate == FATE_SERVED ? &asked : NULL, flops,
                   clock_now() - since);
    return answer.fate;
}

static enum fate bargain(struct work *work) {
    struct terms terms = terms_for(work);
    enum fate fate = terms.ask ? offer(work, terms.worthwhile) : FATE_NOT_ASKED;
    if (fate != FATE_DECLINED || terms.sample == 0 || !call_splits(&work->rest))
        return fate;
    /* The daemon cannot beat a perfect BLAS, but it may beat this one. */
    keep(work, terms.sample, fate);
    terms = terms_for(work);
    return terms.ask ? offer(work, terms.worthwhile) : fate;
}

/* Why a call must stay local, or FATE_SERVED if nothing says so. */
__attribute__((noinline)) static enum fate reason_to_keep(const struct call *call) {
    struct cause cause;
    if (call_check(call, &cause) || call_check_pointers(call, &cause))
        return FATE_INVALID;
    if (!call_uses(call, call_output(call)))
        return FATE_EMPTY;
    if (settings.offload == OFFLOAD_NEVER)
        return FATE_NEVER;
    /* With alpha = 0 there is no arithmetic to win, nor to time. */
    if (settings.offload == OFFLOAD_AUTO &&
        (call_flops(call) < POLICY_SMALL_FLOPS || call->alpha == 0))
        return FATE_SMALL;
    if (!arithmetic_is_default())
        return FATE_ROUNDING;
    return call_check_overlap(call, &cause) ? FATE_OVERLAP : FATE_SERVED;
}

static enum fate route(struct work *work) {
    enum fate fate = reason_to_keep(&work->rest);
    if (fate == FATE_INVALID || fate == FATE_EMPTY) {
        run_locally(work, NULL);
        return fate;
    }
    if (fate == FATE_SERVED && settings.offload == OFFLOAD_ALWAYS) {
        fate = offer(work, 0);
    } else if (fate == FATE_SERVED) {
        work->account = account_for(work);
        fate = work->account ? bargain(work) : FATE_NOT_ASKED;
    }
    if (call_columns(&work->rest) > 0)
        keep(work, call_columns(&work->rest), fate);
    return fate;
}

/* False if the call's arguments cannot be read. */
static bool run(struct work *work) {
    struct binding *binding = work->binding;
    if (!started)
        start_once();
    if (dispatch_threshold == DISPATCH_NOTHING)
        return false;
    enum width width = binding->width;
    if (width == WIDTH_UNTRIED)
        binding->width = width = width_measure(&binding->probe);
    enum fate fate = FATE_WIDTH;
    if (width != WIDTH_UNKNOWN) {
        arguments_read(&work->rest, binding->name, width, work->frame);
        if (was_handed_over(work)) {
            run_locally(work, NULL);
            return true;
        }
        fate = route(work);
    }
    if (settings.report)
        report_call(binding->name, fate);
    return fate != FATE_WIDTH;
}

bool dispatch(struct binding *binding, const struct frame *frame) {
    const int saved = errno;
    struct work work = {
        .binding = binding, .frame = frame, .arithmetic = arithmetic_hold(), .whole = true};
    const bool done = run(&work);
    arithmetic_restore(work.arithmetic);
    errno = saved;
    return done;
}
