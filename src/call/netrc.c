/* libcurl can read the file too, but the library would then not know the password, and so could not
 * hide it where a server echoes it, or keep it from another origin. */
#include "netrc.h"

#include "../input.h"
#include "../say.h"
#include "url.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct reader {
    const char *path;
    char *rest; /* the lines after this one */
    char *line;
    size_t number;
    bool has_failed;
};

struct entry {
    const char *host; /* NULL for the default */
    const char *login;
    const char *password;
};

/* No word is shown, since any may be a password. */
static char *fail(struct reader *reader, const char *flaw)
{
    if (!reader->has_failed)
        complain("%s, line %zu: %s", input_name(reader->path), reader->number, flaw);
    reader->has_failed = true;
    return NULL;
}

static bool advance(struct reader *reader)
{
    if (!reader->rest)
        return false;
    reader->line = next_line(&reader->rest);
    reader->number++;
    return true;
}

/* NULL at the end. A # starts a comment where a keyword is due, but may start a password. */
static char *next_word(struct reader *reader, bool is_value)
{
    while (!reader->line || !*reader->line || (!is_value && *reader->line == '#'))
        if (!advance(reader))
            return is_value ? fail(reader, "a value is missing") : NULL;
    char *word = reader->line;
    const char *flaw = cut_word(&reader->line);
    return flaw ? fail(reader, flaw) : word;
}

static bool starts_entry(const char *word)
{
    return strcasecmp(word, "machine") == 0 || strcasecmp(word, "default") == 0;
}

/* Returns the word that starts the next entry, or NULL. */
static const char *read_fields(struct reader *reader, struct entry *entry)
{
    const char *word = NULL;
    while (!reader->has_failed && (word = next_word(reader, false)) && !starts_entry(word)) {
        if (strcasecmp(word, "login") == 0 || strcasecmp(word, "user") == 0) {
            entry->login = next_word(reader, true);
        } else if (strcasecmp(word, "password") == 0) {
            entry->password = next_word(reader, true);
        } else if (strcasecmp(word, "macdef") == 0) {
            while (advance(reader) && *reader->line)
                continue;
            reader->line = NULL;
        } else if (strcasecmp(word, "account") == 0 || strcasecmp(word, "port") == 0 ||
                   strcasecmp(word, "protocol") == 0) {
            next_word(reader, true); /* for other programs that share the file */
        } else {
            fail(reader, "a keyword such as machine, login or password is due; put a value with "
                         "blanks in double quotes");
        }
    }
    return reader->has_failed ? NULL : word;
}

/* The host's first entry, or else the default. user, which may be NULL, chooses among logins. */
static struct entry find_entry(struct reader *reader, const char *host, const char *user)
{
    struct entry found = {0};
    const char *word = read_fields(reader, &(struct entry){0});
    while (word && !found.host) {
        struct entry entry = {0};
        if (strcasecmp(word, "machine") == 0)
            entry.host = next_word(reader, true);
        word = read_fields(reader, &entry);
        if ((!entry.host || strcasecmp(entry.host, host) == 0) && (entry.login || entry.password) &&
            (!user || !entry.login || strcmp(entry.login, user) == 0))
            found = entry;
    }
    return found;
}

static bool set_login(struct arguments *arguments, struct reader *reader, const char *host,
                      steady_request *request)
{
    char *user = url_part(steady_request_url(request), CURLUPART_USER);
    const struct entry entry = find_entry(reader, host, user);
    const char *login = entry.login ? entry.login : user;
    bool is_good = !reader->has_failed;
    if (is_good && login && strchr(login, ':'))
        is_good = complain("the login in %s holds a colon", input_name(reader->path));
    if (is_good && (entry.login || entry.password)) {
        const char *both =
            keep_text(arguments, login ? login : "", ":", entry.password ? entry.password : "");
        is_good = both != NULL;
        if (both)
            steady_request_set_option(request, "user", both);
    }
    curl_free(user);
    return is_good;
}

static char *host_of(const struct arguments *arguments, const steady_request *request)
{
    char base[PATH_MAX] = "";
    steady_options_get(arguments->options, "base-url", base, sizeof base);
    char *host = url_part(steady_request_url(request), CURLUPART_HOST);
    if (!host)
        host = url_part(base, CURLUPART_HOST);
    if (host && *host == '[') {
        host[strlen(host) - 1] = '\0';
        memmove(host, host + 1, strlen(host));
    }
    return host;
}

static bool has_credential(const struct arguments *arguments, const steady_request *request)
{
    char *password = url_part(steady_request_url(request), CURLUPART_PASSWORD);
    const bool has_password = password != NULL;
    curl_free(password);
    return has_password || steady_options_is_set(arguments->options, "user") ||
           steady_options_is_set(arguments->options, "bearer") ||
           steady_options_is_set(arguments->options, "oauth-client");
}

bool apply_netrc(struct arguments *arguments, steady_request *request)
{
    const bool is_optional = flag_is_on(arguments, "netrc-optional");
    const char *path = flag_value(arguments, "netrc-file");
    if (!(path || is_optional || flag_is_on(arguments, "netrc")) ||
        has_credential(arguments, request))
        return true;
    const char *home = getenv("HOME");
    if (!path && !(path = getenv("NETRC")) &&
        !(path = keep_text(arguments, home ? home : "", "/", ".netrc")))
        return false;
    if (is_optional && access(path, F_OK) != 0 && errno == ENOENT)
        return true;
    char *host = host_of(arguments, request);
    if (!host)
        return complain("-n needs a URL with a host");
    char *text = read_text(path);
    const bool is_good =
        text && set_login(arguments, &(struct reader){.path = path, .rest = text}, host, request);
    free(text);
    curl_free(host);
    return is_good;
}
