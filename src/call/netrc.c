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

/* "USER:PASSWORD" for the URL's host, "" if the file has none, or NULL after a complaint. */
static const char *find_login(struct arguments *arguments, const char *path, const char *text,
                              const char *url)
{
    char *host = url_part(url, CURLUPART_HOST);
    struct reader reader = {.path = path, .rest = host ? strdup(text) : NULL};
    char *copy = reader.rest;
    if (!copy) {
        complain(host ? "out of memory" : "-n needs a URL with a host");
        curl_free(host);
        return NULL;
    }
    const bool has_brackets = *host == '[';
    host[strlen(host) - has_brackets] = '\0';
    char *user = url_part(url, CURLUPART_USER);
    const struct entry entry = find_entry(&reader, host + has_brackets, user);
    const char *login = entry.login ? entry.login : user;
    const char *both = reader.has_failed ? NULL : "";
    if (both && login && strchr(login, ':')) {
        complain("the login in %s holds a colon", input_name(path));
        both = NULL;
    }
    if (both && (entry.login || entry.password))
        both = keep_text(arguments, login ? login : "", ":", entry.password ? entry.password : "");
    curl_free(user);
    curl_free(host);
    free(copy);
    return both;
}

/* A call has one login, whichever endpoint it goes to. */
static const char *find_shared_login(struct arguments *arguments, const char *path,
                                     const char *text)
{
    const bool is_list = steady_options_is_set(arguments->options, "endpoints");
    char urls[8 * PATH_MAX] = "";
    steady_options_get(arguments->options, is_list ? "endpoints" : "base-url", urls, sizeof urls);
    const char *separators = is_list ? ", \t" : "";
    char *rest = NULL;
    const char *url = strtok_r(urls, separators, &rest);
    const char *login = find_login(arguments, path, text, url ? url : "");
    while (login && url && (url = strtok_r(NULL, separators, &rest))) {
        const char *other = find_login(arguments, path, text, url);
        if (other && strcmp(other, login) != 0)
            complain("%s must give all endpoints the same login", input_name(path));
        login = other && strcmp(other, login) == 0 ? login : NULL;
    }
    return login;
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
    char *text = read_text(path);
    if (!text)
        return false;
    const char *url = steady_request_url(request);
    const char *login = has_scheme(url) ? find_login(arguments, path, text, url)
                                        : find_shared_login(arguments, path, text);
    if (login && *login)
        steady_request_set_option(request, "user", login);
    free(text);
    return login != NULL;
}
