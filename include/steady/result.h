/* Results: what happened to a call, and to each of its attempts. */
#ifndef STEADY_RESULT_H
#define STEADY_RESULT_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* What is true of the server now. */
typedef enum {
    STEADY_SUCCEEDED, /* a complete 2xx arrived, or a 304 to a GET or HEAD */
    STEADY_FAILED,    /* nothing changed on the server */
    STEADY_UNKNOWN    /* a write may have been applied */
} steady_outcome;

/* Why no further attempt was made. */
typedef enum {
    STEADY_STOP_DONE,
    STEADY_STOP_PERMANENT,
    STEADY_STOP_UNSAFE,
    STEADY_STOP_ATTEMPTS,
    STEADY_STOP_DEADLINE,
    STEADY_STOP_CIRCUIT_OPEN,
    STEADY_STOP_BUDGET,
    STEADY_STOP_CANCELLED
} steady_stop;

/* "succeeded", "failed" or "unknown". */
const char *steady_outcome_name(steady_outcome outcome);

/* "done", "permanent", "unsafe", "attempts", "deadline", "circuit_open", "budget", "cancelled". */
const char *steady_stop_name(steady_stop stop);

/* An independent copy, to keep a result past its callback. NULL without memory. */
steady_result *steady_result_copy(const steady_result *result);

/* Frees a result from steady_client_send or steady_result_copy. */
void steady_result_free(steady_result *result);

/* The outcome. Check this, not the status. */
steady_outcome steady_result_outcome(const steady_result *result);

/* Why the call stopped. */
steady_stop steady_result_stop(const steady_result *result);

/* Whether the answer stands: the call succeeded, or was declined or refused for good. Otherwise it
 * ended for a passing reason, and is worth trying later if steady_result_is_repeatable. */
bool steady_result_is_final(const steady_result *result);

/* Whether a later send under the same key, within "key-retention", cannot apply it twice. */
bool steady_result_is_repeatable(const steady_result *result);

/* Whether the last complete reply was an error that the server marked as its stored answer. */
bool steady_result_is_replayed(const steady_result *result);

/* The fault that ended the call or its last attempt, if any. */
steady_fault steady_result_fault(const steady_result *result);

/* One line for a person: what happened and what to do next. It holds no secrets. */
const char *steady_result_message(const steady_result *result);

/* The status of the last reply that was complete or was streamed to an output, or 0. */
int steady_result_status(const steady_result *result);

/* That reply's status line, such as "HTTP/1.1 200 OK", or "". */
const char *steady_result_status_line(const steady_result *result);

/* That reply's headers, or NULL. */
const steady_headers *steady_result_headers(const steady_result *result);

/* The first value of one of that reply's headers, or NULL. */
const char *steady_result_header(const steady_result *result, const char *name);

/* That reply's body, followed by a NUL; "" if there is none or it was streamed. length may be
 * NULL. */
const char *steady_result_body(const steady_result *result, size_t *length);

/* That reply's body as a new jansson value, for the caller to json_decref. NULL, with *error set
 * if error is not NULL, if it is not JSON. An integer beyond 64 bits becomes a real, and half a
 * surrogate pair U+FFFD; steady_result_member gives every digit. */
struct json_t *steady_result_json(const steady_result *result, steady_error **error);

/* The URL last asked, after any redirects, or NULL if the request was invalid. It is not
 * redacted. */
const char *steady_result_url(const steady_result *result);

/* The key that every attempt carried, or NULL. Store it to settle an unknown outcome later. */
const char *steady_result_idempotency_key(const steady_result *result);

/* The time from submission to the end. */
double steady_result_elapsed_ms(const steady_result *result);

/* The time spent waiting between attempts. */
double steady_result_waited_ms(const steady_result *result);

/* The wait that the last reply asked for, or -1. */
double steady_result_retry_after_ms(const steady_result *result);

/* Whether a service that fails because of this call should answer its own caller with
 * "X-Should-Retry: false", because retrying was already tried or ruled out at this layer. */
bool steady_result_forbids_retry(const steady_result *result);

/* The result as a new jansson object: outcome, stop, final, status, attempts, idempotency_key,
 * elapsed_ms, message and history. NULL without memory. Dump it with steady_json_dump. */
struct json_t *steady_result_report(const steady_result *result);

/* That object as one line of compact text, for the caller to free(). NULL without memory. This is
 * much cheaper than dumping the object. */
char *steady_result_report_text(const steady_result *result);

/* Any jansson value as compact text with the shortest exact reals, for the caller to free(). NULL
 * without memory, or past 512 levels of nesting. length may be NULL. */
char *steady_json_dump(const struct json_t *value, size_t *length);

/* How many attempts were started, whether or not they connected. A history that reaches 1,024
 * forgets its older half; the last attempt's number still counts them all. */
size_t steady_result_attempt_count(const steady_result *result);

/* Whether any attempt may have left this machine. */
bool steady_result_was_sent(const steady_result *result);

/* The attempt at an index from 0, or NULL past the end. */
const steady_attempt *steady_result_attempt(const steady_result *result, size_t index);

/* The attempt's number, from 1. */
size_t steady_attempt_number(const steady_attempt *attempt);

/* The status that it was answered with, even if the body then broke off, or 0. */
int steady_attempt_status(const steady_attempt *attempt);

/* What went wrong with it, if anything did besides the status. */
steady_fault steady_attempt_fault(const steady_attempt *attempt);

/* The system's errno behind the fault, or 0. */
int steady_attempt_errno(const steady_attempt *attempt);

/* The fault in words, or the server's own account of an error, or "". */
const char *steady_attempt_detail(const steady_attempt *attempt);

/* Whether any of the request may have left this machine. */
bool steady_attempt_was_sent(const steady_attempt *attempt);

/* Whether it was a hedge: started while an earlier attempt was still running. */
bool steady_attempt_is_hedge(const steady_attempt *attempt);

/* When it started, counted from the call's submission. */
double steady_attempt_started_ms(const steady_attempt *attempt);

/* How long it ran. */
double steady_attempt_elapsed_ms(const steady_attempt *attempt);

/* How long the call waited between the previous attempt and this one. */
double steady_attempt_waited_ms(const steady_attempt *attempt);

/* How long it took to look the name up, to connect, and to shake hands for TLS, until that ended or
 * failed. Each is 0 on a reused connection, and is summed over redirects. */
double steady_attempt_dns_ms(const steady_attempt *attempt);
double steady_attempt_connect_ms(const steady_attempt *attempt);
double steady_attempt_tls_ms(const steady_attempt *attempt);

/* The time from its start until its last reply began, or 0 if none did. */
double steady_attempt_first_byte_ms(const steady_attempt *attempt);

/* The server or proxy that it last went to, like "192.0.2.1:443" or "[::1]:80", or "". */
const char *steady_attempt_peer(const steady_attempt *attempt);

/* Its reply's headers, inside a classifier or an attempt-ended event. Otherwise NULL. */
const steady_headers *steady_attempt_headers(const steady_attempt *attempt);

/* Its reply's body so far, inside a classifier or an attempt-ended event. Otherwise "". */
const char *steady_attempt_body(const steady_attempt *attempt, size_t *length);

STEADY_END_DECLS

#endif
