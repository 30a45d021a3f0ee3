/* The daemon's commands. */
#include "client/lib/client.h"
#include "proto/memfd.h"

#include <string.h>

static enum error take_words(struct word_list *list, const char *const *words, size_t count) {
    if (count == 0 || count > WORDS_MAX)
        return REPORT(ERROR_INVALID, "the command has %zu words, but must have 1 to %d", count,
                      WORDS_MAX);
    for (list->count = 0; list->count < count; list->count++) {
        const char *word = words ? words[list->count] : NULL;
        if (!word)
            return REPORT(ERROR_INVALID, "words[%zu] is NULL", list->count);
        if (!memccpy(list->words[list->count], word, '\0', WORD_SIZE))
            return REPORT(ERROR_INVALID, "words[%zu] has %zu bytes, but may have at most %d",
                          list->count, strlen(word), WORD_SIZE - 1);
    }
    return ERROR_OK;
}

static enum error ask(struct dgemmc_client *client, struct message *message, char **answer) {
    struct connection *connection = NULL;
    struct request request = {0};
    struct envelope envelope = {.message = message};
    enum error error = client_connection(client, NO_LIMIT, &connection);
    if (!error)
        error = connection_send(connection, envelope, &request, NO_LIMIT);
    if (!error)
        error = request_wait(&request, NO_LIMIT);
    if (!error)
        error = memfd_read_text(descriptor_number(&request.answer), answer, thread_cause());
    request_finish(&request);
    connection_unref(connection);
    return error;
}

enum dgemmc_error dgemmc_command(struct dgemmc_client *client, const char *const *words,
                                 size_t count, char **answer) {
    if (!answer)
        return published(REPORT(ERROR_INVALID, "the place for the answer is NULL"));
    *answer = NULL;
    struct message message = {.type = MESSAGE_COMMAND};
    enum error error = take_words(&message.words, words, count);
    if (!error)
        error = client_enter(client);
    return error ? published(error) : client_leave(client, ask(client, &message, answer));
}
