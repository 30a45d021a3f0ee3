#include "tests/system/client/trap.h"

#include "tests/system/support/testing.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    char *page;
    size_t bytes;
    pid_t daemon;
    int signal;
} trap;

static void spring_trap(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
    kill(trap.daemon, trap.signal);
    waitid(P_PID, (id_t)trap.daemon, &(siginfo_t){0}, WEXITED | WSTOPPED | WNOWAIT);
    mprotect(trap.page, trap.bytes, PROT_READ | PROT_WRITE);
}

void set_trap(void *element, pid_t daemon, int signal) {
    trap.bytes = (size_t)getpagesize();
    trap.page = (char *)element - (uintptr_t)element % trap.bytes;
    trap.daemon = daemon;
    trap.signal = signal;
    struct sigaction action = {.sa_sigaction = spring_trap,
                               .sa_flags = SA_SIGINFO | (int)SA_RESETHAND};
    require(sigaction(SIGSEGV, &action, NULL) == 0);
    require(mprotect(trap.page, trap.bytes, PROT_NONE) == 0);
}
