/* What the fuzz targets share. They are one program, and FUZZ_TARGET names the one to run. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/headers.h"

#include <steady/steady.h>

/* An input, in a block of just its size and a NUL, so that reading past the text is caught. */
struct input {
    const char *text;
    size_t size;
};

typedef void fuzz_fn(struct input input);

fuzz_fn fuzz_batch, fuzz_deadline, fuzz_group, fuzz_key_field, fuzz_link, fuzz_options,
    fuzz_rate_limit, fuzz_redaction, fuzz_reply, fuzz_retry_after, fuzz_rules, fuzz_traceparent;
fuzz_fn fuzz_event_stream, fuzz_json, fuzz_secrets;

/* A property. libFuzzer saves the input that breaks one. */
#define require(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *property, const char *file, int line);

/* Text for the caller to free(). */
char *fuzz_format(const char *format, ...) SY_PRINTF(1);

/* The text as an HTTP quoted string, for the caller to free(). */
char *fuzz_quote(const char *text);

/* A copy of the next line for the caller to free(), which is empty after the last. */
char *fuzz_take_line(const char **text);

/* Adds each "Name: value" line of the text. */
void fuzz_add_headers(steady_headers *headers, const char *text);

/* A client that can reach nothing but the mock. The group may be NULL. */
steady_client *fuzz_mock_client(steady_mock *mock, steady_group *group);

#endif
