#include "daemon/config/file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <string.h>

enum { TYPED_LINE_MAX = 4096 }; /* comments may be longer than inih's own buffer */

struct reader {
    FILE *file;
    struct config *config;
    int line;
    char quoted[TYPED_LINE_MAX]; /* the value on `line`, if it is in quotes */
    bool is_quoted;
    char mistake[CONFIG_ERROR_MAX]; /* on `line`, where reading then stops */
};

/* One line, whichever of LF, CRLF and CR ends it. False at the end, or at a mistake. */
static bool read_typed_line(struct reader *reader, char line[TYPED_LINE_MAX]) {
    size_t length = 0;
    int c = getc(reader->file);
    if (c == EOF)
        return false;
    reader->line++;
    for (; c != EOF && c != '\n' && c != '\r'; c = getc(reader->file)) {
        if (!c || length == TYPED_LINE_MAX - 1) {
            snprintf(reader->mistake, CONFIG_ERROR_MAX, "%s",
                     c ? "the line is too long" : "this is not UTF-8 text; save it as that");
            return false;
        }
        line[length++] = (char)c;
    }
    line[length] = '\0';
    if (c == '\r' && (c = getc(reader->file)) != '\n')
        ungetc(c, reader->file);
    return true;
}

static void blank_out(char *line, const char *invisible) {
    for (char *at = line; (at = strstr(at, invisible));)
        memset(at, ' ', strlen(invisible));
}

static bool ends_value(const char *rest) {
    const size_t blanks = strspn(rest, " \t");
    return !rest[blanks] || (blanks && strchr("#;", rest[blanks]));
}

/* Nothing in quotes is a comment, which inih does not know: it gets to see only a filler. */
static bool lift_quoted(char *line, char quoted[TYPED_LINE_MAX]) {
    char *open = strpbrk(line, "=:");
    if (!open)
        return false;
    open += 1 + strspn(open + 1, " \t");
    const char *close = *open == '"' || *open == '\'' ? strchr(open + 1, *open) : NULL;
    while (close && !ends_value(close + 1))
        close = strchr(close + 1, *open);
    if (!close)
        return false;
    const size_t length = (size_t)(close - open - 1);
    snprintf(quoted, TYPED_LINE_MAX, "%.*s", (int)length, open + 1);
    memset(open + 1, 'x', length);
    return true;
}

/* Leaves what inih should see. It would take an indented line to continue the previous value, and
 * a '#' after a value to be part of it. */
static const char *trim_line(char *line) {
    line += strspn(line, " \t");
    char *end = line;
    while (*end && !(strchr("#;", *end) && (end == line || isblank((unsigned char)end[-1]))))
        end++;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static char *next_line(char *buffer, int size, void *stream) {
    struct reader *reader = stream;
    char line[TYPED_LINE_MAX];
    if (*reader->mistake || !read_typed_line(reader, line))
        return NULL;
    blank_out(line, "\xef\xbb\xbf"); /* byte-order mark */
    blank_out(line, "\xc2\xa0");     /* no-break space */
    reader->is_quoted = lift_quoted(line, reader->quoted);
    const char *text = trim_line(line);
    if (*text == '[' && text[strlen(text) - 1] != ']') {
        snprintf(reader->mistake, CONFIG_ERROR_MAX, "a [section] needs a line of its own");
        return NULL;
    }
    if (snprintf(buffer, (size_t)size, "%s\n", text) < size)
        return buffer;
    snprintf(reader->mistake, CONFIG_ERROR_MAX, "the setting is longer than %d bytes", size - 2);
    return NULL;
}

/* Sections only group keys for the eye. */
static int take_setting(void *context, const char *section, const char *key, const char *value) {
    (void)section;
    struct reader *reader = context;
    if (reader->is_quoted) {
        value = reader->quoted;
    } else if (*value == '"' || *value == '\'') {
        snprintf(reader->mistake, CONFIG_ERROR_MAX, "the value's quote is not closed");
        return 0;
    }
    return config_set(reader->config, key, value, reader->mistake);
}

bool config_file_read(struct config *config, const char *path, char error[CONFIG_ERROR_MAX]) {
    struct reader reader = {.file = fopen(path, "re"), .config = config};
    const int bad = reader.file ? ini_parse_stream(next_line, &reader, take_setting, &reader) : -1;
    *error = '\0';
    if (bad < 0 || ferror(reader.file))
        snprintf(error, CONFIG_ERROR_MAX, "cannot read %.300s: %s", path, strerror(errno));
    else if (*reader.mistake && (!bad || bad == reader.line))
        snprintf(error, CONFIG_ERROR_MAX, "%.300s:%d: %.400s", path, reader.line, reader.mistake);
    else if (bad)
        snprintf(error, CONFIG_ERROR_MAX, "%.300s:%d: expected \"key = value\"", path, bad);
    if (reader.file)
        fclose(reader.file);
    return !*error;
}
