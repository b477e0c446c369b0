/* The input's first two lines go before and after a secret, which must not show. The third is a
 * secret of its own, which a server quotes back. */
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "secrets/secrets.h"

#include <stdlib.h>
#include <string.h>

#define SECRET "hunter2"

/* Takes the text. A NULL header stands for a URL on its own. */
static void require_hidden(const char *header, char *text)
{
    char shown[4096];
    char cut[8];
    const size_t length = header ? steady_redact_header(header, text, shown, sizeof shown)
                                 : steady_redact_url(text, shown, sizeof shown);
    require(!strstr(shown, SECRET) && sy_is_header_value(shown));
    require(length >= sizeof shown || length == strlen(shown));
    require(length == (header ? steady_redact_header(header, text, cut, sizeof cut)
                              : steady_redact_url(text, cut, sizeof cut)));
    require(strncmp(cut, shown, sizeof cut - 1) == 0);
    free(text);
}

static void check_redaction(const char *before, const char *after)
{
    require_hidden(NULL, fuzz_format("%s?q=" SECRET "%s", before, after));
    require_hidden(NULL, fuzz_format("%s#" SECRET "%s", before, after));
    require_hidden(NULL, fuzz_format("https://user:x%s" SECRET "%s@api.example/", before, after));
    require_hidden("Location", fuzz_format("/?%s&q=" SECRET "%s", before, after));
    require_hidden("Link", fuzz_format("%s <https://api.example/?q=" SECRET ">%s", before, after));
    require_hidden("Authorization", fuzz_format("%s" SECRET "%s", before, after));
}

/* Frees the secrets. */
static void require_no_echo(struct sy_secrets *secrets, const char *words, const char *secret)
{
    struct sy_buffer safe = {0};
    require(sy_secrets_redact(secrets, words, &safe));
    /* The secret may happen to be a part of the word that stands in for it. */
    require(sy_buffer_append_text(&safe, "\n"));
    for (char *at = safe.bytes; (at = strstr(at, SY_REDACTED));)
        memset(at, '\n', strlen(SY_REDACTED));
    require(strlen(secret) < 4 || !strstr(sy_buffer_text(&safe), secret));
    sy_buffer_free(&safe);
    sy_secrets_free(secrets);
}

static void check_echo(const char *before, const char *after, const char *secret)
{
    char *words = fuzz_format("%s%s%s", before, secret, after);
    char *login = fuzz_format("user:%s", secret);
    struct sy_secrets secrets = {.is_for_log = true};
    sy_secrets_add_header(&secrets, "X-Api-Key", secret);
    require_no_echo(&secrets, words, secret);

    sy_secrets_add_login(&secrets, login, strlen(login));
    require_no_echo(&secrets, words, secret);

    steady_request *request = steady_request_new("GET", "https://api.example/?a=b");
    steady_request_add_query(request, "q", secret);
    sy_secrets_add_url(&secrets, steady_request_url(request));
    require_no_echo(&secrets, words, secret);
    steady_request_free(request);
    free(login);
    free(words);
}

void fuzz_redaction(struct input input)
{
    char *before = fuzz_take_line(&input.text);
    char *after = fuzz_take_line(&input.text);
    char *secret = fuzz_take_line(&input.text);
    if (!strstr(before, SECRET) && !strstr(after, SECRET))
        check_redaction(before, after);
    check_echo(before, after, secret);
    free(secret);
    free(after);
    free(before);
}
