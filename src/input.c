#include "input.h"

#include "say.h"
#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 64 * 1024,
    MAX_TEXT_BYTES = 1024 * 1024
};

struct text {
    const char *path;
    char *bytes;
    size_t length;
};

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

int open_input(const char *path)
{
    /* A second reader would find it drained, and send an empty body without a word. */
    static bool is_stdin_taken;
    const bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin && is_stdin_taken) {
        complain("standard input is named twice, and can be read only once");
        return -1;
    }
    is_stdin_taken |= is_stdin;
    const int fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        complain_errno("cannot read %s", input_name(path));
    return fd;
}

bool read_pieces(int fd, const char *path, piece_fn *take, void *user)
{
    if (fd < 0)
        return false;
    char piece[PIECE_BYTES];
    bool is_good = true;
    for (ssize_t length = 0; is_good && (length = read(fd, piece, sizeof piece)) != 0;) {
        if (signals_caught() > 0)
            is_good = complain("interrupted while reading %s", input_name(path));
        else if (length > 0)
            is_good = take(piece, (size_t)length, user);
        else if (errno != EAGAIN || poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) < 0)
            is_good = complain_errno("cannot read %s", input_name(path));
    }
    close(fd);
    return is_good;
}

static bool take_text(const char *bytes, size_t length, void *user)
{
    struct text *text = user;
    if (memchr(bytes, '\0', length))
        return complain("%s holds a NUL byte; save it as UTF-8 text", input_name(text->path));
    if (length > MAX_TEXT_BYTES - text->length)
        return complain("%s is longer than 1 MiB", input_name(text->path));
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    return true;
}

size_t bom_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

char *read_text(const char *path)
{
    struct text text = {path, calloc(MAX_TEXT_BYTES + 1, 1), 0};
    if (!text.bytes) {
        complain_no_memory();
        return NULL;
    }
    if (!read_pieces(open_input(path), path, take_text, &text)) {
        free(text.bytes);
        return NULL;
    }
    const size_t skipped = bom_length(text.bytes, text.length);
    return memmove(text.bytes, text.bytes + skipped, text.length + 1 - skipped);
}

char *next_line(char **rest)
{
    char *line = *rest;
    size_t length = strcspn(line, "\r\n");
    *rest = line[length] ? line + length + (strncmp(line + length, "\r\n", 2) == 0 ? 2 : 1) : NULL;
    line[length] = '\0';
    while (length > 0 && strchr(" \t", line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

/* Returns what follows the closing quote, or NULL if there is none. */
static char *unquote(char *word)
{
    static const char letters[] = "tnrv";
    char *out = word;
    for (char *in = word + 1; *in; in++) {
        if (*in == '"') {
            *out = '\0';
            return in + 1;
        }
        const bool is_escaped = *in == '\\' && in[1];
        in += is_escaped ? 1 : 0;
        const char *letter = is_escaped ? strchr(letters, *in) : NULL;
        *out++ = *(letter ? &"\t\n\r\v"[letter - letters] : in);
    }
    return NULL;
}

const char *cut_word(char **rest)
{
    char *word = *rest;
    if (strncmp(word, "\u201c", 3) == 0 || strncmp(word, "\u201e", 3) == 0 ||
        strncmp(word, "\u2018", 3) == 0)
        return "a word starts with a typeset quote; use the plain \"";
    const bool is_quoted = *word == '"';
    char *end = is_quoted ? unquote(word) : word + strcspn(word, " \t");
    if (!end)
        return "a double quote is not closed";
    *rest = end + strspn(end, " \t");
    if (!is_quoted)
        *end = '\0';
    return is_quoted ? NULL : no_break_space_in(word);
}

const char *no_break_space_in(const char *text)
{
    return strstr(text, "\u00a0") ? "it holds a no-break space; type a plain one" : NULL;
}

const char *read_variable(const char *flag_name, const char *name)
{
    const char *value = getenv(name);
    if (value && *value)
        return value;
    /* "$TOKEN" in place of TOKEN is a likely slip, so only what looks like a name is shown. */
    const bool is_name = *name && !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")];
    complain("--%s: the variable %s is unset or empty", flag_name,
             is_name ? name : "that it names");
    return NULL;
}
