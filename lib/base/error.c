#include "base/error.h"

#include "base/buffer.h"
#include "os/bytes.h"

#include <stdlib.h>
#include <string.h>

struct steady_error {
    steady_fault fault;
    const char *message;
};

static const steady_error no_memory = {STEADY_FAULT_NO_MEMORY, "out of memory"};

static steady_error *shared_no_memory(void)
{
    /* Nothing writes to an error, so the constant can stand in for an allocated one. */
    return sy_unconst(&no_memory);
}

steady_error *steady_error_new(steady_fault fault, const char *message)
{
    const size_t size = strlen(message) + 1;
    steady_error *error = malloc(sizeof *error + size);
    if (!error)
        return shared_no_memory();
    error->fault = fault;
    error->message = memcpy(error + 1, message, size);
    return error;
}

steady_fault steady_error_fault(const steady_error *error)
{
    return error ? error->fault : STEADY_FAULT_NONE;
}

const char *steady_error_message(const steady_error *error)
{
    return error ? error->message : "no error";
}

void steady_error_free(steady_error *error)
{
    if (error != &no_memory)
        free(error);
}

void steady_free(void *memory)
{
    free(memory);
}

const char *steady_fault_name(steady_fault fault)
{
    static const char *const names[] = {
        [STEADY_FAULT_NONE] = "none",
        [STEADY_FAULT_INVALID] = "invalid",
        [STEADY_FAULT_NO_MEMORY] = "no_memory",
        [STEADY_FAULT_LOCAL] = "local",
        [STEADY_FAULT_RESOLVE] = "resolve",
        [STEADY_FAULT_CONNECT] = "connect",
        [STEADY_FAULT_TLS] = "tls",
        [STEADY_FAULT_LOST] = "lost",
        [STEADY_FAULT_TIMEOUT] = "timeout",
        [STEADY_FAULT_TRUNCATED] = "truncated",
        [STEADY_FAULT_MALFORMED] = "malformed",
        [STEADY_FAULT_TOO_LARGE] = "too_large",
        [STEADY_FAULT_CANCELLED] = "cancelled",
        [STEADY_FAULT_WORK] = "work",
    };
    return (size_t)fault < SY_COUNT(names) ? names[fault] : "?";
}

/* Messages quote callers' text, so they are made printable here, once. */
static bool fail_with_text(steady_error **error, steady_fault fault, struct sy_buffer *raw)
{
    enum {
        MESSAGE_LIMIT = 1000
    };
    struct sy_buffer line = {.failed = raw->failed};
    if (error && !*error)
        *error = sy_buffer_append_printable(&line, sy_buffer_text(raw), MESSAGE_LIMIT)
                     ? steady_error_new(fault, sy_buffer_text(&line))
                     : shared_no_memory();
    sy_buffer_free(&line);
    sy_buffer_free(raw);
    return false;
}

bool sy_fail(steady_error **error, steady_fault fault, const char *format, ...)
{
    struct sy_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    sy_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return fail_with_text(error, fault, &text);
}

bool sy_fail_errno(steady_error **error, steady_fault fault, int os_error, const char *format, ...)
{
    struct sy_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    sy_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    char words[SY_ERRNO_SIZE];
    sy_buffer_printf(&text, ": %s", sy_errno_words(os_error, words));
    return fail_with_text(error, fault, &text);
}

bool sy_fail_no_memory(steady_error **error)
{
    if (error && !*error)
        *error = shared_no_memory();
    return false;
}

bool sy_fail_with(steady_error **error, const steady_error *cause)
{
    if (error && !*error)
        *error = steady_error_new(cause->fault, cause->message);
    return false;
}
