#include "tests/system/support/process.h"

#include "tests/system/support/testing.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { VARIABLES_MAX = 1024, CANNOT_EXECUTE = 127 };

struct variables {
    const char *entries[VARIABLES_MAX];
    size_t count;
};

const char *dgemmd_program(void) {
    return test_setting("DGEMMD_TEST_DAEMON", BUILD_FOLDER "/daemon/dgemmd");
}

const char *dgemmctl_program(void) {
    return test_setting("DGEMMD_TEST_CTL", BUILD_FOLDER "/client/ctl/dgemmctl");
}

static void variables_apply(struct variables *variables, const char *const *changes) {
    for (; changes && *changes; changes++) {
        size_t length = strcspn(*changes, "="), kept = 0;
        for (size_t i = 0; i < variables->count; i++) {
            const char *entry = variables->entries[i];
            if (strncmp(entry, *changes, length) != 0 || entry[length] != '=')
                variables->entries[kept++] = entry;
        }
        require(kept + 1 < VARIABLES_MAX);
        if ((*changes)[length] == '=')
            variables->entries[kept++] = *changes;
        variables->entries[kept] = NULL;
        variables->count = kept;
    }
}

static void redirect(int descriptor, const char *path, int flags) {
    if (path && dup2(open(path, flags | O_CLOEXEC, 0600), descriptor) < 0)
        _exit(CANNOT_EXECUTE);
}

pid_t process_start(const char *const *argv, const char *const *environment, const char *out,
                    const char *err) {
    struct variables variables = {0};
    variables_apply(&variables, WORDS("POCL_CACHE_DIR=" BUILD_FOLDER "/pocl-cache"));
    variables_apply(&variables, (const char *const *)environ);
    if (!test_on_gpu())
        variables_apply(&variables, WORDS("OCL_ICD_VENDORS=libpocl.so.2", "OCL_ICD_FILENAMES"));
    variables_apply(&variables, environment);

    pid_t parent = getpid(), pid = fork();
    require(pid >= 0);
    if (pid > 0)
        return pid;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setpgid(0, 0) != 0)
        _exit(CANNOT_EXECUTE);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, err, O_WRONLY | O_CREAT | O_APPEND);
    execvpe(argv[0], (char *const *)argv, (char *const *)variables.entries);
    _exit(CANNOT_EXECUTE);
}

int process_wait(pid_t pid, double timeout) {
    double deadline = test_clock() + timeout;
    for (;;) {
        int status = 0;
        pid_t ended = waitpid(pid, &status, WNOHANG);
        require(ended >= 0);
        if (ended)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        if (test_clock() >= deadline)
            return PROCESS_RUNNING;
        test_sleep(0.002);
    }
}

void process_kill(pid_t pid) {
    require(pid > 1);
    kill(getpgid(pid) == pid ? -pid : pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

static char *take_file(char *path) {
    char *text = text_read(path);
    unlink(path);
    free(path);
    return text;
}

struct output process_run(const char *const *argv, const char *const *environment) {
    char *out = scratch_path("run.out"), *err = scratch_path("run.err");
    pid_t pid = process_start(argv, environment, out, err);
    struct output output = {.status = process_wait(pid, 2 * TEST_PATIENCE)};
    if (output.status == PROCESS_RUNNING)
        process_kill(pid);
    output.out = take_file(out);
    output.err = take_file(err);
    if (output.status == PROCESS_RUNNING)
        test_fail("%s did not end:\n%.400s\n%.400s", argv[0], output.out, output.err);
    return output;
}

void output_free(struct output *output) {
    free(output->out);
    free(output->err);
    *output = (struct output){0};
}

static char *proc_read(pid_t pid, const char *name) {
    char *path = text_format("/proc/%d/%s", pid, name);
    char *text = text_read(path);
    free(path);
    return text;
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (text = strstr(text, part); text; text = strstr(text + 1, part))
        count++;
    return count;
}

static size_t number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    require(found);
    return strtoul(found + strlen(label), NULL, 10);
}

static size_t count_descriptors(pid_t pid) {
    char *path = text_format("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    free(path);
    require(folder);
    size_t count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - (pid == getpid()); /* less the folder's own */
}

static double cpu_seconds(pid_t pid) {
    clockid_t cpu_clock = 0;
    struct timespec used;
    require(clock_getcpuclockid(pid, &cpu_clock) == 0 && clock_gettime(cpu_clock, &used) == 0);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

struct usage process_usage(pid_t pid) {
    char *maps = proc_read(pid, "maps"), *status = proc_read(pid, "status");
    struct usage usage = {
        .descriptors = count_descriptors(pid),
        .threads = number_after(status, "\nThreads:"),
        .mappings = occurrences(maps, "\n"),
        .memfd_mappings = occurrences(maps, "/memfd:"),
        .resident = 1024 * number_after(status, "\nVmRSS:"),
        .anonymous = 1024 * number_after(status, "\nRssAnon:"),
        .cpu_seconds = cpu_seconds(pid),
    };
    free(maps);
    free(status);
    return usage;
}
