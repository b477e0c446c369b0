/* One journal on a mock server, with notes on all that arrives there and all that completes. */
#ifndef TESTS_JOURNAL_RIG_H
#define TESTS_JOURNAL_RIG_H

#include "support/test.h"

#include <jansson.h>
#include <steady/journal.h>
#include <steady/steady.h>

#define URL "http://shop.test/charges"

/* Besides a status, what the server may do. */
enum {
    LOSE = -1,
    HANG = -2,
    REFUSE = -3
};

struct rig {
    char path[256];
    steady_mock *mock;
    steady_client *client;
    steady_journal *journal;
    int status;         /* the next answer; 201 after each start */
    const char *body;   /* of that answer */
    bool stores_errors; /* a key that it has seen gets a 500, marked as a replay */
    json_t *requests;   /* method, url, body, and each header under its name */
    json_t *entries;    /* each report, with id, body, finished, final and live */
};

extern struct rig rig;

/* Stops what was running, and opens the journal with a new client. Options are "name=value", or
 * "Name: value" for a header. */
#define START(flags, ...) rig_start(flags, (const char *const[]){__VA_ARGS__, NULL})
void rig_start(unsigned flags, const char *const *options);
void rig_stop(void);

/* Stops, and leaves the files as a kill at this moment would. */
void rig_crash(void);

/* Runs until that many requests have ever arrived. */
void rig_await(size_t count);

/* A POST whose body names the id. */
steady_request *charge(const char *id);

/* Each takes the request. The second returns the error's message, valid until the next call. */
void submit(const char *id, steady_request *request);
const char *refusal(const char *id, steady_request *request);

/* Submits a charge, has the server answer it so, and runs. */
void pay(const char *id, int status);

/* A completion that adds to rig.entries. */
steady_entry_fn note_entry;

/* The message of an error that must be set, which is freed. Valid until the next call. */
const char *message_of(steady_error *error);

size_t sent_count(void);
size_t entry_count(void);

/* A field of a request, or of the latest entry, as text: "null" for null, "" if there is none. */
const char *sent(size_t index, const char *field);
const char *latest(const char *field);

/* The files' contents. A missing file is empty. For the caller to free(). */
char *read_file(const char *suffix, size_t *length);
void write_file(const char *suffix, const void *bytes, size_t length);
bool is_on_disk(const char *text);

/* Runs SQL on the journal, which must be closed. */
void edit(const char *sql);

#endif
