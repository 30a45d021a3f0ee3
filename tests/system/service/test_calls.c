/* The message that carries any routine, and the welcome that says which ones are served. */
#include "proto/address.h"
#include "tests/system/service/wire.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static void a_call_runs_the_routine_that_it_names(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none"), NULL);
    struct wire wire = wire_connect(dgemmd);
    wire_send(&wire, HELLO, -1);
    assert_int_equal(wire_receive(&wire).served.routines[ELEMENT_DOUBLE],
                     served_all().routines[ELEMENT_DOUBLE]);
    const size_t bytes = wire_gemm_bytes(1);
    const int fd = wire_memory(bytes);
    double *abc = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(abc != MAP_FAILED);
    abc[0] = 2, abc[1] = 6, abc[2] = 1;
    const uint64_t region = wire_ask(&wire, REQUEST(REGISTER, .bytes = bytes), fd, ERROR_OK, "");

    struct message message = REQUEST(CALL, .call = wire_gemm(region, 1, 0).call);
    wire_ask(&wire, message, -1, ERROR_OK, "");
    message.call.routine = ROUTINE_TRSM;
    message.call.side = CALL_LEFT;
    message.call.uplo = CALL_LOWER;
    message.call.diag = CALL_NON_UNIT;
    wire_ask(&wire, message, -1, ERROR_OK, "");
    message.call.element = ELEMENT_COUNT;
    wire_ask(&wire, message, -1, ERROR_INVALID, "which trsm does not have");
    message.call.routine = ROUTINE_END;
    wire_ask(&wire, message, -1, ERROR_INVALID, "routine is");
    assert_true(abc[0] == 2 && abc[1] == 3 && abc[2] == 13);

    munmap(abc, bytes);
    close(fd);
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

/* A stand-in for a daemon. It welcomes one client, and notes what that sends next. */
struct stand_in {
    int listener;
    enum message_type next;
};

static void *serve_only_dgemm(void *context) {
    struct stand_in *stand_in = context;
    struct wire wire = {.socket = accept4(stand_in->listener, NULL, NULL, SOCK_CLOEXEC)};
    wire_receive(&wire);
    wire_send(&wire, REQUEST(WELCOME, .version = 1, .served = {{1 << ROUTINE_GEMM}}), -1);
    stand_in->next = wire_receive(&wire).type;
    wire_close(&wire);
    return NULL;
}

static void the_library_sends_nothing_that_is_not_served(void **state) {
    (void)state;
    char *path = scratch_path("stand-in.sock");
    struct sockaddr_un address;
    struct cause cause;
    struct stand_in stand_in = {.listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
    pthread_t thread;
    require(stand_in.listener >= 0 && !address_find(path, &address, &cause));
    require(!bind(stand_in.listener, (struct sockaddr *)&address, sizeof address));
    require(!listen(stand_in.listener, 1));
    require(!pthread_create(&thread, NULL, serve_only_dgemm, &stand_in));

    struct dgemmc_client *client = NULL;
    double a = 2, b = 6;
    assert_ok(dgemmc_connect(path, &client));
    assert_error(dgemmc_dtrsm(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER, DGEMMC_NO_TRANS,
                              DGEMMC_NON_UNIT, 1, 1, 1, &a, 1, &b, 1, NULL),
                 DGEMMC_PROTOCOL);
    assert_contains(dgemmc_message(), "does not serve dtrsm");
    dgemmc_disconnect(client);
    pthread_join(thread, NULL);
    assert_true(stand_in.next == MESSAGE_UNKNOWN && b == 6);
    close(stand_in.listener);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_runs_the_routine_that_it_names),
        cmocka_unit_test(the_library_sends_nothing_that_is_not_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
