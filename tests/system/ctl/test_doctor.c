/* The nodes with GPUs here are made up: folders laid out like /sys, /dev and /etc. */
#include "client/ctl/node.h"
#include "tests/system/ctl/ctl.h"

#include <stdlib.h>
#include <string.h>

static const char HEALTHY_NODE[] =
    "card=sys/bus/pci/devices/0000:3b:00.0 icd=etc/OpenCL/vendors/nvidia.icd\n"
    "mkdir -p $card dev etc/OpenCL/vendors\n"
    "echo 0x030200 >$card/class; echo 0x10de >$card/vendor\n"
    "echo 16 >$card/current_link_width; echo 16 >$card/max_link_width\n"
    "ln -s ../../../bus/pci/drivers/nvidia $card/driver\n"
    "touch dev/nvidiactl dev/nvidia0\n"
    "ln -s \"$2\" libnvidia-opencl.so.1; printf '%s\\r\\n' \"$PWD/libnvidia-opencl.so.1\" >$icd\n";

/* Builds a healthy node, breaks it with a shell command, and examines it. */
static void expect(const char *damage, unsigned problems, const char *explanation) {
    char *root = scratch_path("node");
    char *script =
        text_format("set -e; rm -rf \"$1\"; mkdir \"$1\"; cd \"$1\"\n%s%s", HEALTHY_NODE, damage);
    const char *any_library = test_setting("DGEMMD_TEST_SPOILER", SPOILER);
    struct output output = process_run(WORDS("sh", "-c", script, "sh", root, any_library), NULL);
    assert_int_equal(output.status, 0);
    char *text = NULL;
    size_t length = 0;
    struct findings findings = {.out = open_memstream(&text, &length)};
    node_examine_gpus(&findings, root);
    node_examine_opencl(&findings, root);
    fclose(findings.out);
    assert_contains(text, explanation);
    assert_int_equal(findings.problems, problems);
    free(text);
    output_free(&output);
    free(script);
    free(root);
}

static void each_fault_of_a_node_is_explained(void **state) {
    (void)state;
    unsetenv("OCL_ICD_VENDORS");
    expect("", 0, "NVIDIA GPU at 0000:3b:00.0, kernel driver: nvidia");
    expect("rm -r sys dev", 0, "shows no GPU");
    expect("rm -r sys", 0, "NVIDIA's kernel driver is loaded");
    expect("ln -sfn nouveau $card/driver", 1, "needs the nvidia kernel module");
    expect("rm $card/driver", 1, "kernel driver: none");
    expect("echo 4 >$card/current_link_width", 1, "4 of 16 lanes");
    expect("rm dev/*", 1, "pass the GPU in");
    expect("ln -sf missing dev/nvidia0", 0, "cannot open");
    expect("rm $icd", 2, "no OpenCL driver (ICD) is registered");
    expect("echo libm.so.6 >$icd", 1, "NVIDIA's OpenCL driver is not registered");
    expect("echo /gone/libnvidia-opencl.so.1 >$icd", 1, "does not load");
}

/* Turns the healthy node into another vendor's, with the given OpenCL drivers. */
#define NODE_OF(vendor, module, drivers)                                                           \
    "echo " vendor " >$card/vendor; ln -sfn " module " $card/driver; rm dev/* $icd\n"              \
    "mkdir dev/dri; touch dev/kfd dev/dri/renderD128\n"                                            \
    "for d in " drivers "; do ln -s \"$2\" $d.so; echo \"$PWD/$d.so\" >${icd%/*}/$d.icd; done\n"
#define AMD_NODE(drivers) NODE_OF("0x1002", "amdgpu", drivers)
#define INTEL_NODE(drivers) NODE_OF("0x8086", "xe", drivers)

static void rocm_and_intel_are_explained(void **state) {
    (void)state;
    unsetenv("OCL_ICD_VENDORS");
    expect(AMD_NODE("libamdocl64"), 0, "AMD GPU at 0000:3b:00.0, kernel driver: amdgpu");
    expect(AMD_NODE("libamdocl64") "rm dev/kfd", 1, "pass /dev/kfd in");
    expect(AMD_NODE("libpocl"), 1, "AMD's OpenCL driver is not registered");
    setenv("HSA_OVERRIDE_GFX_VERSION", "9.0.10", 1);
    expect(AMD_NODE("libamdocl64"), 0, "kernel = portable");
    unsetenv("HSA_OVERRIDE_GFX_VERSION");
    expect(INTEL_NODE("libigdrcl"), 0, "have no FP64");
    expect(INTEL_NODE("libpocl"), 1, "Intel's OpenCL driver is not registered");
}

static void rusticl_needs_both_of_its_variables(void **state) {
    (void)state;
    unsetenv("OCL_ICD_VENDORS");
    unsetenv("RUSTICL_FEATURES");
    setenv("RUSTICL_ENABLE", "radeonsi", 1);
    expect(AMD_NODE("libRusticlOpenCL"), 1, "RUSTICL_ENABLE=radeonsi and RUSTICL_FEATURES=fp64");
    setenv("RUSTICL_FEATURES", "fp16,fp64", 1);
    expect(AMD_NODE("libRusticlOpenCL") "rm dev/kfd", 0, "rusticl drives AMD's GPU");
    expect(AMD_NODE("libRusticlOpenCL libamdocl64"), 0, "open each twice");
    expect(INTEL_NODE("libRusticlOpenCL"), 1, "RUSTICL_ENABLE=iris");
    unsetenv("RUSTICL_ENABLE");
    unsetenv("RUSTICL_FEATURES");
}

static void with_no_daemon_it_says_how_to_get_one(void **state) {
    (void)state;
    const char *out = ctl_with(NULL, 1, WORDS("doctor"),
                               WORDS("OCL_ICD_VENDORS=libabsent.so", "CUDA_VISIBLE_DEVICES="))
                          .out;
    assert_contains(out, "nobody.sock");
    assert_contains(out, "dgemmctl run -- PROGRAM");
    assert_contains(out, "systemctl start dgemmd.socket");
    assert_contains(out, "does not load: libabsent.so");
    assert_contains(out, "CUDA_VISIBLE_DEVICES=\"\" hides");
}

static void a_low_lock_limit_is_explained(void **state) {
    (void)state;
    char *socket = scratch_path("nobody.sock");
    struct output output = process_run(WORDS("sh", "-c", "ulimit -l 32; exec \"$@\"", "sh",
                                             dgemmctl_program(), "doctor", "--socket", socket),
                                       WORDS("OCL_ICD_VENDORS=libm.so.6"));
    assert_contains(output.out, "could lock only 32 KiB");
    output_free(&output);
    free(socket);
}

static void a_daemon_with_no_gpu_and_generic_kernels_is_explained(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS("--devices", "none"), WORDS("OPENBLAS_CORETYPE=Prescott"));
    const char *out = ctl_with(dgemmd, 1, WORDS("doctor"), WORDS("OCL_ICD_VENDORS=libm.so.6")).out;
    assert_contains(out, "PROBLEM  the daemon uses no GPU");
    assert_contains(out, "came out right");
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx"))
        assert_contains(out, "OPENBLAS_CORETYPE=");
#endif
    dgemmd_stop(dgemmd);
}

static void a_daemon_on_pocl_is_described_as_it_is(void **state) {
    (void)state;
    if (test_on_gpu())
        skip();
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "all"), NULL);
    const char *out = ctl_with(dgemmd, 1, WORDS("doctor"), WORDS("OCL_ICD_VENDORS=libm.so.6")).out;
    assert_contains(out, "it warns: no GPU is in use, only OpenCL devices of other kinds\n");
    assert_null(strstr(out, "dgemmctl doctor"));
    dgemmd_stop(dgemmd);
}

static void a_report_has_the_device_its_tests_and_its_rates(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--cpu-threads", "0"), NULL);
    const char *out = ctl(dgemmd, 0, "doctor", "--report").out;
    assert_contains(out, "```\ndgemmd " DGEMMD_VERSION " on Linux");
    assert_contains(out, "device 0: ");
    assert_contains(out, "DEPTH=");
    assert_contains(out, "\nzher2k ");
    assert_contains(out, "only OpenCL devices of other kinds\n");
    assert_contains(out, "FLOP/s");
    assert_contains(out, "\nresult: every call came out right, on the devices\n```\n");
    assert_true(status_number(dgemmd, "routines.ctrmm.completed") > 0);

    char *preload = text_format("LD_PRELOAD=%s", test_setting("DGEMMD_TEST_SPOILER", SPOILER));
    out = ctl_with(dgemmd, 1, WORDS("doctor", "--report"), WORDS(preload, "SPOIL_BY=nan")).out;
    assert_contains(out, "FAILED");
    assert_contains(out, "\nresult: 1 call failed\n");
    free(preload);
    dgemmd_stop(dgemmd);
}

static void a_report_does_not_pass_on_the_work_of_the_cpu(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none"), NULL);
    assert_contains(ctl(dgemmd, 1, "doctor", "--report").out, "result: no device is in use");
    dgemmd_stop(dgemmd);
    dgemmd = dgemmd_start(NULL, NULL);
    ctl(dgemmd, 0, "device", "0", "drain");
    assert_contains(ctl(dgemmd, 1, "doctor", "--report").out, "but the CPU computed");
    dgemmd_stop(dgemmd);
}

static void a_report_ends_with_a_verdict_if_the_daemon_dies(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--cpu-threads", "0"), NULL);
    char *preload = text_format("LD_PRELOAD=%s", test_setting("DGEMMD_TEST_SPOILER", SPOILER));
    char *victim = text_format("SPOIL_KILL=%d", dgemmd->pid);
    const char *out = ctl_with(dgemmd, 1, WORDS("doctor", "--report"), WORDS(preload, victim)).out;
    assert_contains(out, "\nresult: the daemon was lost during the tests: no daemon answers");
    assert_contains(strstr(out, "\nresult: "), "\n```\n");
    dgemmd_await_exit(dgemmd);
    free(victim);
    free(preload);
}

static void a_report_starts_a_daemon_of_its_own(void **state) {
    (void)state;
    struct output output =
        process_run(WORDS("env", "-u", "DGEMMD_SOCKET", dgemmctl_program(), "doctor", "--report"),
                    WORDS("OCL_ICD_VENDORS=libabsent.so"));
    assert_int_equal(output.status, 1);
    assert_contains(output.out, "does not load: libabsent.so");
    assert_contains(output.out, "result: no device is in use");
    assert_contains(output.out, "warning: no GPU is in use");
    assert_null(strstr(output.err, "dgemmctl doctor"));
    output_free(&output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_of_a_node_is_explained),
        cmocka_unit_test(rocm_and_intel_are_explained),
        cmocka_unit_test(rusticl_needs_both_of_its_variables),
        cmocka_unit_test(a_report_has_the_device_its_tests_and_its_rates),
        cmocka_unit_test(a_report_does_not_pass_on_the_work_of_the_cpu),
        cmocka_unit_test(a_report_ends_with_a_verdict_if_the_daemon_dies),
        cmocka_unit_test(a_report_starts_a_daemon_of_its_own),
        cmocka_unit_test(with_no_daemon_it_says_how_to_get_one),
        cmocka_unit_test(a_low_lock_limit_is_explained),
        cmocka_unit_test(a_daemon_with_no_gpu_and_generic_kernels_is_explained),
        cmocka_unit_test(a_daemon_on_pocl_is_described_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
