/* A client's base URLs, and a request's URL at each. */
#ifndef SY_CLIENT_ENDPOINTS_H
#define SY_CLIENT_ENDPOINTS_H

#include "attempt/plan.h"

struct sy_endpoint {
    struct sy_url *base; /* NULL for a client without one */
    char *base_text;
    struct sy_buffer last_text; /* most calls ask for the same URL as the one before */
    struct sy_url *last_url;
};

/* Zeroed, it is not set up. There is always one, which may have no base. */
struct sy_endpoints {
    struct sy_endpoint *each;
    size_t count;
    const char **origins;
    struct sy_buffer name; /* of the service: its origins, with commas between */
};

/* Free them whether or not it succeeds. */
bool sy_endpoints_init(struct sy_endpoints *endpoints, const struct sy_settings *settings,
                       steady_error **error);
void sy_endpoints_free(struct sy_endpoints *endpoints);

/* Whether the call has several to choose from. */
bool sy_endpoints_apply(const struct sy_endpoints *endpoints, const struct sy_plan *plan);

/* A new reference to the call's URL at one of them. */
struct sy_url *sy_endpoints_url(struct sy_endpoints *endpoints, size_t index,
                                const struct sy_plan *plan, steady_error **error);

/* Whether the client's headers and credentials may go to this URL. */
bool sy_endpoints_cover(const struct sy_endpoints *endpoints, const struct sy_url *url);

#endif
