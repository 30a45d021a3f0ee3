/* The drop-in with a stand-in for a daemon, which answers every request with a protocol error. */
#include "proto/address.h"
#include "tests/clients/common.h"
#include "tests/system/service/wire.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct stand_in {
    int listener;
    struct served served; /* what its welcome claims */
};

static void *refuse_one_client(void *context) {
    const struct stand_in *stand_in = context;
    struct wire wire = {.socket = accept4(stand_in->listener, NULL, NULL, SOCK_CLOEXEC)};
    wire_receive(&wire);
    wire_send(&wire, REQUEST(WELCOME, .version = 1, .served = stand_in->served), -1);
    for (struct message request; (request = wire_receive(&wire)).type != MESSAGE_UNKNOWN;) {
        wire.last_id = request.id - 1;
        wire_send(&wire, REQUEST(RESULT, .error = ERROR_PROTOCOL, .cause = {"malformed"}), -1);
    }
    wire_close(&wire);
    return NULL;
}

/* Of a program that calls DGEMM and DSYRK, and checks their results. */
static double calls_said_to_be_lacking(const char *name, struct served served) {
    char *path = scratch_path(name), *variable = text_format("DGEMMD_SOCKET=%s", path);
    struct sockaddr_un address;
    struct cause cause;
    struct stand_in stand_in = {socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), served};
    pthread_t thread;
    require(stand_in.listener >= 0 && !address_find(path, &address, &cause));
    require(!bind(stand_in.listener, (struct sockaddr *)&address, sizeof address));
    require(!listen(stand_in.listener, 1));
    require(!pthread_create(&thread, NULL, refuse_one_client, &stand_in));
    struct output output = run_ok(WORDS(built("caller"), "newer"),
                                  WORDS(variable, "DGEMMD_OFFLOAD=always", "DGEMMD_REPORT=1"));
    pthread_join(thread, NULL);
    const double lacking = reported(output.err, "kept (daemon lacks the routine)");
    assert_int_equal(lacking + reported(output.err, "kept (daemon failed)"), 40);
    output_free(&output);
    close(stand_in.listener);
    free(variable);
    free(path);
    return lacking;
}

static void only_the_welcome_says_that_a_routine_is_lacking(void **state) {
    (void)state;
    assert_int_equal(calls_said_to_be_lacking("all.sock", served_all()), 0);
    assert_true(calls_said_to_be_lacking("old.sock", (struct served){{1 << ROUTINE_HOLD}}) == 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_welcome_says_that_a_routine_is_lacking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
