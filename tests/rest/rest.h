/* Short ways to make a call and judge it. */
#ifndef TESTS_REST_REST_H
#define TESTS_REST_REST_H

#include "support/server.h"
#include "support/test.h"

#include <steady/steady.h>

/* Options from names and values in turn. Unless they say otherwise, waits are brief. */
#define OPTIONS(...) options_of((const char *const[]){__VA_ARGS__, NULL})
#define CLIENT(...) client_of(OPTIONS(__VA_ARGS__))
steady_options *options_of(const char *const *pairs);

/* Frees the options. */
steady_client *client_of(steady_options *options);

/* Sends the request, then frees it and the client. */
steady_result *send_once(steady_client *client, steady_request *request);

steady_request *new_get(const char *url);

/* A POST of CHARGE. */
#define CHARGE "{\"amount\":500}"
steady_request *new_charge(const char *url);

/* Asserts how a call ended, as in "failed permanent 404 after 1": the outcome, stop, status and
 * attempts. The second form also frees the result. */
#define assert_ending(result, ending) check_ending(result, ending, __LINE__)
#define expect(result, ending) steady_result_free(check_ending(result, ending, __LINE__))
steady_result *check_ending(steady_result *result, const char *ending, int line);

/* A header of the server's request of that index, or NULL. */
const char *sent_header(struct server *server, size_t index, const char *name);

/* A completion that counts successes in a size_t. */
void count_success(const steady_result *result, void *count);

#endif
