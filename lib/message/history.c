/* Reading a call's attempts, one by one. */
#include "message/result.h"

#include <stdlib.h>

bool sy_attempt_keep_timings(steady_attempt *attempt, const struct sy_timings *timings)
{
    attempt->timings = timings ? malloc(sizeof *timings) : NULL;
    if (attempt->timings)
        *attempt->timings = *timings;
    return attempt->timings || !timings;
}

const struct sy_timings *sy_attempt_timings(const steady_attempt *attempt)
{
    static const struct sy_timings none;
    return attempt->timings ? attempt->timings : &none;
}

size_t steady_attempt_number(const steady_attempt *attempt)
{
    return attempt->number;
}

int steady_attempt_status(const steady_attempt *attempt)
{
    return attempt->status;
}

steady_fault steady_attempt_fault(const steady_attempt *attempt)
{
    return attempt->fault;
}

int steady_attempt_errno(const steady_attempt *attempt)
{
    return attempt->os_error;
}

const char *steady_attempt_detail(const steady_attempt *attempt)
{
    return attempt->detail ? attempt->detail : "";
}

bool steady_attempt_was_sent(const steady_attempt *attempt)
{
    return attempt->sent;
}

bool steady_attempt_is_hedge(const steady_attempt *attempt)
{
    return attempt->is_hedge;
}

double steady_attempt_started_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->started_us);
}

double steady_attempt_elapsed_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->elapsed_us);
}

double steady_attempt_waited_ms(const steady_attempt *attempt)
{
    return sy_to_ms(attempt->waited_us);
}

double steady_attempt_dns_ms(const steady_attempt *attempt)
{
    return sy_to_ms(sy_attempt_timings(attempt)->dns_us);
}

double steady_attempt_connect_ms(const steady_attempt *attempt)
{
    return sy_to_ms(sy_attempt_timings(attempt)->connect_us);
}

double steady_attempt_tls_ms(const steady_attempt *attempt)
{
    return sy_to_ms(sy_attempt_timings(attempt)->tls_us);
}

double steady_attempt_first_byte_ms(const steady_attempt *attempt)
{
    return sy_to_ms(sy_attempt_timings(attempt)->first_byte_us);
}

const char *steady_attempt_peer(const steady_attempt *attempt)
{
    return sy_attempt_timings(attempt)->peer;
}

const steady_headers *steady_attempt_headers(const steady_attempt *attempt)
{
    return attempt->reply ? &attempt->reply->headers : NULL;
}

const char *steady_attempt_body(const steady_attempt *attempt, size_t *length)
{
    return sy_reply_body(attempt->reply, length);
}
