/* Where records are kept. A store decides nothing: it writes a record if the stored one still has
 * the revision that the writer read, and otherwise hands back the stored one. */
#ifndef SY_JOURNAL_STORE_H
#define SY_JOURNAL_STORE_H

#include "base/list.h"
#include "journal/record.h"

/* One record to write, or to read again. */
struct sy_change {
    struct sy_link link;
    bool writes;
    /* With number 0 it is new. Its request, and its report with its body, are written unless they
     * are NULL. */
    struct sy_record record;

    /* The answer. */
    bool was_written;
    struct sy_record stored; /* if it was written, only the number is sure to be there */
};

/* Records, oldest first. One without a fingerprint always comes with its request. */
struct sy_query {
    const char *id; /* or NULL for those after a number */
    int64_t after;
    int64_t limit;
    const char *queue; /* if set, only its calls that are unacknowledged, and due or leased */
    bool with_request;
};

/* Calls that are due, with their requests. */
struct sy_claim {
    const char *queue;
    int64_t limit;
    bool asks_if_empty;
    /* For a store that marks what it hands out, which saves a commit. */
    int64_t key_scope;
    const char *endpoint;
    /* What binds all workers of a queue. */
    double rate_per_s;      /* or 0 */
    int64_t extra_attempts; /* made since the last claim, besides each call's first */
    int64_t hold_ms;        /* how long the origin has asked to be left alone */

    /* The answer. */
    int64_t next_due_in_ms; /* SY_NEVER if it is not known */
    bool is_empty;
};

struct sy_found {
    struct sy_record record;
    /* A claim has leased it and marked it as perhaps sent. It was like this before. */
    bool is_marked;
    steady_outcome earlier_outcome;
    int64_t earlier_sender;
};

/* One transaction: the changes, and then the query or claim whose limit is not 0. */
struct sy_batch {
    struct sy_link changes;
    int64_t token;       /* the revision of what it writes */
    int64_t claim_token; /* the revision and sender of what it marks */
    int64_t lease_ms;    /* of each record that is leased */
    bool is_repeat;      /* the store sets it once a try may have been committed */
    struct sy_query query;
    struct sy_claim claim;
    struct sy_buffer found; /* of struct sy_found */
};

struct sy_depth {
    int64_t pending;
    int64_t due;
    int64_t oldest_due_ms;
    int64_t dead_letters[STEADY_UNKNOWN + 1];
};

enum sy_store_status {
    SY_STORE_DONE,
    SY_STORE_AWAY, /* the same batch may succeed later */
    SY_STORE_BROKEN
};

struct sy_store {
    const struct sy_store_methods *methods;
    void (*close)(struct sy_store *store, bool is_well);
    char *name;     /* fit for a message */
    bool is_shared; /* other processes send its calls too, so leases run out */
};

struct sy_store_methods {
    /* These block. The first three run on the committer's thread. */
    enum sy_store_status (*commit)(struct sy_store *store, struct sy_batch *batch,
                                   steady_error **error);
    /* A descriptor that may bring news of due calls, or -1; and whether it has. Both may be NULL.
     */
    int (*news_fd)(struct sy_store *store);
    bool (*take_news)(struct sy_store *store);

    /* The others run on any thread, one at a time; prune only between batches. */
    bool (*select)(struct sy_store *store, const struct sy_query *query, struct sy_buffer *found,
                   steady_error **error);
    /* Appends the reports of a call's first runs, with a comma after each. */
    bool (*select_reports)(struct sy_store *store, int64_t number, int64_t runs,
                           struct sy_buffer *reports, steady_error **error);
    bool (*measure)(struct sy_store *store, const char *queue, struct sy_depth *depth,
                    steady_error **error);
    bool (*prune)(struct sy_store *store, int64_t age_ms, size_t *count, steady_error **error);

    /* In a forked child: gives up what would stand in the parent's way, and touches nothing else.
     */
    void (*disown)(struct sy_store *store);
};

/* The flags are STEADY_JOURNAL_ ones. sends says whether this process will send calls. */
struct sy_store *sy_sqlite_open(const char *path, unsigned flags, bool sends, steady_error **error);
struct sy_store *sy_postgres_open(const char *url, unsigned flags, bool sends,
                                  steady_error **error);
bool sy_postgres_init(const char *url, steady_error **error);

/* Takes what found holds. False without memory. */
static inline bool sy_found_add(struct sy_buffer *list, struct sy_found *found)
{
    const bool is_added = sy_buffer_append(list, found, sizeof *found);
    if (is_added)
        found->record = (struct sy_record){0};
    else
        sy_record_clear(&found->record);
    return is_added;
}

static inline size_t sy_found_count(const struct sy_buffer *list)
{
    return list->length / sizeof(struct sy_found);
}

static inline struct sy_found *sy_found_at(const struct sy_buffer *list, size_t index)
{
    return (struct sy_found *)(void *)list->bytes + index;
}

static inline void sy_found_free(struct sy_buffer *list)
{
    for (size_t i = 0; i < sy_found_count(list); i++)
        sy_record_clear(&sy_found_at(list, i)->record);
    sy_buffer_free(list);
}

#endif
