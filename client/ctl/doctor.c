#include "client/ctl/cli.h"
#include "client/ctl/commands.h"
#include "client/ctl/node.h"
#include "client/ctl/probe.h"
#include "client/ctl/problem.h"
#include "client/ctl/query.h"
#include "client/ctl/report.h"
#include "client/ctl/text.h"
#include "proto/sample.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char USAGE[] =
    "Usage: dgemmctl doctor [--report]\n"
    "Examines the node and the daemon, and explains what is missing or slow. Exits with 1 if it\n"
    "finds a problem.\n"
    "\n"
    "  --report   instead test and time the GPUs, and print a block to paste into a report.\n"
    "             It starts a daemon of its own, unless --socket names one\n";

/* Unpinned transfers reach 6 to 9 GB/s, and PCIe 3 with 16 lanes about 12. */
static const double SLOW_LINK = 10e9;
enum { TRIAL_SIZE = 256 };

static const char LOCK_ADVICE[] = "raise it with LimitMEMLOCK=infinity in the unit, or ulimit -l";

static void examine_own_limits(struct findings *findings, bool have_daemon) {
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur != RLIM_INFINITY) {
        finding(findings, NOTE, "the file size limit caps each shared matrix at %s",
                text_bytes((double)limit.rlim_cur).text);
        advise(findings, "raise it with ulimit -f");
    }
    if (!have_daemon && !getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur != RLIM_INFINITY) {
        finding(findings, NOTE,
                "a daemon started here could lock only %s, and some drivers pin no more",
                text_bytes((double)limit.rlim_cur).text);
        advise(findings, "%s", LOCK_ADVICE);
    }
}

static void explain_silence(struct findings *findings, enum dgemmc_error error) {
    finding(findings, PROBLEM, "%s", dgemmc_message());
    if (error == DGEMMC_DENIED && !probe_denial_is_distrust()) {
        advise(findings, "clients must be in the socket's group: usermod -aG dgemmd USER, and log "
                         "in again");
    } else if (error == DGEMMC_NO_DAEMON) {
        advise(findings, "start it with systemctl start dgemmd.socket, or name it with --socket");
        advise(findings, "to examine a private one, with its devices and OpenBLAS: dgemmctl run -- "
                         "dgemmctl doctor");
    }
}

static void examine_transfers(struct findings *findings, json_t *device) {
    const double up = number_at(device, "up_rate");
    const double down = number_at(device, "down_rate");
    const bool slow = up < SLOW_LINK || down < SLOW_LINK;
    finding(findings, slow ? PROBLEM : FINE, "its transfers are %s%s: %s up, %s down",
            text_at(device, "transfers"), slow ? ", and slow" : "", text_amount(up, "B/s").text,
            text_amount(down, "B/s").text);
    if (text_is(device, "transfers", "staged"))
        advise(findings, "staging adds a copy: `transfers` is set so, or a warning above says why "
                         "pinned memory is not used");
    else if (slow)
        advise(findings, "look for a narrow or shared PCIe link, regions that could not be "
                         "pinned, or matrices with very short columns");
}

/* Returns whether it is a GPU that has not failed. */
static bool examine_device(struct findings *findings, json_t *device) {
    const double id = number_at(device, "id");
    const bool failed = text_is(device, "mode", "failed");
    const bool enabled = text_is(device, "mode", "enabled");
    finding(findings,
            failed    ? PROBLEM
            : enabled ? FINE
                      : NOTE,
            "device %.0f, %s, is %s, with the %s kernel and %s parameters", id,
            text_at(device, "name"),
            text_is(device, "mode", "side") ? "kept for the side lane" : text_at(device, "mode"),
            text_at(device, "kernel"), text_at(device, "parameter_source"));
    if (failed)
        advise(findings, "%s; only a restart of the daemon regains it", text_at(device, "fault"));
    else if (!enabled)
        advise(findings, "dgemmctl device %.0f enable gives it all work again", id);
    if (failed || number_at(device, "gpu") == 0)
        return false;
    if (text_is(device, "parameter_source", "default"))
        advise(findings, "dgemmctl tune may find faster ones");
    examine_transfers(findings, device);
    return true;
}

static void examine_devices(struct findings *findings, json_t *status) {
    bool have_gpu = false;
    FOR_EACH_AT (device, status, "devices")
        have_gpu |= examine_device(findings, device);
    if (!have_gpu) {
        finding(findings, PROBLEM, "the daemon uses no GPU");
        advise(findings, "it needs one with FP64 and an OpenCL driver, that its user may open and "
                         "its `devices` setting takes");
    }
}

static void examine_pinning(struct findings *findings, json_t *status) {
    if (number_at(status, "memory.pins_refused") == 0)
        return;
    finding(findings, PROBLEM, "%.0f regions could not be pinned, so their transfers are slow",
            number_at(status, "memory.pins_refused"));
    advise(findings, "user-pinned is %s and node-pinned is %s",
           text_bytes(number_at(status, "limits.pinned")).text,
           text_bytes(number_at(status, "limits.node_pinned")).text);
    if (json_is_number(value_at(status, "memory.lock_limit")))
        advise(findings, "the daemon's lock limit is %s; %s",
               text_bytes(number_at(status, "memory.lock_limit")).text, LOCK_ADVICE);
}

static void examine_openblas(struct findings *findings, json_t *cpu) {
    const struct phrase rate = text_amount(number_at(cpu, "flop_rate"), "FLOP/s");
    if (json_is_true(value_at(cpu, "serial"))) {
        finding(findings, PROBLEM,
                "OpenBLAS is a serial build, which is not safe for threads, so the "
                "daemon computes on one core at most");
        advise(findings, "install its pthread or OpenMP build, such as libopenblas0-pthread, and "
                         "restart the daemon");
    }
    if (number_at(cpu, "generic_kernels") == 0) {
        finding(findings, FINE, "OpenBLAS uses its %s kernels, at %s a thread",
                text_at(cpu, "core"), rate.text);
        return;
    }
    finding(findings, PROBLEM, "OpenBLAS fell back to generic %s kernels, at only %s a thread",
            text_at(cpu, "core"), rate.text);
    advise(findings, "upgrade it, or give the daemon OPENBLAS_CORETYPE=SkylakeX if the processor "
                     "has AVX-512, or Haswell if it has AVX2");
}

static void try_job(struct findings *findings) {
    const struct shape shape = {.call = sample_call(sample_form(ROUTINE_GEMM, ELEMENT_DOUBLE),
                                                    TRIAL_SIZE, TRIAL_SIZE, TRIAL_SIZE)};
    struct problem *problem = problem_create(shape, 1);
    if (problem && problem_run(problem) && problem_check(problem))
        finding(findings, FINE, "a trial DGEMM in shared memory came out right");
    else
        finding(findings, PROBLEM, "a trial DGEMM in shared memory failed");
    problem_destroy(problem);
}

static void examine_daemon(struct findings *findings, json_t *status) {
    finding(findings, text_is(status, "state", "serving") ? FINE : PROBLEM, "dgemmd %s at %s is %s",
            text_at(status, "version"), text_at(status, "socket"), text_at(status, "state"));
    FOR_EACH_AT (warning, status, "warnings")
        if (json_is_string(warning))
            finding(findings, NOTE, "it warns: %.*s",
                    text_before_referral(json_string_value(warning)), json_string_value(warning));
    examine_devices(findings, status);
    examine_pinning(findings, status);
    examine_openblas(findings, value_at(status, "cpu"));
    try_job(findings);
}

int doctor_main(int argc, char **argv) {
    static const struct option options[] = {{"report", no_argument, NULL, 'r'}, CLI_COMMON_OPTIONS};
    const struct cli cli = {.argc = argc, .argv = argv, .usage = USAGE, .options = options};
    bool report = false;
    while (cli_option(&cli))
        report = true;
    cli_expect_words(&cli, 0);
    if (report)
        return report_run();
    struct findings findings = {.out = stdout};
    node_examine_gpus(&findings, "");
    node_examine_opencl(&findings, "");
    json_t *status = NULL;
    const enum dgemmc_error error = query_try(WORDS("status"), &status);
    if (error)
        explain_silence(&findings, error);
    else
        examine_daemon(&findings, status);
    json_decref(status);
    examine_own_limits(&findings, !error);
    printf("\n%u problem%s\n", findings.problems, findings.problems == 1 ? "" : "s");
    return findings.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
