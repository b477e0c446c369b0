#include "attempt/head.h"

#include "attempt/download.h"

struct steady_head {
    const struct sy_attempt *attempt;
};

bool sy_head_show(struct sy_attempt *attempt)
{
    const struct sy_extras *asked = attempt->plan->request->extras;
    return !asked->see_head || asked->see_head(&(steady_head){attempt}, asked->head_user) ||
           sy_exchange_fail(&attempt->exchange, STEADY_FAULT_LOCAL, "the head callback failed");
}

int steady_head_status(const steady_head *head)
{
    return head->attempt->exchange.reply->status;
}

const char *steady_head_status_line(const steady_head *head)
{
    return head->attempt->exchange.reply->status_line;
}

const steady_headers *steady_head_headers(const steady_head *head)
{
    return &head->attempt->exchange.reply->headers;
}

const char *steady_head_url(const steady_head *head)
{
    return head->attempt->exchange.outgoing.url->text;
}

size_t steady_head_redirects(const steady_head *head)
{
    return (size_t)head->attempt->redirects;
}

int64_t steady_head_remaining_ms(const steady_head *head)
{
    const struct sy_attempt *attempt = head->attempt;
    const int64_t ends_us = attempt->plan->settings->deadline_us == SY_AUTO
                                ? attempt->call.limit_us
                                : attempt->call.deadline_us;
    return ends_us == SY_NEVER
               ? INT64_MAX
               : sy_max(sy_span_us(sy_loop_now_us(attempt->loop), ends_us), 0) / SY_MILLISECOND;
}

size_t steady_head_version(const steady_head *head, char *text, size_t size)
{
    return sy_download_version(head->attempt, text, size);
}
