#include "tests/system/support/injection.h"

#include "tests/system/support/testing.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct injection *injection;

const char *const *injection_environment(const char *extra) {
    static const char *environment[4];
    if (!injection) {
        char *path = scratch_path("injection");
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        require(fd >= 0 && ftruncate(fd, sizeof *injection) == 0);
        injection = mmap(NULL, sizeof *injection, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        require(injection != MAP_FAILED);
        environment[0] = text_format(INJECTION_VARIABLE "=%s", path);
        environment[1] =
            text_format("LD_PRELOAD=%s", test_setting("DGEMMD_TEST_INJECTOR", BUILD_FOLDER
                                                      "/tests/system/support/libinjector.so"));
        close(fd);
        free(path);
    }
    memset(injection, 0, sizeof *injection);
    environment[2] = extra;
    return environment;
}

void inject(const char *prefix, enum mischief mischief, long occurrence) {
    injection->countdown = 0;
    snprintf(injection->prefix, sizeof injection->prefix, "%s", prefix);
    injection->mischief = mischief;
    injection->countdown = occurrence;
}

bool injection_has_struck(void) {
    return injection->countdown <= 0;
}

void valve_slow(enum command command, double seconds) {
    injection->valves[command].passes = 0;
    injection->valves[command].microseconds = (long)(seconds * 1e6);
}

void valve_shut_after(enum command command, long passes) {
    injection->valves[command].passes = passes;
    injection->valves[command].microseconds = LONG_MAX;
}

bool valve_holds_one(enum command command) {
    return injection->valves[command].left < injection->valves[command].arrived;
}

void injection_lift(void) {
    if (!injection)
        return;
    injection->recurs = false;
    injection->countdown = injection->device_bytes_max = 0;
    for (enum command command = 0; command < COMMAND_KINDS; command++)
        valve_slow(command, 0);
}
