/* Where the single call's reply goes: standard output, -o and -D. */
#ifndef COMMAND_REPLY_H
#define COMMAND_REPLY_H

#include "../flags.h"
#include "../output.h"
#include "../spool.h"
#include "heads.h"
#include "partial.h"

/* The way of a 2xx body. That of any other reply is in the result. */
enum reply_route {
    REPLY_IN_RESULT,
    REPLY_BY_LIBRARY, /* which writes the file, or streams to standard output */
    REPLY_SPOOLED,    /* until it is whole */
    REPLY_STREAMED,   /* to standard output, after the heads */
    REPLY_AS_EVENTS,  /* --events */
    REPLY_IN_PARTS    /* -C - */
};

struct reply {
    enum reply_route route;
    const char *path; /* of -o, or NULL */
    bool is_standard_output;
    bool is_on_terminal;
    bool streams;        /* -N or -o -, whatever the content type */
    bool shows_head;     /* -i or -I */
    bool hides_failure;  /* -f */
    bool saves_failure;  /* --fail-with-body */
    bool takes_redirect; /* -I without -L */
    bool hides_redirect; /* -L: its body is not what was asked for */
    bool ends_line;      /* so that pages do not run together */
    bool has_streamed;
    struct output body;
    struct output head; /* -D */
    struct heads heads;
    struct spool spool;
    struct partial partial;
};

/* Checks the files, and has the request deliver to them. The reply must stay where it is. False
 * after a complaint. Close it either way. */
bool reply_open(struct reply *reply, struct arguments *arguments, bool has_pages,
                steady_request *request);

/* Whether the call gave what was asked for: a success, or to -I a redirect. */
bool reply_is_answer(const struct reply *reply, const steady_result *result);

/* Writes out what did not stream. False after a complaint. */
bool reply_deliver(struct reply *reply, const steady_result *result);

void reply_close(struct reply *reply);

#endif
