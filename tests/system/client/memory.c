/* Shared memory, and who may be given it. */
#include "tests/system/client/groups.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BYTES = 12 << 20 };

static size_t resident_bytes(void *memory) {
    size_t page = (size_t)getpagesize(), bytes = 0;
    unsigned char pages[BYTES / 4096];
    require(mincore(memory, BYTES, pages) == 0);
    for (size_t i = 0; i < BYTES / page; i++)
        bytes += pages[i] & 1 ? page : 0;
    return bytes;
}

static void pages_are_there_unless_sparse(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct usage before = process_usage(getpid());
    for (unsigned flags = 0; flags < 8; flags++) {
        void *memory = NULL;
        assert_ok(dgemmc_alloc(client, BYTES, flags, &memory));
        require(memory);
        assert_int_equal(resident_bytes(memory), flags & DGEMMC_ALLOC_SPARSE ? 0 : BYTES);
        assert_int_equal(((char *)memory)[BYTES - 1], 0);
        assert_error(dgemmc_free(client, (char *)memory + 8), DGEMMC_INVALID);
        assert_ok(dgemmc_free(client, memory));
        assert_error(dgemmc_free(client, memory), DGEMMC_INVALID);
    }
    assert_ok(dgemmc_free(client, NULL));
    struct usage after = process_usage(getpid());
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.memfd_mappings, before.memfd_mappings);
    assert_true(status_number(common_daemon(), "memory.mapped") == 0);
    dgemmc_disconnect(client);
}

static void impossible_requests_are_refused(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    void *memory = &memory;
    assert_error(dgemmc_alloc(client, SIZE_MAX, DGEMMC_ALLOC_SPARSE, &memory), DGEMMC_NO_MEMORY);
    assert_error(dgemmc_alloc(client, (size_t)1 << 50, 0, &memory), DGEMMC_NO_MEMORY);
    assert_error(dgemmc_alloc(client, 8, 64, &memory), DGEMMC_INVALID);
    assert_null(memory);
    dgemmc_disconnect(client);
}

/* Growing a memfd past the limit would raise SIGXFSZ. */
static void the_file_size_limit_refuses_memory_and_shrinks_staging(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(2);
    struct product product = product_random(NULL, 130, 120, 110, &rng);
    struct rlimit usual;
    require(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 << 10, usual.rlim_max}) == 0);
    void *memory = NULL;
    enum dgemmc_error staged = product_run(client, &product, NULL);
    enum dgemmc_error allocated = dgemmc_alloc(client, 1 << 20, 0, &memory);
    require(setrlimit(RLIMIT_FSIZE, &usual) == 0);

    assert_error(allocated, DGEMMC_LIMIT);
    assert_contains(dgemmc_message(), "ulimit -f");
    assert_ok(staged);
    assert_true(product_is_right(&product));
    product_free(&product);
    dgemmc_disconnect(client);
}

static void a_strangers_socket_is_refused_until_trusted(void **state) {
    (void)state;
    if (geteuid() != 0)
        skip(); /* only root can listen as another user */
    char *path = scratch_path("stranger.sock");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    if (seteuid(54321) != 0)
        skip(); /* in a user namespace with no other user */
    require(listen(listener, 4) == 0 && seteuid(0) == 0);

    struct dgemmc_client *client = NULL;
    assert_error(dgemmc_connect(path, &client), DGEMMC_DENIED);
    assert_contains(dgemmc_message(), "DGEMMD_TRUST_UID=54321");
    setenv("DGEMMD_TRUST_UID", "54321", 1);
    assert_error(dgemmc_connect_within(path, 0.01, &client), DGEMMC_TIMEOUT);
    unsetenv("DGEMMD_TRUST_UID");
    close(listener);
    free(path);
}

int test_memory(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_are_there_unless_sparse),
        cmocka_unit_test(impossible_requests_are_refused),
        cmocka_unit_test(the_file_size_limit_refuses_memory_and_shrinks_staging),
        cmocka_unit_test(a_strangers_socket_is_refused_until_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
