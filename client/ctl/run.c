/* dgemmctl run: a command with the drop-in BLAS, and a daemon for it. */
#include "client/blas/settings.h"
#include "client/ctl/attachment.h"
#include "client/ctl/cli.h"
#include "client/ctl/collection.h"
#include "client/ctl/commands.h"
#include "client/ctl/locate.h"
#include "client/ctl/probe.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: dgemmctl run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "Runs COMMAND with the drop-in BLAS, and with a private daemon if none answers.\n"
    "The ranks of one launch on one node share their private daemon.\n"
    "\n"
    "  --report     print a table of this node's calls and their seconds at the end\n"
    "  --pblas-block N\n"
    "               make ScaLAPACK multiply in panels N deep, such as 4096; all ranks need the "
    "same\n"
    "  --private    start a private daemon even if one answers\n"
    "  --unshared   the same, and share it with no other rank\n"
    "  --config FILE, --devices LIST, --cpu-threads N, --tile N, --device-memory SIZE\n"
    "               as for dgemmd; each implies --private\n";

struct run_options {
    bool private, unshared, report;
    const char *flags[MONITOR_FLAGS_MAX + 1]; /* for the daemon, ending with NULL */
    size_t flag_count;
    char **command;
};

static void pass_on(struct run_options *run, const char *flag, const char *value) {
    if (run->flag_count + 2 > MONITOR_FLAGS_MAX)
        refuse("run takes at most %d options for the daemon", MONITOR_FLAGS_MAX / 2 - 1);
    run->flags[run->flag_count++] = flag;
    run->flags[run->flag_count++] = value;
}

static void set_pblas_block(void) {
    char block[sizeof "4294967295"];
    snprintf(block, sizeof block, "%u", cli_count("--pblas-block", PBLAS_BLOCK_MAX));
    if (setenv("DGEMMD_PBLAS_BLOCK", block, 1) != 0)
        err(EXIT_TROUBLE, "cannot set DGEMMD_PBLAS_BLOCK");
}

/* It shows the daemon's warnings itself, without their advice to run it. */
static bool is_doctor(char **command) {
    const char *slash = strrchr(command[0], '/');
    return strcmp(slash ? slash + 1 : command[0], "dgemmctl") == 0 && command[1] &&
           strcmp(command[1], "doctor") == 0;
}

static void parse(struct run_options *run, int argc, char **argv) {
    static const char *const passed[] = {"--config", "--devices", "--cpu-threads", "--tile",
                                         "--device-memory"};
    enum { PASSED = COUNT_OF(passed) };
    struct option options[] = {[PASSED] = {"private", no_argument, NULL, 'p'},
                               {"unshared", no_argument, NULL, 'u'},
                               {"report", no_argument, NULL, 'r'},
                               {"pblas-block", required_argument, NULL, 'b'},
                               CLI_COMMON_OPTIONS};
    for (int i = 0; i < PASSED; i++)
        options[i] = (struct option){passed[i] + 2, required_argument, NULL, 1 + i};
    const struct cli cli = {argc, argv, USAGE, options, .command_follows = true};
    bool configured = false;
    for (int found; (found = cli_option(&cli));) {
        if (found <= PASSED)
            pass_on(run, passed[found - 1], optarg);
        if (found == 'b')
            set_pblas_block();
        configured |= found == 1;
        run->report |= found == 'r';
        run->unshared |= found == 'u';
        run->private |= found != 'r' && found != 'b';
    }
    if (optind == argc)
        refuse("run needs a command, as in: dgemmctl run -- mpirun -np 8 ./xhpl");
    run->command = argv + optind;
    /* Standard error is the command's, unless a configuration of the user's own says otherwise. */
    if (!configured)
        pass_on(run, "--log-level", is_doctor(run->command) ? "error" : "warning");
}

static void prepend(const char *variable, const char *item) {
    const char *old = getenv(variable);
    char *value = NULL;
    if (asprintf(&value, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0 ||
        setenv(variable, value, 1) != 0)
        err(EXIT_TROUBLE, "cannot set %s", variable);
    free(value);
}

/* It is installed beside libdgemmclient, wherever that is, and built in the next folder. */
static void locate_dropin(char path[PATH_MAX]) {
    Dl_info client;
    char folder[PATH_MAX];
    if (!dladdr(dlsym(RTLD_DEFAULT, "dgemmc_connect"), &client) ||
        !realpath(client.dli_fname, folder))
        errx(EXIT_TROUBLE, "cannot tell where libdgemmclient was loaded from");
    dirname(folder);
    if (!locate_in(folder, "libdgemmblas.so", path) &&
        !locate_in(folder, "../blas/libdgemmblas.so", path))
        errx(EXIT_TROUBLE, "libdgemmblas.so is not installed in %s", folder);
    if (strchr(path, ':'))
        errx(EXIT_TROUBLE, "the loader cannot preload %s, because its path has a colon", path);
}

static void preload(char *library) {
    /* LD_PRELOAD also splits at spaces, which LD_LIBRARY_PATH does not. */
    if (strchr(library, ' ')) {
        char *slash = strrchr(library, '/');
        *slash = '\0';
        prepend("LD_LIBRARY_PATH", library);
        library = slash + 1;
    }
    prepend("LD_PRELOAD", library);
    /* The drop-in sets this itself, but not in a program that has its own default options. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static _Noreturn void become(char **command, char *library) {
    preload(library);
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    complain("cannot run %s: %s", command[0], strerror(errno));
    _exit(status);
}

/* Every signal but those that stop a process, so that a shell can suspend the whole group. */
static sigset_t relayed_signals(void) {
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    return signals;
}

static int relay(pid_t child, const sigset_t *signals) {
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(signals, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* A terminal's keys reach the child by themselves, and mpirun takes a second Ctrl-C as an
         * order to stop without cleaning up. */
        bool typed = info.si_code == SI_KERNEL &&
                     (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
        if (!typed)
            kill(child, number);
    }
    return status;
}

/* The command's wait status. */
static int supervise(char **command, char *library) {
    sigset_t signals = relayed_signals();
    sigset_t before;
    sigprocmask(SIG_BLOCK, &signals, &before);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        err(EXIT_TROUBLE, "cannot start the command");
    if (child == 0) {
        /* The one signal that cannot be relayed. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_TROUBLE);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command, library);
    }
    return relay(child, &signals);
}

/* Shells and launchers tell a signal from an exit status. The core dump is the command's alone. */
static int end_like(int status) {
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return EXIT_SIGNAL + WTERMSIG(status);
}

static int supervise_and_report(const struct run_options *run, char *library) {
    struct collection collection;
    if (run->report && !collection_open(&collection))
        return W_EXITCODE(EXIT_TROUBLE, 0);
    const int status = supervise(run->command, library);
    if (run->report)
        collection_close(&collection);
    return status;
}

static int supervise_with_daemon(const struct run_options *run, char *library) {
    char daemon[PATH_MAX];
    locate_daemon(daemon);
    struct attachment attachment;
    if (!attachment_open(&attachment, daemon, run->flags, !run->unshared))
        return W_EXITCODE(EXIT_TROUBLE, 0);
    if (setenv("DGEMMD_SOCKET", attachment.message.socket, 1) != 0)
        err(EXIT_TROUBLE, "cannot set DGEMMD_SOCKET");
    const int status = supervise_and_report(run, library);
    attachment_close(&attachment);
    return status;
}

int run_main(int argc, char **argv) {
    struct run_options run = {0};
    parse(&run, argc, argv);
    char library[PATH_MAX];
    locate_dropin(library);
    const bool needs_daemon = run.private || !probe_daemon();
    if (!needs_daemon && !run.report)
        become(run.command, library);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, no child can be waited for */
    return end_like(needs_daemon ? supervise_with_daemon(&run, library)
                                 : supervise_and_report(&run, library));
}
