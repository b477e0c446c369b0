/* The one idempotency key that every attempt of a call carries. */
#ifndef SY_MESSAGE_KEY_H
#define SY_MESSAGE_KEY_H

#include "message/request.h"
#include "message/result.h"
#include "options/settings.h"
#include "transport/loop.h"

/* Puts the key, if the call gets one, in its result. url is NULL for work. The loop gives only
 * random bytes. */
bool sy_key_choose(steady_result *result, const struct sy_request *request,
                   const struct sy_settings *settings, const struct sy_url *url,
                   struct sy_loop *loop, steady_error **error);

/* Whether the server is known to honour the result's key at this URL, which is NULL for work. */
bool sy_key_is_honoured(const steady_result *result, const struct sy_request *request,
                        const struct sy_settings *settings, const struct sy_url *url);

/* Adds the key where the settings want it, unless it is there already or travels in the body. */
void sy_key_add_header(steady_headers *headers, const steady_result *result,
                       const struct sy_settings *settings);

/* Whether a header of this name holds a key: the one in force, or any profile's. */
bool sy_is_key_header(const struct sy_settings *settings, const char *name);

void sy_key_remove_headers(steady_headers *headers, const struct sy_settings *settings);

#endif
