/* One attempt at one endpoint, which takes several exchanges if it is redirected. It reads its
 * call's plan, changes nothing of the call, and tells its owner how it ended. */
#ifndef SY_ATTEMPT_ATTEMPT_H
#define SY_ATTEMPT_ATTEMPT_H

#include "attempt/plan.h"
#include "message/result.h"
#include "policy/call.h"
#include "transport/loop.h"

struct sy_attempt_callbacks {
    /* Its hold was released, and it can be sent. */
    void (*on_release)(struct sy_attempt *attempt);
    /* It is about to leave. outgoing is NULL for work. */
    void (*on_start)(struct sy_attempt *attempt, const steady_outgoing *outgoing, int64_t now_us);
    /* A body that an auto deadline does not count has begun to move, or has ended. */
    void (*on_body)(struct sy_attempt *attempt, bool is_moving, int64_t now_us);
    /* A 2xx has begun that may take long, or if it is open-ended, for ever. */
    void (*on_long_reply)(struct sy_attempt *attempt, bool is_open_ended);
    /* It is over, and waits to be judged and cleared. */
    void (*on_end)(struct sy_attempt *attempt);
    /* Asked where the loop cannot get to its timers and mail: CANCELLED, TIMEOUT or NONE. */
    steady_fault (*interruption)(const struct sy_attempt *attempt);
};

/* What has arrived of a body and is not yet handed on, which outside a pause is nothing. */
struct sy_delivery {
    struct sy_bytes received;
    struct sy_bytes decoded;
    struct sy_buffer copy; /* of the transport's bytes */
    bool has_ended;        /* the exchange, with this fault */
    steady_fault fault;
    char *detail;
};

struct sy_attempt {
    struct sy_exchange exchange;

    /* Set by the owner, who zeroes the rest. */
    const struct sy_attempt_callbacks *callbacks;
    struct sy_loop *loop;
    const struct sy_plan *plan;
    size_t number;
    struct sy_call_facts call; /* a copy; a redirect may change what is safe */
    bool has_left_origin;
    bool is_second; /* beside one that is silent */

    bool is_started;
    bool stops_deadline; /* a body that is on its way does */
    struct sy_task release;
    struct sy_timer timer;
    int64_t ends_us;      /* by attempt-timeout */
    int64_t idle_ends_us; /* by idle-timeout; SY_NEVER unless a body is on its way */

    struct sy_link in_flow;
    struct sy_task flow_change;
    struct sy_delivery delivery;
    bool is_paused; /* by the application */
    bool was_paused;

    /* Of the redirects so far. */
    int64_t redirects;
    bool was_sent;
    bool drops_body;
    bool saw_other; /* a 303 turned it into a GET */
    bool receipt_is_elsewhere;
    struct sy_reply *redirect;  /* the latest */
    struct sy_url *receipt_url; /* where a 303 sent a write */

    /* Of the current exchange. */
    int64_t exchange_started_us;
    uint64_t bearer_number; /* of the token that it carries, or 0 */
    struct sy_buffer keyed_body;
    const char *unread; /* the rest of a body in memory that is fed piece by piece */
    size_t unread_length;
    struct sy_inflater *inflater;
    int64_t decoded_bytes;
    bool is_uploading;
    bool is_streaming; /* the reply's body goes to the caller's output */
    bool keeps_start;  /* of that body, for rules and the classifier */
    bool has_received;
    bool is_whole; /* the reply was, when it was judged */

    bool has_worked; /* a work function ran, and said this */
    steady_work_status work_status;
    int64_t work_hint_us;
};

struct sy_attempt_end {
    struct sy_classification classification;
    struct sy_observation observation;
    int64_t hint_us;
    bool has_advanced;    /* a stream that can go on from there */
    int64_t reconnect_us; /* the least wait before an event stream is asked for again */
};

/* True if the attempt has to wait for on_release. */
bool sy_attempt_hold(struct sy_attempt *attempt, const struct sy_url *url, size_t endpoint);

/* Sends it, or runs its work, for which url is NULL. on_end may run from inside. */
void sy_attempt_start(struct sy_attempt *attempt, struct sy_url *url, int64_t now_us);

/* Takes in a deadline that has moved. */
void sy_attempt_set_deadline(struct sy_attempt *attempt, const struct sy_call_facts *call);

/* Whether it has sent all that it has to, and had no byte of reply. */
static inline bool sy_attempt_is_silent(const struct sy_attempt *attempt)
{
    const struct sy_reply *reply = attempt->exchange.reply;
    return reply && !reply->status_line[0] && !attempt->is_uploading;
}

/* What the head of a 2xx says about its origin. */
struct sy_observation sy_attempt_observe_head(const struct sy_attempt *attempt);

/* Has it end soon, since another attempt has taken the output. Safe inside a transfer. */
void sy_attempt_give_way(struct sy_attempt *attempt);

/* Ends whatever it has running, without a callback. */
void sy_attempt_stop(struct sy_attempt *attempt);

/* Fills in the record of an attempt that has stopped, all but its times, and classifies it. The
 * classifier is asked only about one that ran its course. The record borrows the reply. */
struct sy_attempt_end sy_attempt_judge(struct sy_attempt *attempt, steady_attempt *record,
                                       bool ran_its_course, int64_t now_us);

/* After that: gives the result the attempt's URL, and the last reply that was complete or streamed.
 */
void sy_attempt_hand_over(struct sy_attempt *attempt, const steady_attempt *record,
                          const struct sy_attempt_end *end, steady_result *result);

/* Frees what a stopped attempt holds. */
void sy_attempt_clear(struct sy_attempt *attempt);

/* For a redirect: replaces the exchange with one to this URL. False with its fault set. */
bool sy_attempt_send(struct sy_attempt *attempt, struct sy_url *url, int64_t now_us);

#endif
