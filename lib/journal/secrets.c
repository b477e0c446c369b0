#include "secrets.h"

#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

enum {
    /* Anything shorter would match amounts and words that merely look the same. */
    MIN_SECRET_BYTES = 6
};

struct sy_secret {
    struct sy_secret *next;
    size_t length;
    char bytes[];
};

void sy_secrets_add(struct sy_secrets *secrets, const char *value, size_t length)
{
    if (length < MIN_SECRET_BYTES)
        return;
    struct sy_secret *secret = malloc(sizeof *secret + length);
    if (!secret) {
        secrets->has_failed = true;
        return;
    }
    secret->next = secrets->first;
    secret->length = length;
    memcpy(secret->bytes, value, length);
    secrets->first = secret;
}

/* Adds what follows the first of these characters, or else all of it. */
static void add_after(struct sy_secrets *secrets, const char *value, size_t length,
                      const char *separators)
{
    const size_t lead = strcspn(value, separators) + 1;
    const size_t skipped = lead < length && value[lead] != '=' ? lead : 0;
    sy_secrets_add(secrets, value + skipped, length - skipped);
}

void sy_secrets_add_header(struct sy_secrets *secrets, const char *value)
{
    while (*value) {
        const size_t length = strcspn(value, ";");
        add_after(secrets, value, length, " =:");
        value += length;
        value += strspn(value, "; ");
    }
}

char *sy_option_text(const steady_options *options, const char *name)
{
    const size_t size = steady_options_get(options, name, NULL, 0) + 1;
    char *text = malloc(size);
    if (text)
        steady_options_get(options, name, text, size);
    return text;
}

static void add_option(struct sy_secrets *secrets, const steady_options *options, const char *name)
{
    if (!steady_options_is_set(options, name))
        return;
    char *value = sy_option_text(options, name);
    if (!value) {
        secrets->has_failed = true;
        return;
    }
    /* With a colon and no password, as in "sk_live_x:", the user is the credential. */
    size_t length = strlen(value);
    length -= length > 0 && value[length - 1] == ':';
    add_after(secrets, value, length, ":");
    free(value);
}

void sy_secrets_add_options(struct sy_secrets *secrets, const steady_options *options)
{
    if (!options)
        return;
    add_option(secrets, options, "bearer");
    add_option(secrets, options, "user");
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0; steady_headers_next(steady_options_headers(options), &at, &name, &value);)
        if (steady_name_is_secret(name))
            sy_secrets_add_header(secrets, value);
}

void sy_secrets_clear(struct sy_secrets *secrets)
{
    while (secrets->first) {
        struct sy_secret *secret = secrets->first;
        secrets->first = secret->next;
        explicit_bzero(secret->bytes, secret->length);
        free(secret);
    }
}

void sy_secrets_mask(const struct sy_secrets *secrets, char *text, size_t length)
{
    const char *end = text + length;
    for (const struct sy_secret *secret = secrets->first; secret; secret = secret->next)
        for (char *at = text; (at = memmem(at, (size_t)(end - at), secret->bytes, secret->length));
             at += secret->length)
            memset(at, '*', secret->length);
}

void sy_secrets_mask_schemes(char *text, size_t length)
{
    static const char *const schemes[] = {"Basic ", "Bearer "};
    static const char token[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                "0123456789-._~+/=";
    const char *end = text + length;
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++) {
        for (char *at = text;
             (at = memmem(at, (size_t)(end - at), schemes[i], strlen(schemes[i])));) {
            at += strlen(schemes[i]);
            /* "Basic Subscription" is prose. */
            const size_t count = strspn(at, token);
            if (count >= MIN_SECRET_BYTES &&
                1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz-./") < count)
                memset(at, '*', count);
        }
    }
}
