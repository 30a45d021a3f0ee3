#include "client/ctl/keeper.h"

#include <dgemmclient.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READY_POLL_MS = 5,
    STOP_PATIENCE_MS = 5000, /* a daemon with no clients left has nothing to drain */
    RESTARTS_MAX = 3,        /* regains a GPU after a fault, without looping on a dead one */
};

/* Where the keeper puts the descriptors that it keeps. It closes all others: a launcher waits for
 * every holder of a rank's pipes. */
enum { FOUNDER_FD = 3, DOOR_FD, FIRST_FREE_FD };

struct keeper {
    const struct keeper_orders *orders;
    struct welcome welcome;
    char folder[sizeof(struct welcome) - sizeof "/socket"];
    int signals, events;
    int door, last_guest; /* or -1 */
    pid_t daemon;         /* 0 while there is none */
    unsigned restarts, guests;
    bool ready, ending;
};

bool keeper_same_user(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == geteuid();
}

static void detach(const struct keeper_orders *orders) {
    /* Away from the signals that a terminal or a launcher sends to the founder's group. */
    setsid();
    const int sources[FIRST_FREE_FD] = {open("/dev/null", O_RDONLY), orders->log, orders->log,
                                        orders->founder, orders->door};
    int copies[FIRST_FREE_FD];
    for (int fd = 0; fd < FIRST_FREE_FD; fd++)
        copies[fd] = fcntl(sources[fd], F_DUPFD, FIRST_FREE_FD);
    for (int fd = 0; fd < FIRST_FREE_FD; fd++)
        if (dup3(copies[fd], fd, fd > STDERR_FILENO ? O_CLOEXEC : 0) < 0)
            close(fd);
    closefrom(FIRST_FREE_FD);
    struct rlimit files; /* one for each rank of the node */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static void watch(const struct keeper *keeper, int fd) {
    if (epoll_ctl(keeper->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}))
        err(EXIT_FAILURE, "cannot watch a descriptor");
}

static void watch_signals(struct keeper *keeper) {
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    keeper->signals = signalfd(-1, &signals, SFD_CLOEXEC);
    keeper->events = epoll_create1(EPOLL_CLOEXEC);
    watch(keeper, keeper->signals);
}

/* A folder may be missing, as in a batch job, or too deep for a socket's name. */
static bool make_folder(struct keeper *keeper) {
    const char *const bases[] = {getenv("TMPDIR"), "/tmp", getenv("XDG_RUNTIME_DIR"), "/dev/shm"};
    for (size_t i = 0; i < sizeof bases / sizeof *bases; i++) {
        if (!bases[i] || bases[i][0] != '/')
            continue;
        int length = snprintf(keeper->folder, sizeof keeper->folder, "%s/dgemmd-XXXXXX", bases[i]);
        if ((size_t)length < sizeof keeper->folder && mkdtemp(keeper->folder)) {
            snprintf(keeper->welcome.socket, sizeof keeper->welcome.socket, "%s/socket",
                     keeper->folder);
            return true;
        }
    }
    warn("cannot make a folder for the daemon's socket; set TMPDIR");
    return false;
}

static void start_daemon(struct keeper *keeper) {
    const char *argv[KEEPER_FLAGS_MAX + 4] = {keeper->orders->daemon, "--socket",
                                              keeper->welcome.socket};
    for (size_t i = 0; keeper->orders->flags[i]; i++)
        argv[3 + i] = keeper->orders->flags[i];
    pid_t pid = fork();
    if (pid == 0) {
        sigset_t none;
        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        /* Inside a service, these are the service's own. */
        unsetenv("NOTIFY_SOCKET");
        unsetenv("WATCHDOG_USEC");
        execvp(argv[0], (char *const *)argv);
        warn("cannot run %s", argv[0]);
        _exit(EXIT_FAILURE);
    }
    if (pid < 0)
        warn("cannot start the daemon");
    keeper->daemon = pid > 0 ? pid : 0;
}

static int next_signal(const struct keeper *keeper) {
    struct signalfd_siginfo info;
    return read(keeper->signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

static void stop_daemon(const struct keeper *keeper) {
    if (!keeper->daemon)
        return;
    kill(keeper->daemon, SIGCONT); /* first: a later one would upset a tracer of its exit */
    kill(keeper->daemon, keeper->ready ? SIGTERM : SIGKILL);
    while (waitpid(keeper->daemon, NULL, WNOHANG) == 0) {
        if (poll(&(struct pollfd){keeper->signals, POLLIN, 0}, 1, STOP_PATIENCE_MS) > 0)
            next_signal(keeper);
        else
            kill(keeper->daemon, SIGKILL);
    }
}

static void take_signal(struct keeper *keeper) {
    if (next_signal(keeper) == SIGTERM)
        keeper->ending = true;
    int status = 0;
    if (!keeper->daemon || waitpid(keeper->daemon, &status, WNOHANG) <= 0)
        return;
    keeper->daemon = 0;
    if (WIFSIGNALED(status))
        warnx("the private daemon ended: %s", strsignal(WTERMSIG(status)));
    if (keeper->ready && !keeper->ending && status != 0 && keeper->restarts++ < RESTARTS_MAX)
        start_daemon(keeper);
}

static void greet(const struct keeper *keeper, int guest) {
    send(guest, &keeper->welcome, sizeof keeper->welcome, MSG_NOSIGNAL);
}

/* Those still waiting outside are turned away, and found a keeper of their own. */
static void close_door(struct keeper *keeper) {
    if (keeper->door >= 0)
        close(keeper->door);
    keeper->door = -1;
}

static void admit(struct keeper *keeper) {
    int guest = accept4(keeper->door, NULL, NULL, SOCK_CLOEXEC);
    if (guest < 0 && errno == EMFILE)
        close_door(keeper);
    if (guest < 0)
        return;
    if (!keeper_same_user(guest)) {
        close(guest);
        return;
    }
    watch(keeper, guest);
    keeper->guests++;
    greet(keeper, guest);
}

static void serve(struct keeper *keeper, int timeout_ms) {
    struct epoll_event event;
    if (epoll_wait(keeper->events, &event, 1, timeout_ms) != 1)
        return;
    if (event.data.fd == keeper->signals)
        take_signal(keeper);
    else if (event.data.fd == keeper->door)
        admit(keeper);
    else if (--keeper->guests > 0)
        close(event.data.fd);
    else
        keeper->last_guest = event.data.fd;
    keeper->ending |= keeper->guests == 0;
}

static bool answers(const char *socket) {
    struct dgemmc_client *client = NULL;
    if (dgemmc_connect(socket, &client) != DGEMMC_OK)
        return false;
    dgemmc_disconnect(client);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void keep(struct keeper *keeper) {
    start_daemon(keeper);
    while (keeper->daemon && !keeper->ending && !keeper->ready) {
        serve(keeper, READY_POLL_MS);
        keeper->ready = answers(keeper->welcome.socket);
    }
    if (keeper->ready) {
        greet(keeper, FOUNDER_FD);
        if (keeper->door >= 0)
            watch(keeper, keeper->door);
        while (!keeper->ending)
            serve(keeper, -1);
    }
    close_door(keeper);
    stop_daemon(keeper);
}

void keeper_main(const struct keeper_orders *orders) {
    struct keeper keeper = {
        .orders = orders, .door = orders->door >= 0 ? DOOR_FD : -1, .last_guest = -1, .guests = 1};
    detach(orders);
    watch_signals(&keeper);
    watch(&keeper, FOUNDER_FD);
    if (!make_folder(&keeper))
        _exit(EXIT_FAILURE);
    keep(&keeper);
    nftw(keeper.folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    send(keeper.last_guest, "", 1, MSG_NOSIGNAL);
    _exit(EXIT_SUCCESS);
}
