/* A server on a Unix socket of its own that runs on the client's thread, so that a call takes the
 * same course each time. */
#ifndef TESTS_FUZZ_PEER_H
#define TESTS_FUZZ_PEER_H

#include "fuzz/fuzz.h"

/* Gives the bytes that answer a request. */
typedef struct input peer_answer_fn(const char *request, void *user);

/* Sends all of a client's traffic to the peer, whatever host a URL or a redirect names. */
void peer_confine(steady_options *options);

/* Runs the client until it is done, or only waits for time to pass. With keeps_alive, a connection
 * stays open after a reply until the client waits for more. */
void peer_serve(steady_client *client, bool keeps_alive, peer_answer_fn *answer, void *user);

#endif
