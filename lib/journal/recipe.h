/* A request without its credentials: what is stored of it, and what makes it the same request.
 *
 * A recipe is a run of parts, each a letter and then a name and a value that end in NULs. Last
 * comes the letter B and the body. */
#ifndef SY_JOURNAL_RECIPE_H
#define SY_JOURNAL_RECIPE_H

#include "secrets.h"

#include <uuid.h>

enum {
    SY_BODY_MAX_MB = 256 /* of a request, and of a stored reply */
};
#define SY_BODY_MAX_BYTES ((size_t)SY_BODY_MAX_MB << 20)

enum sy_part_kind {
    SY_PART_LINE = 'L',     /* the method and the URL */
    SY_PART_HEADER = 'H',   /* a header */
    SY_PART_OMITTED = 'X',  /* a header that the client must not add */
    SY_PART_SHARED = 'S',   /* the name of a header that the client had */
    SY_PART_KEY = 'K',      /* the caller's own key, as the value */
    SY_PART_OPTION = 'O',   /* an override of the client */
    SY_PART_WITHHELD = 'W', /* a credential that was left out: where it was, and its name */
    SY_PART_BODY = 'B',
};

struct sy_recipe_part {
    enum sy_part_kind kind;
    const char *name;
    const char *value;
};

struct sy_recipe {
    char *bytes; /* from sqlite3_malloc */
    size_t length;
    uuid_t fingerprint;
    struct sy_secrets secrets;
};

/* recipe.c: the URL of a request that can be sent and stored, for the caller to free(), or NULL. */
char *sy_recipe_check(steady_client *client, const steady_request *request, steady_error **error);

/* Fills a zeroed recipe from such a request. Clear it always. */
bool sy_recipe_make(struct sy_recipe *recipe, steady_client *client, const steady_request *request,
                    steady_error **error);
void sy_recipe_clear(struct sy_recipe *recipe);

/* A checksum of what decides, besides the request, whether a server recognises a key: where it
 * travels, and the client's headers, which may choose an account. The request's may be NULL. */
int64_t sy_key_scope(const steady_options *client, const steady_options *request);

/* rebuild.c: each takes stored bytes, which a NUL must follow. */

/* Reads the part at *at and moves past it. False at the body, or the end. */
bool sy_recipe_next(const char **at, const char *end, struct sy_recipe_part *part);

/* A new request, with its error set if the bytes make none. NULL without memory. */
steady_request *sy_recipe_rebuild(const char *bytes, size_t length);

/* Whether something was withheld from the stored bytes that is not in the fresh recipe either. */
bool sy_recipe_lacks(const struct sy_recipe *fresh, const char *bytes, size_t length,
                     struct sy_recipe_part *missing);

/* Whether the request was stored with a client's header that this client does not have. */
bool sy_recipe_lacks_shared(const steady_client *client, const char *bytes, size_t length,
                            struct sy_recipe_part *missing);

#endif
