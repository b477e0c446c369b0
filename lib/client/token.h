/* The client's bearer token: one request for it, however many calls are waiting. */
#ifndef SY_CLIENT_TOKEN_H
#define SY_CLIENT_TOKEN_H

#include "transport/loop.h"

struct sy_call;

struct sy_token {
    char *text;      /* kept after it expires, for attempts that were already admitted */
    uint64_t number; /* counts the tokens supplied */
    bool is_fresh;
    struct sy_link waiting;
    struct sy_task task;
};

void sy_token_init(struct sy_token *token);
void sy_token_free(struct sy_token *token);

/* True if the call needs a token that is not there yet; it then waits for one. */
bool sy_token_detains(struct sy_call *call);

/* A server refused the token of this number. A newer one stays fresh. */
void sy_token_expire(struct sy_token *token, uint64_t number);

#endif
