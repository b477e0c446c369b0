/* What is secret in a request: finding it by name, and hiding it where a server echoes it. */
#ifndef SY_SECRETS_SECRETS_H
#define SY_SECRETS_SECRETS_H

#include "base/buffer.h"

#include <steady/headers.h>

#define SY_REDACTED "REDACTED"

/* The secrets of a request. Zeroed, it has none, and knows the usual names. */
struct sy_secrets {
    /* A log loses nothing by hiding more: short values, user names and most of a query. */
    bool is_for_log;
    struct sy_buffer secret_fields; /* the values of the options of these names */
    struct sy_buffer public_fields;
    struct sy_buffer values; /* as mask.c lays them out */
};

/* Takes the credentials, secret headers and lists of fields from options, which may be NULL. Add a
 * client's before a request's, and both before a URL or body. */
void sy_secrets_add_options(struct sy_secrets *secrets, const steady_options *options);

void sy_secrets_add_value(struct sy_secrets *secrets, const char *value, size_t length);

/* These take what is secret in their argument, if anything is. A content type may be NULL. */
void sy_secrets_add_header(struct sy_secrets *secrets, const char *name, const char *value);
void sy_secrets_add_login(struct sy_secrets *secrets, const char *login, size_t length);
void sy_secrets_add_url(struct sy_secrets *secrets, const char *url);
void sy_secrets_add_body(struct sy_secrets *secrets, const char *content_type, const char *body,
                         size_t length);

/* Whether memory ran out, so that some are missing and nothing can be masked. */
bool sy_secrets_failed(const struct sy_secrets *secrets);

void sy_secrets_free(struct sy_secrets *secrets);

/* Overwrites each echo with asterisks, and whatever reads as the value of an Authorization header,
 * which covers tokens that the secrets never held. JSON stays JSON: a number becomes a string.
 * False without memory. */
bool sy_secrets_mask(const struct sy_secrets *secrets, char *text, size_t length);

/* Appends words with SY_REDACTED for each echo. */
bool sy_secrets_redact(const struct sy_secrets *secrets, const char *words, struct sy_buffer *safe);

enum {
    SY_SECRET_NAME_SIZE = 64, /* a longer name is cut */
    SY_SECRET_PARENTS = 16    /* a field that lies deeper is judged by its own name alone */
};

/* A pass over the secret fields of a query or body, and of any JSON or XML in their values. It
 * takes any bytes, and holds no memory once it is over. */
struct sy_secret_scan {
    /* The field that was just found. Its value is as written, less any quotes. */
    char name[2 * SY_SECRET_NAME_SIZE];
    const char *start; /* of "name=value" in a query or form; otherwise the value's */
    const char *value;
    const char *value_end;
    bool is_number;
    struct sy_inner_scan *inner; /* of the document that it lies in, if that is a value */
    bool failed;                 /* memory ran out, which ended the pass */

    enum {
        SY_SCAN_NOTHING,
        SY_SCAN_QUERY,
        SY_SCAN_FORM,
        SY_SCAN_JSON,
        SY_SCAN_XML,
        SY_SCAN_PARTS
    } format;
    const struct sy_secrets *secrets;
    const char *at;
    const char *end;
    const char *boundary;
    size_t boundary_length;
    bool is_in_tag;
    bool is_cdata;
    size_t nesting; /* how many passes are around this one */
    size_t depth;
    size_t secret_depth; /* of the secret object or array that it is in, or 0 */
    char parents[SY_SECRET_PARENTS][SY_SECRET_NAME_SIZE];
};

/* A pass over a decoded copy of a value. */
struct sy_inner_scan {
    struct sy_secret_scan scan;
    const char *written; /* a place in the value, */
    const char *written_end;
    const char *decoded; /* and the same in the copy */
    char text[];
};

/* These start a pass. A query is what follows the question mark. */
void sy_secret_scan_query(struct sy_secret_scan *scan, const struct sy_secrets *secrets,
                          const char *query, size_t length);
void sy_secret_scan_body(struct sy_secret_scan *scan, const struct sy_secrets *secrets,
                         const char *content_type, const char *body, size_t length);

/* Decodes the byte or escape at *at in a value of this pass, and moves past it. Returns the count
 * of bytes, which is at most that of those passed. */
size_t sy_secret_decode(const struct sy_secret_scan *scan, const char **at, const char *end,
                        char bytes[4]);

/* Moves to the next secret; false after the last. Empty text, true, false and null are none. */
bool sy_secret_next(struct sy_secret_scan *scan);

/* The length of the "user:password@" that a URL's authority starts with, or 0. */
size_t sy_login_length(const char *authority, const char *end);

#endif
