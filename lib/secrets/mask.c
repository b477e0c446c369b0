/* Overwriting the secrets that a server echoes. */
#include "base/text.h"
#include "content/json_scan.h"
#include "secrets/names.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Anything shorter would match amounts and words that merely look the same. */
enum {
    MIN_LOGGED_BYTES = 4,
    MIN_STORED_BYTES = 6,
    LONG_BYTES = 12,
    RECENT_ENTRIES = 16
};

/* The values begin with this. A body may hold thousands of secrets, so they are chained by their
 * first bytes. Cards and keys share those, so a long one is chained by more of them. */
struct index {
    size_t chains[UCHAR_MAX + 1]; /* where each one's first entry is, or 0 */
    bool has_long[UCHAR_MAX + 1]; /* whether a long one starts like this chain's */
    bool may_start[UCHAR_MAX + 1];
    bool has_short; /* one that is not looked for everywhere */
    bool has_backslash;
};

/* The secret's bytes follow it, so it may be unaligned. */
struct entry {
    size_t next;
    size_t length;
};

struct masker {
    const struct sy_secrets *secrets;
    const struct index *index;
    char fill;
    bool is_json; /* so the text is that of a string, with escapes */
};

struct secret {
    const char *bytes;
    size_t length;
    size_t next;
    size_t long_chain; /* still to be searched, or 0 */
};

static size_t min_length(const struct sy_secrets *secrets)
{
    return secrets->is_for_log ? MIN_LOGGED_BYTES : MIN_STORED_BYTES;
}

static size_t chain_of(const struct sy_secrets *secrets, const char *bytes, size_t length)
{
    return sy_hash_bytes(0, bytes, length < min_length(secrets) ? length : min_length(secrets)) %
           (UCHAR_MAX + 1);
}

static size_t long_chain_of(const char *bytes)
{
    return sy_hash_bytes(0, bytes, LONG_BYTES) % (UCHAR_MAX + 1);
}

/* Any text may hold Basic or Bearer, and an escape may stand for any byte. */
static const struct index empty_index = {.may_start = {['B'] = true, ['\\'] = true}};

/* Records often share a secret. A search of the whole chain would cost more than it saves. */
static bool is_recent(const char *values, size_t at, const char *value, size_t length)
{
    struct entry entry;
    for (int i = 0; at != 0 && i < RECENT_ENTRIES; i++, at = entry.next) {
        memcpy(&entry, values + at, sizeof entry);
        if (entry.length == length && memcmp(values + at + sizeof entry, value, length) == 0)
            return true;
    }
    return false;
}

void sy_secrets_add_value(struct sy_secrets *secrets, const char *value, size_t length)
{
    struct sy_buffer *values = &secrets->values;
    if (length == 0 ||
        (values->length == 0 && !sy_buffer_append(values, &empty_index, sizeof empty_index)) ||
        !sy_buffer_reserve(values, sizeof(struct entry) + length))
        return;
    struct index *index = (void *)values->bytes;
    const size_t chain = chain_of(secrets, value, length);
    index->has_long[chain] |= length >= LONG_BYTES;
    size_t *first = &index->chains[length >= LONG_BYTES ? long_chain_of(value) : chain];
    if (is_recent(values->bytes, *first, value, length))
        return;
    const struct entry entry = {*first, length};
    *first = values->length;
    sy_buffer_append(values, &entry, sizeof entry);
    sy_buffer_append(values, value, length);
    index->has_short |= length < min_length(secrets);
    index->has_backslash |= memchr(value, '\\', length) != NULL;
    index->may_start[(unsigned char)*value] |= length >= min_length(secrets);
}

static size_t decode(const struct masker *masker, const char **at, const char *end, char bytes[4])
{
    if (masker->is_json && **at == '\\')
        return sy_json_decode(at, end, bytes);
    bytes[0] = *(*at)++;
    return 1;
}

/* A place before the first secret that the text might start with. */
static struct secret candidates(const struct masker *masker, const char *at, const char *end)
{
    char start[LONG_BYTES + 4];
    size_t length = 0;
    while (at < end && length < MIN_STORED_BYTES)
        length += decode(masker, &at, end, start + length);
    const size_t chain = chain_of(masker->secrets, start, length);
    while (masker->index->has_long[chain] && at < end && length < LONG_BYTES)
        length += decode(masker, &at, end, start + length);
    return (struct secret){
        .next = masker->index->chains[chain],
        .long_chain = length >= LONG_BYTES ? masker->index->chains[long_chain_of(start)] : 0};
}

static bool next_secret(const struct masker *masker, struct secret *secret)
{
    if (secret->next == 0)
        *secret = (struct secret){.next = secret->long_chain};
    if (secret->next == 0)
        return false;
    struct entry entry;
    const char *at = masker->secrets->values.bytes + secret->next;
    memcpy(&entry, at, sizeof entry);
    *secret = (struct secret){at + sizeof entry, entry.length, entry.next, secret->long_chain};
    return true;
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
    for (struct secret secret = candidates(masker, at, end); next_secret(masker, &secret);) {
        const char *its_end =
            secret.length >= min_length(masker->secrets) ? match(masker, at, end, secret) : NULL;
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

/* The end of the credential that follows a scheme here, or NULL. Its start is set too. */
static const char *credential_end(const struct masker *masker, const char *at, const char *end,
                                  const char **start)
{
    const char *basic = match(masker, at, end, (struct secret){.bytes = "Basic ", .length = 6});
    *start =
        basic ? basic : match(masker, at, end, (struct secret){.bytes = "Bearer ", .length = 7});
    if (!*start)
        return NULL;
    char word[SY_CREDENTIAL_SIZE];
    size_t length = 0;
    at = *start;
    for (const char *next = at; next < end; at = next) {
        char bytes[4];
        decode(masker, &next, end, bytes);
        if (!sy_is_credential_byte(bytes[0], basic))
            break;
        if (length + 1 < sizeof word)
            word[length++] = bytes[0];
    }
    word[length] = '\0';
    return length >= MIN_STORED_BYTES && sy_word_is_credential(word, basic) ? at : NULL;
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
        if (masker->index->may_start[(unsigned char)*at]) {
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
    for (struct secret secret = candidates(masker, at, end); next_secret(masker, &secret);)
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
        else if (token.type == STEADY_JSON_NUMBER && token.length >= min_length(masker->secrets) &&
                 is_whole_secret(masker, start, at))
            mask_number(start, token.length);
    }
}

/* A short secret, such as a card's code, is known for an echo only under a secret name. */
static bool mask_fields(const struct masker *masker, char *text, size_t length)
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
    return !scan.failed;
}

static struct masker new_masker(const struct sy_secrets *secrets, char fill)
{
    const void *index = secrets->values.length > 0 ? (void *)secrets->values.bytes : NULL;
    return (struct masker){.secrets = secrets, .index = index ? index : &empty_index, .fill = fill};
}

/* Most replies echo nothing, and this spares them a parse. A search that undoes escapes finds all
 * that a literal one does, unless the secret itself has a backslash. */
static bool may_need_masking(struct masker masker, const char *at, const char *end)
{
    const struct index *index = masker.index;
    if (index->has_short || index->has_backslash)
        return true;
    masker.is_json = true;
    for (; at < end; at++) {
        if (!index->may_start[(unsigned char)*at])
            continue;
        const char *next = at;
        char bytes[4];
        decode(&masker, &next, end, bytes);
        if (index->may_start[(unsigned char)bytes[0]] &&
            (echo_end(&masker, at, end, false) > at ||
             (bytes[0] == 'B' && credential_end(&masker, at, end, &next))))
            return true;
    }
    return false;
}

bool sy_secrets_mask(const struct sy_secrets *secrets, char *text, size_t length)
{
    struct masker masker = new_masker(secrets, '*');
    if (length == 0 || secrets->values.failed || !may_need_masking(masker, text, text + length))
        return !secrets->values.failed;
    const steady_json whole = steady_json_read(text, length, NULL);
    masker.is_json = whole.type != STEADY_JSON_NONE;
    if (masker.is_json)
        mask_json(&masker, text, text + length);
    else
        mask_text(&masker, text, text + length);
    return !masker.index->has_short || (masker.is_json && whole.type < STEADY_JSON_ARRAY) ||
           mask_fields(&masker, text, length);
}

bool sy_secrets_redact(const struct sy_secrets *secrets, const char *words, struct sy_buffer *safe)
{
    const size_t length = strlen(words);
    char *masked = sy_secrets_failed(secrets) ? NULL : strdup(words);
    if (!masked)
        return false;
    const struct masker masker = new_masker(secrets, '\0');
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
