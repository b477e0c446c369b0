/* What a server does with one request: answer it, or go wrong in a chosen way. */
#ifndef LOOPBACK_STEP_H
#define LOOPBACK_STEP_H

#include <stdbool.h>
#include <stddef.h>

enum step_kind {
    STEP_REPLY,   /* a well-formed reply of status, headers and body */
    STEP_RAW,     /* the body's bytes as they are, with no framing */
    STEP_DROP,    /* close without a word */
    STEP_RESET,   /* send the body's bytes, if any, then a TCP reset */
    STEP_HANG,    /* send the body's bytes, if any, then nothing until the client leaves */
    STEP_ENDLESS, /* send the headers' bytes as they are, then the body's again and again */
};

/* All zero is "200, no body". */
struct step {
    enum step_kind kind;
    int status;          /* 0 is 200 */
    const char *headers; /* whole lines: "Retry-After: 1\r\n" */
    const char *body;
    size_t length; /* of the body; 0 takes it as a string */
    int delay_ms;  /* before acting, and between the repeats of an endless body */
    bool close;    /* after a reply or raw bytes, without announcing it */
};

/* Acts on the socket; a reply to HEAD goes without its body. True if the connection lives on. */
bool step_perform(const struct step *step, int fd, bool with_body);

#endif
