/* A call's result, which also holds its history while it runs. */
#ifndef SY_MESSAGE_RESULT_H
#define SY_MESSAGE_RESULT_H

#include "transport/exchange.h"

#include <steady/result.h>

struct steady_attempt {
    uint32_t number;
    int16_t status;
    bool sent;
    bool is_hedge;
    steady_fault fault;
    int os_error;
    char *detail;
    struct sy_url *url;         /* at its endpoint, if the call has several */
    struct sy_timings *timings; /* NULL if there was no exchange, or memory ran out */
    int64_t started_us;         /* since the submission */
    int64_t elapsed_us;
    int64_t waited_us;
    const struct sy_reply *reply; /* only while it is being judged */
};

enum {
    SY_SHORT_KEY_SIZE = 39 /* a UUID in quotes */
};

/* Zeroed, it is empty. It must not move once it has a key or an attempt. */
struct steady_result {
    steady_outcome outcome;
    steady_stop stop;
    steady_fault fault;
    uint32_t attempt_count;
    uint32_t forgotten_attempts; /* which came before those of the history */
    int64_t forgotten_waits_us;
    steady_attempt *attempts;
    char *message; /* NULL for a success, or if memory ran out */
    struct sy_reply *reply;
    struct sy_url *url;
    char *key;
    int64_t elapsed_us;
    int64_t hint_us;
    steady_attempt only_attempt;
    char short_key[SY_SHORT_KEY_SIZE];
    bool key_is_callers : 1;
    bool key_is_in_body : 1;
    bool key_joins_body : 1; /* the request's body lacks it */
    bool is_replayed : 1;
    bool is_safe_to_repeat : 1; /* even if it may have been applied */
    bool forgot_a_send : 1;
    bool is_constant : 1;
    bool has_left_origin : 1; /* a redirect took url there */
};

/* How many attempts were made, the forgotten ones included. */
static inline uint32_t sy_result_attempts_made(const steady_result *result)
{
    return result->forgotten_attempts + result->attempt_count;
}

/* The record of an attempt that is not forgotten. */
static inline steady_attempt *sy_result_record(const steady_result *result, size_t number)
{
    return &result->attempts[number - 1 - result->forgotten_attempts];
}

/* These give false without memory. */
bool sy_result_set_key(steady_result *result, const char *key);
bool sy_result_reserve_attempt(steady_result *result);

/* Begins the record that was reserved, and returns its number. started_us is since the submission.
 */
size_t sy_result_add_attempt(steady_result *result, bool is_second, int64_t started_us);

/* Gives the record a copy of the timings, which may be NULL. False without memory. */
bool sy_attempt_keep_timings(steady_attempt *attempt, const struct sy_timings *timings);

/* The record's timings, or zeroed ones. */
const struct sy_timings *sy_attempt_timings(const steady_attempt *attempt);

/* Takes over an allocated reply in place of the last one, which it frees. */
void sy_result_keep_reply(steady_result *result, struct sy_reply *reply, int64_t hint_us);

/* Saves memory before a wait. A long history loses its older half. */
void sy_result_compact(steady_result *result);

/* Frees what it holds, but not the struct. */
void sy_result_clear(steady_result *result);

/* For a blocking call that could not be made at all, for want of memory or of a client. */
steady_result *sy_result_unmade(bool has_client, bool may_be_applied);

#endif
