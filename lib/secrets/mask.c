/* Overwriting the secrets that a server echoes. */
#include "base/text.h"
#include "content/json_scan.h"
#include "secrets/secrets.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Anything shorter would match amounts and words that merely look the same. */
enum {
    MIN_LOGGED_BYTES = 4,
    MIN_STORED_BYTES = 6,
    MAX_LOGIN_BYTES = 256
};

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

struct masker {
    const struct sy_secrets *secrets;
    size_t min_length;
    char fill;
    bool is_json;                  /* so the text is that of a string, with escapes */
    bool may_start[UCHAR_MAX + 1]; /* an echo, a scheme or an escape */
};

struct secret {
    const char *bytes;
    size_t length;
};

/* Start with a zeroed one. */
static bool next_secret(const struct sy_secrets *secrets, struct secret *secret)
{
    const char *first = sy_buffer_text(&secrets->values);
    const char *at = secret->bytes ? secret->bytes + secret->length : first;
    if ((size_t)(at - first) + sizeof secret->length >= secrets->values.length)
        return false;
    memcpy(&secret->length, at, sizeof secret->length);
    secret->bytes = at + sizeof secret->length;
    return true;
}

static size_t decode(const struct masker *masker, const char **at, const char *end, char bytes[4])
{
    if (masker->is_json && **at == '\\')
        return sy_json_decode(at, end, bytes);
    bytes[0] = *(*at)++;
    return 1;
}

/* Where these bytes end if the text starts with them, or NULL. */
static const char *match(const struct masker *masker, const char *at, const char *end,
                         struct secret wanted)
{
    for (size_t done = 0, count = 0; done < wanted.length; done += count) {
        char bytes[4];
        if (at == end)
            return NULL;
        count = decode(masker, &at, end, bytes);
        if (count > wanted.length - done || memcmp(bytes, wanted.bytes + done, count) != 0)
            return NULL;
    }
    return at;
}

/* The end of the longest echo that starts here, which is here if there is none. In a stored reply,
 * digits in the midst of a longer number are no echo. */
static const char *echo_end(const struct masker *masker, const char *at, const char *end,
                            bool follows_digit)
{
    const char *longest = at;
    for (struct secret secret = {0}; next_secret(masker->secrets, &secret);) {
        const char *its_end =
            secret.length >= masker->min_length ? match(masker, at, end, secret) : NULL;
        if (!its_end || its_end <= longest)
            continue;
        bool is_within_number = !masker->secrets->is_for_log &&
                                (follows_digit || (its_end < end && sy_is_digit(*its_end)));
        for (size_t i = 0; is_within_number && i < secret.length; i++)
            is_within_number = sy_is_digit(secret.bytes[i]);
        longest = is_within_number ? longest : its_end;
    }
    return longest;
}

/* Whether a word is the base64 of a name and a colon, which the "Plan" of "Basic Plan" is not. */
static bool encodes_login(const char *word)
{
    char name[MAX_LOGIN_BYTES];
    size_t length = 0;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char *digit; *word && (digit = strchr(base64, *word)); word++) {
        bits = bits << 6U | (unsigned)(digit - base64);
        if ((count += 6) < 8)
            continue;
        count -= 8;
        name[length] = (char)(bits >> count);
        if (name[length] == ':') {
            name[length] = '\0';
            return strlen(name) == length && sy_is_printable(name);
        }
        length++;
    }
    return false;
}

/* The end of the credential that follows a scheme here, or NULL. Its start is set too. */
static const char *credential_end(const struct masker *masker, const char *at, const char *end,
                                  const char **start)
{
    const char *basic = match(masker, at, end, (struct secret){"Basic ", 6});
    *start = basic ? basic : match(masker, at, end, (struct secret){"Bearer ", 7});
    if (!*start)
        return NULL;
    char word[MAX_LOGIN_BYTES];
    size_t length = 0;
    at = *start;
    for (const char *next = at; next < end; at = next) {
        char bytes[4];
        decode(masker, &next, end, bytes);
        if (!bytes[0] || !(strchr(base64, bytes[0]) || strchr(basic ? "=" : "=-._~", bytes[0])))
            break;
        if (length + 1 < sizeof word)
            word[length++] = bytes[0];
    }
    word[length] = '\0';
    const bool is_token = length >= 20 || strpbrk(word, "0123456789_");
    return length >= MIN_STORED_BYTES && (basic ? encodes_login(word) : is_token) ? at : NULL;
}

/* Secrets may overlap, so a byte is overwritten only once the search has passed it. */
static void mask_text(const struct masker *masker, char *at, const char *end)
{
    const char *echo = at;
    const char *credential = at;
    const char *credential_stop = at;
    for (bool follows_digit = false; at < end;) {
        const char *next = at + 1;
        char bytes[4] = {*at};
        if (masker->may_start[(unsigned char)*at]) {
            const char *found = echo_end(masker, at, end, follows_digit);
            const char *start = NULL;
            echo = found > echo ? found : echo;
            if (at >= credential_stop && (found = credential_end(masker, at, end, &start))) {
                credential = start;
                credential_stop = found;
            }
            next = at;
            decode(masker, &next, end, bytes);
        }
        follows_digit = sy_is_digit(bytes[0]);
        if (at < echo || (at >= credential && at < credential_stop))
            memset(at, masker->fill, (size_t)(next - at));
        at += next - at;
    }
}

static bool is_whole_secret(const struct masker *masker, const char *at, const char *end)
{
    for (struct secret secret = {0}; next_secret(masker->secrets, &secret);)
        if (match(masker, at, end, secret) == end)
            return true;
    return false;
}

static void mask_number(char *number, size_t length)
{
    memset(number, '*', length);
    number[0] = number[length - 1] = length > 1 ? '"' : '0';
}

static void mask_json(const struct masker *masker, char *text, const char *end)
{
    const char *at = text;
    for (steady_json token; (token = sy_json_token(&at, end)).length > 0;) {
        char *start = text + (token.start - text);
        if (token.type == STEADY_JSON_STRING)
            mask_text(masker, start + 1, at - 1);
        else if (token.type == STEADY_JSON_NUMBER && token.length >= masker->min_length &&
                 is_whole_secret(masker, start, at))
            mask_number(start, token.length);
    }
}

/* A short secret, such as a card's code, is known for an echo only under a secret name. */
static void mask_fields(const struct masker *masker, char *text, size_t length)
{
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, masker->secrets, NULL, text, length);
    while (sy_secret_next(&scan)) {
        char *value = text + (scan.value - text);
        if (!is_whole_secret(masker, value, scan.value_end))
            continue;
        if (scan.is_number)
            mask_number(value, (size_t)(scan.value_end - value));
        else
            memset(value, '*', (size_t)(scan.value_end - value));
    }
}

/* Returns whether a secret is too short to be looked for everywhere. */
static bool start_masker(struct masker *masker, const struct sy_secrets *secrets, char fill)
{
    *masker = (struct masker){
        .secrets = secrets,
        .min_length = secrets->is_for_log ? MIN_LOGGED_BYTES : MIN_STORED_BYTES,
        .fill = fill,
    };
    masker->may_start['B'] = masker->may_start['\\'] = true;
    bool has_short = false;
    for (struct secret secret = {0}; next_secret(secrets, &secret);) {
        has_short |= secret.length < masker->min_length;
        masker->may_start[(unsigned char)secret.bytes[0]] |= secret.length >= masker->min_length;
    }
    return has_short;
}

void sy_secrets_mask(const struct sy_secrets *secrets, char *text, size_t length)
{
    if (length == 0 || secrets->values.failed)
        return;
    struct masker masker;
    const bool has_short = start_masker(&masker, secrets, '*');
    const steady_json whole = steady_json_read(text, length, NULL);
    masker.is_json = whole.type != STEADY_JSON_NONE;
    if (masker.is_json)
        mask_json(&masker, text, text + length);
    else
        mask_text(&masker, text, text + length);
    if (has_short && (!masker.is_json || whole.type >= STEADY_JSON_ARRAY))
        mask_fields(&masker, text, length);
}

bool sy_secrets_redact(const struct sy_secrets *secrets, const char *words, struct sy_buffer *safe)
{
    const size_t length = strlen(words);
    char *masked = sy_secrets_failed(secrets) ? NULL : strdup(words);
    if (!masked)
        return false;
    struct masker masker;
    start_masker(&masker, secrets, '\0');
    mask_text(&masker, masked, masked + length);
    for (size_t i = 0; i < length; i++) {
        if (masked[i])
            sy_buffer_append(safe, masked + i, 1);
        else if (i == 0 || masked[i - 1])
            sy_buffer_append_text(safe, SY_REDACTED);
    }
    free(masked);
    return !safe->failed;
}
