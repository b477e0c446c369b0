/* The steps that say how the mock's server answers. */
#include "base/error.h"
#include "mock/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_DURATION_MS 1e15

int64_t sy_mock_duration_us(double duration_ms)
{
    if (duration_ms >= LONGEST_DURATION_MS)
        return SY_NEVER;
    return duration_ms > 0 ? llround(duration_ms * (double)SY_MILLISECOND) : 0;
}

steady_mock_step *steady_mock_add_step(steady_mock *mock)
{
    struct sy_script *script = &mock->script;
    steady_mock_step *step = malloc(sizeof *step);
    if (!step) {
        script->lost_step = true;
        return NULL;
    }
    *step = (steady_mock_step){.status = 200};
    *(script->last ? &script->last->next : &script->first) = step;
    script->last = step;
    return step;
}

void steady_mock_step_reply(steady_mock_step *step, int status, const void *body, size_t length)
{
    if (!step)
        return;
    if (status < 200 || status > 999)
        sy_fail(&step->error, STEADY_FAULT_INVALID,
                "the mock cannot reply with status %d: use 200 to 999", status);
    step->status = status;
    sy_buffer_truncate(&step->body, 0);
    if (body && !sy_buffer_append(&step->body, body, length))
        sy_fail_no_memory(&step->error);
}

void steady_mock_step_header(steady_mock_step *step, const char *name, const char *value)
{
    if (step)
        sy_headers_put(&step->headers, name, value, false, &step->error);
}

void steady_mock_step_origin(steady_mock_step *step, const char *url)
{
    if (!step)
        return;
    sy_url_release(step->url);
    step->url = sy_url_parse(url ? url : "", NULL, &step->error);
}

void steady_mock_step_piece(steady_mock_step *step, double delay_ms, const void *bytes,
                            size_t length)
{
    const struct sy_mock_piece piece = {sy_mock_duration_us(delay_ms), bytes ? length : 0};
    if (step && !(sy_buffer_append(&step->stream, &piece, sizeof piece) &&
                  sy_buffer_append(&step->stream, bytes, piece.length)))
        sy_fail_no_memory(&step->error);
}

void steady_mock_step_delay_ms(steady_mock_step *step, double delay_ms)
{
    if (step)
        step->delay_us = sy_mock_duration_us(delay_ms);
}

void steady_mock_step_fail(steady_mock_step *step, steady_mock_failure failure)
{
    if (!step)
        return;
    if ((unsigned)failure > STEADY_MOCK_HANG)
        sy_fail(&step->error, STEADY_FAULT_INVALID, "the mock knows no failure %d", (int)failure);
    step->fails = true;
    step->failure = failure;
}

static void copy_step(steady_mock_step *copy, const steady_mock_step *step)
{
    copy->delay_us = step->delay_us;
    copy->fails = step->fails;
    copy->failure = step->failure;
    if (step->error)
        sy_fail_with(&copy->error, step->error);
    steady_mock_step_reply(copy, step->status, step->body.bytes, step->body.length);
    if (!sy_headers_add_all(&copy->headers, &step->headers) ||
        (step->stream.length > 0 &&
         !sy_buffer_append(&copy->stream, step->stream.bytes, step->stream.length)))
        sy_fail_no_memory(&copy->error);
}

/* The first that is not yet taken, or else the last, of the steps for an origin or for NULL. */
static steady_mock_step *next_step(const struct sy_script *script, const char *origin)
{
    steady_mock_step *found = NULL;
    for (steady_mock_step *step = script->first; step && (!found || found->is_taken);
         step = step->next)
        if (origin ? step->url && strcmp(step->url->origin, origin) == 0 : !step->url)
            found = step;
    return found;
}

void sy_script_take(struct sy_script *script, const char *origin, steady_mock_step *step)
{
    steady_mock_step *next = next_step(script, origin);
    if (!next)
        next = next_step(script, NULL);
    step->status = 200;
    if (script->lost_step) {
        sy_fail_no_memory(&step->error);
    } else if (next) {
        next->is_taken = true;
        copy_step(step, next);
    }
}

void sy_mock_step_finish(steady_mock_step *step)
{
    sy_headers_free(&step->headers);
    sy_buffer_free(&step->body);
    sy_buffer_free(&step->stream);
    sy_url_release(step->url);
    steady_error_free(step->error);
}

void sy_script_finish(struct sy_script *script)
{
    while (script->first) {
        steady_mock_step *step = script->first;
        script->first = step->next;
        sy_mock_step_finish(step);
        free(step);
    }
}
