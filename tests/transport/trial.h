/* A client, a request and a server, so that a test is only its script and what it expects. */
#ifndef TESTS_TRANSPORT_TRIAL_H
#define TESTS_TRANSPORT_TRIAL_H

#include "support/server.h"
#include "support/test.h"

#include <steady/steady.h>

struct trial {
    struct server *server; /* or NULL */
    steady_client *client;
    steady_request *request;
    steady_result *result; /* the latest */
    size_t completions;    /* of submitted calls */
};

/* Options from text like "max-attempts=1 deadline=50ms". Backoff is short unless the text says. */
steady_options *trial_options(const char *text);

/* A client with these options, which it frees. */
steady_client *trial_client(steady_options *options);

/* A trial of a request to the server, which it takes. A write gets a small body. */
struct trial trial_begin(struct server *server, const char *method, const char *options);

/* The same without a scripted server. */
struct trial trial_begin_at(const char *url, const char *method, const char *options);

/* Sends the request and waits for its result. */
void trial_send(struct trial *trial);

/* Submits the request. Its completion is counted, and its result kept. */
void trial_submit(struct trial *trial);

/* Runs the client until the server has had that many requests. */
void trial_run_until_received(struct trial *trial, size_t count);

/* The latest result's last attempt. */
const steady_attempt *trial_last_attempt(const struct trial *trial);

/* Frees everything and stops the server. */
void trial_end(struct trial *trial);

/* Asserts on the latest result, written as "outcome stop fault attempts", with the wildcards of
 * fnmatch: "unknown unsafe lost 1". */
#define assert_ended(trial, pattern) trial_assert_ended(trial, pattern, __FILE__, __LINE__)
#define assert_succeeded(trial) assert_ended(trial, "succeeded done none 1")
#define assert_received(trial, count) \
    ck_assert_uint_eq(server_request_count((trial)->server), count)

void trial_assert_ended(const struct trial *trial, const char *pattern, const char *file, int line);

#endif
