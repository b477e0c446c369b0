/* For the application's tests: a scripted server and a fake clock in place of the network. */
#ifndef STEADY_MOCK_H
#define STEADY_MOCK_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* What the server does with one request. A new step answers 200 at once, with no body. */
typedef struct steady_mock_step steady_mock_step;

/* Ways for a step to go wrong. */
typedef enum {
    STEADY_MOCK_REFUSE,     /* the connection is refused: nothing is sent */
    STEADY_MOCK_LOSE_REPLY, /* the request arrives, and the connection breaks */
    STEADY_MOCK_TRUNCATE,   /* the connection breaks half-way through the reply's body */
    STEADY_MOCK_HANG        /* the request arrives, and nothing more happens */
} steady_mock_failure;

/* A new mock. The seed fixes every key and jitter. Its clock jumps over waits, so they take no real
 * time. It and all of its clients belong to one thread. NULL without memory. */
steady_mock *steady_mock_new(uint64_t seed);

/* Gives up the mock. It lives on while options or clients use it. */
void steady_mock_free(steady_mock *mock);

/* Makes clients use the mock's server and clock. Running any of them runs them all. */
void steady_options_set_mock(steady_options *options, steady_mock *mock);

/* Appends a step to the script, lent for the mock's life. Each request takes the next step, and the
 * last one repeats. NULL without memory, which the setters accept. Such trouble, or a setter's bad
 * argument, is reported by the requests that it affects. */
steady_mock_step *steady_mock_add_step(steady_mock *mock);

/* Sets the step's reply, with a status from 200 to 999. body may be NULL. */
void steady_mock_step_reply(steady_mock_step *step, int status, const void *body, size_t length);

/* Appends a header to the step's reply. */
void steady_mock_step_header(steady_mock_step *step, const char *name, const char *value);

/* Ties the step to the origin of a URL, as for one of several endpoints. The steps of an origin are
 * a script of their own; requests to other origins take the steps that are not tied. */
void steady_mock_step_origin(steady_mock_step *step, const char *url);

/* Makes the reply a stream, with no Content-Length, and appends a piece to it. Each piece comes
 * delay_ms after the one before. STEADY_MOCK_TRUNCATE then cuts the stream after its last piece,
 * and STEADY_MOCK_HANG leaves it open. */
void steady_mock_step_piece(steady_mock_step *step, double delay_ms, const void *bytes,
                            size_t length);

/* Makes the step take this long. */
void steady_mock_step_delay_ms(steady_mock_step *step, double delay_ms);

/* Makes the step go wrong. */
void steady_mock_step_fail(steady_mock_step *step, steady_mock_failure failure);

/* Sees each request, and may change the step that answers it: a copy of the script's, or a new one
 * if there is no script. It must not run or free a client. */
typedef void steady_mock_handler_fn(const steady_outgoing *request, steady_mock_step *step,
                                    void *user);

/* Sets the handler. */
void steady_mock_set_handler(steady_mock *mock, steady_mock_handler_fn *handle, void *user);

/* How many requests have arrived; refused ones did not. */
size_t steady_mock_request_count(const steady_mock *mock);

/* The time on the mock's clock since it was made. Its calendar starts on 1 January 2025. */
double steady_mock_now_ms(const steady_mock *mock);

/* Has a function run after delay_ms on the mock's clock. It may do whatever a completion may.
 * False without memory. */
bool steady_mock_schedule(steady_mock *mock, double delay_ms, void (*run)(void *user), void *user);

/* Moves the clock on by duration_ms, running whatever falls due. In a callback that may not run a
 * client, such as the handler or a work function, the time just passes. */
void steady_mock_advance_ms(steady_mock *mock, double duration_ms);

/* Runs until nothing is pending or scheduled. */
void steady_mock_run(steady_mock *mock);

STEADY_END_DECLS

#endif
