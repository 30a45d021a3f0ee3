/* Users apart. These tests take on other users' ids, so they need root. */
#include "tests/system/service/daemons.h"

#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_USER = 54321, SECOND_USER = 54322, STRANGERS = 54323, SKIPPED = 77 };

static struct dgemmd *start_open(const char *const *flags) {
    struct dgemmd *dgemmd = dgemmd_start(flags, NULL);
    char *scratch = scratch_path("");
    require(!chmod(scratch, 0711) && !chmod(dgemmd->folder, 0711));
    free(scratch);
    return dgemmd;
}

/* A connection keeps the credentials that it was made with. */
static enum dgemmc_error connect_as(const struct dgemmd *dgemmd, uid_t user, gid_t group,
                                    struct dgemmc_client **client) {
    require(!setgroups(0, NULL) && !setegid(group) && !seteuid(user));
    const enum dgemmc_error error = dgemmc_connect(dgemmd->socket, client);
    require(!seteuid(0) && !setegid(0));
    return error;
}

static struct dgemmc_client *client_of(const struct dgemmd *dgemmd, uid_t user) {
    struct dgemmc_client *client = NULL;
    assert_ok(connect_as(dgemmd, user, STRANGERS, &client));
    return client;
}

static json_t *ask(struct dgemmc_client *client, const char *word) {
    char *text = NULL;
    assert_ok(dgemmc_command(client, &word, 1, &text));
    json_t *answer = json_loads(text, 0, NULL);
    free(text);
    require(answer);
    return answer;
}

static void the_sockets_group_and_mode_decide_who_connects(void **state) {
    (void)state;
    struct dgemmc_client *client = NULL;
    struct dgemmd *dgemmd = start_open(WORDS(NO_DEVICES));
    assert_error(connect_as(dgemmd, FIRST_USER, 0, &client), DGEMMC_DENIED);
    dgemmd_stop(dgemmd);

    const struct group *group = getgrgid(1);
    require(group);
    dgemmd = start_open(WORDS(NO_DEVICES, "--socket-group", group->gr_name));
    assert_error(connect_as(dgemmd, FIRST_USER, STRANGERS, &client), DGEMMC_DENIED);
    assert_ok(connect_as(dgemmd, FIRST_USER, 1, &client));
    assert_multiplies(client);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static size_t steps_in_trace(struct dgemmc_client *client) {
    json_t *trace = ask(client, "trace"), *event;
    size_t i, steps = 0;
    json_array_foreach (json_at(trace, "traceEvents"), i, event)
        steps += json_at(event, "args.job") != NULL;
    json_decref(trace);
    return steps;
}

static void a_user_sees_and_cancels_only_their_own(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start_open(WORDS(NO_DEVICES, "--socket-mode", "0666"));
    struct dgemmc_client *worker = client_of(dgemmd, FIRST_USER);
    struct dgemmc_client *same = client_of(dgemmd, FIRST_USER);
    struct dgemmc_client *other = client_of(dgemmd, SECOND_USER);
    struct dgemmc_client *root = dgemmd_connect(dgemmd);
    assert_multiplies(worker);
    struct gated gated = gated_submit(worker);

    json_t *own = ask(same, "status"), *foreign = ask(other, "status"), *all = ask(root, "status");
    assert_true(json_number_at(own, "clients") == 1 && json_number_at(own, "users") == 1);
    assert_string_equal(json_string_value(json_at(own, "clients.0.user")), "54321");
    assert_true(json_number_at(foreign, "clients") == 0);
    assert_true(json_number_at(foreign, "other_clients") == 3);
    assert_true(json_number_at(foreign, "users") == 1);
    assert_true(json_number_at(foreign, "users.0.uid") == SECOND_USER);
    assert_true(json_is_false(json_at(foreign, "administrator")));
    assert_true(json_is_true(json_at(all, "administrator")));
    assert_true(json_number_at(all, "clients") == 3 && json_number_at(all, "users") == 3);
    assert_true(steps_in_trace(same) > 0 && steps_in_trace(root) > 0);
    assert_int_equal(steps_in_trace(other), 0);

    char *job = text_format("%.0f", json_number_at(own, "clients.0.jobs.0.id")), *answer = NULL;
    assert_error(dgemmc_command(other, WORDS("cancel", job), 2, &answer), DGEMMC_INVALID);
    assert_error(dgemmc_command(same, WORDS("device", "0", "drain"), 3, &answer), DGEMMC_DENIED);
    assert_true(status_number(dgemmd, "jobs.active") == 1);
    assert_ok(dgemmc_command(same, WORDS("cancel", job), 2, &answer));
    gated_expect_failure(&gated, DGEMMC_CANCELLED, "by a command");
    free(answer);
    free(job);

    gated = gated_submit(worker);
    job = text_format("%.0f", status_number(dgemmd, "clients.0.jobs.0.id"));
    json_decref(dgemmd_command(dgemmd, WORDS("cancel", job)));
    gated_expect_failure(&gated, DGEMMC_CANCELLED, "by a command");
    free(job);
    json_decref(own);
    json_decref(foreign);
    json_decref(all);
    struct dgemmc_client *const clients[] = {worker, same, other, root};
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        dgemmc_disconnect(clients[i]);
    dgemmd_stop(dgemmd);
}

static void a_user_at_a_limit_leaves_the_others_theirs(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        start_open(WORDS(NO_DEVICES, "--socket-mode", "0666", "--user-mapped", "1M"));
    struct dgemmc_client *full = client_of(dgemmd, FIRST_USER);
    struct dgemmc_client *other = client_of(dgemmd, SECOND_USER);
    void *memory = NULL;
    assert_ok(dgemmc_alloc(full, 1 << 20, 0, &memory));
    assert_error(dgemmc_alloc(full, 1, 0, &memory), DGEMMC_LIMIT);
    assert_multiplies(other);
    dgemmc_disconnect(full);
    dgemmc_disconnect(other);
    dgemmd_stop(dgemmd);
}

static void connections_are_limited(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        start_open(WORDS(NO_DEVICES, "--socket-mode", "0666", "--user-connections", "2"));
    struct dgemmc_client *first = client_of(dgemmd, FIRST_USER);
    struct dgemmc_client *second = client_of(dgemmd, FIRST_USER), *client = NULL;
    for (int i = 0; i < 50; i++) { /* the refusal may come before or after the hello is sent */
        assert_error(connect_as(dgemmd, FIRST_USER, STRANGERS, &client), DGEMMC_LIMIT);
        assert_contains(dgemmc_message(), "user-connections is 2");
    }
    dgemmc_disconnect(first);
    assert_eventually(!connect_as(dgemmd, FIRST_USER, STRANGERS, &client));
    assert_multiplies(client);
    dgemmc_disconnect(client);
    dgemmc_disconnect(second);
    dgemmd_stop(dgemmd);
}

int main(void) {
    if (geteuid() || seteuid(FIRST_USER) || seteuid(0))
        return SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sockets_group_and_mode_decide_who_connects),
        cmocka_unit_test(a_user_sees_and_cancels_only_their_own),
        cmocka_unit_test(connections_are_limited),
        cmocka_unit_test(a_user_at_a_limit_leaves_the_others_theirs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
