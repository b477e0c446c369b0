/* What the mock's clock, script and server share. */
#ifndef SY_MOCK_STATE_H
#define SY_MOCK_STATE_H

#include "base/headers.h"
#include "mock/mock.h"
#include "transport/url.h"

struct sy_mock_piece {
    int64_t delay_us;
    size_t length;
};

struct steady_mock_step {
    struct steady_mock_step *next;
    struct sy_url *url; /* whose origin it is tied to, or NULL */
    bool is_taken;
    int status;
    steady_headers headers;
    struct sy_buffer body;
    struct sy_buffer stream; /* for each piece a sy_mock_piece, and then its bytes */
    int64_t delay_us;
    bool fails;
    steady_mock_failure failure;
    steady_error *error; /* the first that a setter met */
};

/* Zeroed, it is empty. */
struct sy_script {
    steady_mock_step *first;
    steady_mock_step *last;
    bool lost_step;
};

struct steady_mock {
    struct sy_loop loop;
    size_t references;
    int64_t now_us;
    uint64_t key_random;
    struct sy_link scheduled;
    struct sy_script script;
    steady_mock_handler_fn *handle;
    void *handle_user;
    size_t request_count;
};

static inline steady_mock *sy_mock_of(struct sy_loop *loop)
{
    return SY_OWNER(loop, steady_mock, loop);
}

/* Rounds to the nearest. What is not positive counts as none, and huge times saturate. */
int64_t sy_mock_duration_us(double duration_ms);

/* Fills a zeroed step with the one for the next request. Trouble is left in its error. */
void sy_script_take(struct sy_script *script, const char *origin, steady_mock_step *step);
void sy_script_finish(struct sy_script *script);
void sy_mock_step_finish(steady_mock_step *step);

/* The driver's start, abort and resume. */
bool sy_mock_start(struct sy_loop *loop, struct sy_exchange *exchange);
void sy_mock_abort(struct sy_loop *loop, struct sy_exchange *exchange);
void sy_mock_resume(struct sy_loop *loop, struct sy_exchange *exchange);

#endif
