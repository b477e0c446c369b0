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

size_t steady_head_version(const steady_head *head, char *text, size_t size)
{
    return sy_download_version(head->attempt, text, size);
}
