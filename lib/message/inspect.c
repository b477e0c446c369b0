/* What a store needs to know about a request or options, beyond their ordinary getters. */
#include "message/request.h"
#include "options/options.h"

/* Lent like any other part of the request, which keeps the contents alive. NULL after an error. */
static const struct sy_extras *extras_of(const steady_request *request)
{
    struct sy_request *contents = sy_request_share(request, NULL);
    const struct sy_extras *extras = contents ? contents->extras : NULL;
    sy_request_release(contents);
    return extras;
}

const steady_headers *steady_request_omitted_headers(const steady_request *request)
{
    const struct sy_extras *extras = extras_of(request);
    return extras ? &extras->omitted : NULL;
}

bool steady_request_has_cancel(const steady_request *request)
{
    const struct sy_extras *extras = extras_of(request);
    return extras && extras->cancel;
}

const steady_headers *steady_options_headers(const steady_options *options)
{
    return options ? sy_options_headers(options) : NULL;
}
