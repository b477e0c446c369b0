/* A request without its secrets: what is stored of it, and what makes it the same request.
 *
 * A stored request is a run of parts, each a letter and then a name and a value that end in NULs.
 * Last comes the letter B and the body. One that was submitted in SQL is its row of JSON instead.
 */
#ifndef SY_JOURNAL_STORED_REQUEST_H
#define SY_JOURNAL_STORED_REQUEST_H

#include "journal/digest.h"
#include "journal/record.h"
#include "journal/service.h"

#include <uuid.h>

#define SY_BODY_MAX_MB 256 /* of a request, and of a stored reply */
#define SY_BODY_MAX_BYTES ((size_t)SY_BODY_MAX_MB << 20)

enum sy_part_kind {
    SY_PART_LINE = 'L',     /* the method, and the URL, which may be relative to the service */
    SY_PART_HEADER = 'H',   /* a header */
    SY_PART_OMITTED = 'X',  /* a header that the client must not add */
    SY_PART_SHARED = 'S',   /* the name of a header that the client had */
    SY_PART_FIELDS = 'F',   /* the list "secret_fields" or "public_fields", if it is not empty */
    SY_PART_KEY = 'K',      /* the caller's own key, as the value */
    SY_PART_OPTION = 'O',   /* an override of the client */
    SY_PART_WITHHELD = 'W', /* a secret that was left out: where it was, and its name */
    SY_PART_BODY = 'B',
};

struct sy_request_part {
    enum sy_part_kind kind;
    const char *name;
    const char *value;
};

/* A request taken apart. */
struct sy_description {
    struct sy_buffer parts; /* all but the body */
    struct sy_buffer url;   /* without secrets; relative only if the service has no endpoint */
    const char *endpoint;   /* the service's, which the URL starts with; or NULL */
    struct sy_digest rest;  /* of all that tells requests apart, besides the URL */
    int64_t key_scope;
    int64_t key_retention_us;
    int64_t retry_for_us;
    int64_t deadline_us; /* as far as it counts a wait; may be SY_AUTO */
    bool has_secrets;
    bool body_is_withheld;
};

/* describe.c */

/* Fails for a request that no journal takes. */
bool sy_check_storable(const steady_request *request, steady_error **error);

/* Fills a zeroed description. Free it either way. */
bool sy_describe(struct sy_description *description, const struct sy_service *service,
                 const steady_request *request, steady_error **error);
void sy_description_free(struct sy_description *description);

/* These give NULL without memory. */
struct sy_blob *sy_description_store(const struct sy_description *description,
                                     const steady_request *request);
struct sy_blob *sy_description_fingerprint(const struct sy_description *description);

/* Whether it is the request of a record that has a fingerprint. */
bool sy_description_matches(const struct sy_description *description,
                            const struct sy_service *service, const struct sy_record *record);

/* rebuild.c */

/* Reads the part at *at, which starts as 0, and moves past it. False at the body, or the end. */
bool sy_stored_request_next(const struct sy_blob *stored, size_t *at, struct sy_request_part *part);
bool sy_description_next(const struct sy_description *description, size_t *at,
                         struct sy_request_part *part);

/* The record's request, without its secrets. NULL if it was pruned, or makes no request. */
steady_request *sy_rebuild(const struct sy_record *record, const struct sy_service *service,
                           steady_error **error);

/* Fails if something was withheld from the stored request that the rebuilt one still lacks. */
bool sy_check_is_whole(const struct sy_blob *stored, const steady_request *request,
                       const struct sy_description *description, steady_error **error);

/* Fails if whoever submitted it has set what could lead the sender's credentials elsewhere. */
bool sy_check_route(const struct sy_blob *stored, const steady_request *request,
                    steady_error **error);

/* Fails if the request was stored with a client's header that this client does not have. */
bool sy_check_shared_headers(const struct sy_blob *stored, const struct sy_service *service,
                             steady_error **error);

/* Gives the record the fingerprint of its stored request, if that is whole. Without a service, one
 * that seems to hold a secret gets none yet: "public-fields" may say otherwise. False without
 * memory. */
bool sy_record_fingerprint(struct sy_record *record, const struct sy_service *service);

/* queued.c */

/* As sy_describe, but fails for a request with a secret, which no worker could send. */
bool sy_describe_for_worker(struct sy_description *description, const struct sy_service *service,
                            const steady_request *request, steady_error **error);

/* The request's own key, or a new one in room, or NULL if its method takes none. */
const char *sy_key_for(const steady_request *request, char room[UUID_STR_LEN]);

/* The request's own queue, or else the other, which may be NULL. NULL without memory. */
struct sy_blob *sy_queue_of(const steady_request *request, struct sy_blob *otherwise);

#endif
