#include "client/ctl/guest.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A door is bound a moment before it listens. One that stays shut is someone else's. */
enum { KNOCKS_MAX = 200, KNOCK_PAUSE_US = 10000 };

struct door {
    struct sockaddr_un address;
    socklen_t size;
};

/* FNV-1a, with the terminator, so that the texts' boundaries count. */
static uint64_t mix(uint64_t hash, const char *text) {
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

static uint64_t mix_variables(uint64_t hash, const char *const *names) {
    for (; *names; names++) {
        const char *value = getenv(*names);
        hash = value ? mix(mix(hash, *names), value) : hash;
    }
    return hash;
}

/* Names the door that this process's fellow ranks use, if they see the same GPUs and want the same
 * daemon. The name is abstract, so it vanishes with its keeper. False outside a launcher. */
static bool name_door(struct door *door, const char *daemon, const char *const *flags) {
    static const char *const launch[] = {"SLURM_STEP_ID", "PMIX_NAMESPACE", "PALS_APID", NULL};
    static const char *const scope[] = {"SLURM_JOB_ID",         "CUDA_VISIBLE_DEVICES",
                                        "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                        "ZE_AFFINITY_MASK",     NULL};
    const uint64_t empty = UINT64_C(0xcbf29ce484222325);
    uint64_t hash = mix_variables(empty, launch);
    /* Hydra, the launcher of MPICH and Intel MPI, names no job, but is its ranks' parent. */
    pid_t parent = getenv("MPI_LOCALRANKID") ? getppid() : 0;
    if (hash == empty && !parent)
        return false;
    hash = mix(mix_variables(hash, scope), daemon);
    for (; *flags; flags++)
        hash = mix(hash, *flags);
    *door = (struct door){.address.sun_family = AF_UNIX};
    int length = snprintf(door->address.sun_path + 1, sizeof door->address.sun_path - 1,
                          "dgemmctl-run-1-%u-%d-%016" PRIx64, geteuid(), parent, hash);
    door->size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return true;
}

/* Passes on what the keeper and the daemon have said since the last time. */
static void show_log(struct guest *guest) {
    char text[BUFSIZ];
    for (ssize_t count; (count = pread(guest->log, text, sizeof text, guest->log_shown)) > 0;) {
        fwrite(text, 1, (size_t)count, stderr);
        guest->log_shown += count;
    }
}

static bool await_welcome(struct guest *guest) {
    return TEMP_FAILURE_RETRY(recv(guest->connection, &guest->welcome, sizeof guest->welcome, 0)) ==
           sizeof guest->welcome;
}

/* A daemon for all the ranks must not be tied to the core of the one that came first. The kernel
 * cuts this down to the job's cpuset. */
static void unbind(void) {
    cpu_set_t all[8];
    memset(all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, all);
}

static bool found(struct guest *guest, const char *daemon, const char *const *flags, int door) {
    int ends[2];
    guest->log = memfd_create("dgemmd log", MFD_CLOEXEC);
    if (guest->log < 0 || fcntl(guest->log, F_SETFL, O_APPEND) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (guest->keeper = fork()) < 0) {
        warn("cannot start a private daemon");
        return false;
    }
    if (guest->keeper == 0) {
        if (door >= 0)
            unbind();
        keeper_main(&(struct keeper_orders){daemon, flags, ends[1], door, guest->log});
    }
    close(ends[1]);
    if (door >= 0)
        close(door);
    guest->connection = ends[0];
    bool ready = await_welcome(guest);
    show_log(guest);
    if (!ready) {
        waitpid(guest->keeper, NULL, 0);
        warnx("the private daemon did not start");
    }
    return ready;
}

/* The listening socket, or -1 if another process has the name. */
static int open_door(const struct door *door) {
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (bind(fd, (const struct sockaddr *)&door->address, door->size) != 0 ||
                    listen(fd, SOMAXCONN) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool knock(struct guest *guest, const struct door *door) {
    /* Anyone may take an abstract name, so wait for nothing before checking who has. */
    guest->connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (guest->connection < 0)
        return false;
    if (connect(guest->connection, (const struct sockaddr *)&door->address, door->size) == 0 &&
        keeper_same_user(guest->connection) && fcntl(guest->connection, F_SETFL, 0) == 0 &&
        await_welcome(guest))
        return true;
    close(guest->connection);
    return false;
}

bool guest_arrive(struct guest *guest, const char *daemon, const char *const *flags, bool shared) {
    *guest = (struct guest){.log = -1};
    struct door door;
    shared = shared && name_door(&door, daemon, flags);
    for (int i = 0; shared && i < KNOCKS_MAX; i++) {
        int fd = open_door(&door);
        if (fd >= 0)
            return found(guest, daemon, flags, fd);
        if (!knock(guest, &door)) {
            usleep(KNOCK_PAUSE_US);
            continue;
        }
        if (access(guest->welcome.socket, F_OK) == 0)
            return true;
        close(guest->connection); /* in a container of its own, with other files */
        break;
    }
    return found(guest, daemon, flags, -1);
}

void guest_leave(struct guest *guest) {
    char last = 0;
    shutdown(guest->connection, SHUT_WR);
    if (TEMP_FAILURE_RETRY(recv(guest->connection, &last, 1, 0)) > 0 && guest->keeper)
        waitpid(guest->keeper, NULL, 0);
    close(guest->connection);
    if (guest->log >= 0) {
        show_log(guest);
        close(guest->log);
    }
}
