/* Bare aws-c-http connections, with no pool and no retries: the limit for a C client. The benchmark
 * compiles this where it finds that library. */
#include "job.h"

#ifdef HAVE_AWS_C_HTTP
#include <aws/common/uri.h>
#include <aws/http/connection.h>
#include <aws/http/request_response.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/socket.h>
#include <aws/io/stream.h>
#include <semaphore.h>
#include <stdio.h>

/* A connection and its one request, which is sent again and again. */
struct slot {
    struct aws_http_connection *connection;
    struct aws_http_message *request;
    struct aws_input_stream *body;
    struct aws_byte_buf reply;
};

/* The counts belong to the event loop's one thread. */
static const struct job *job;
static size_t started;
static size_t succeeded;
static sem_t finished;

static void check(int code)
{
    if (code != 0)
        job_fail("%s", aws_error_str(code < 0 ? aws_last_error() : code));
}

static int on_body(struct aws_http_stream *stream, const struct aws_byte_cursor *data, void *user)
{
    (void)stream;
    struct slot *slot = user;
    return aws_byte_buf_append_dynamic(&slot->reply, data);
}

static void send_next(struct slot *slot);

static void on_complete(struct aws_http_stream *stream, int code, void *user)
{
    struct slot *slot = user;
    int status = 0;
    check(code);
    check(aws_http_stream_get_incoming_response_status(stream, &status));
    job_check(job, status, (const char *)slot->reply.buffer, slot->reply.len);
    aws_http_stream_release(stream);
    if (++succeeded == job->calls)
        sem_post(&finished);
    send_next(slot);
}

static void send_next(struct slot *slot)
{
    if (started == job->calls)
        return;
    started++;
    slot->reply.len = 0;
    check(aws_input_stream_seek(slot->body, 0, AWS_SSB_BEGIN));
    const struct aws_http_make_request_options options = {
        .self_size = sizeof options,
        .request = slot->request,
        .user_data = slot,
        .on_response_body = on_body,
        .on_complete = on_complete,
    };
    check(aws_http_stream_activate(
        job_need(aws_http_connection_make_request(slot->connection, &options))));
}

static void on_setup(struct aws_http_connection *connection, int code, void *user)
{
    struct slot *slot = user;
    check(code);
    slot->connection = connection;
    send_next(slot);
}

static void add_header(struct slot *slot, const char *name, struct aws_byte_cursor value)
{
    const struct aws_http_header header = {.name = aws_byte_cursor_from_c_str(name),
                                           .value = value};
    check(aws_http_message_add_header(slot->request, header));
}

static struct slot *new_slot(struct aws_allocator *allocator, const struct aws_uri *uri)
{
    const struct aws_byte_cursor body =
        aws_byte_cursor_from_array(job->body.data, job->body.length);
    char length[24];
    (void)snprintf(length, sizeof length, "%zu", body.len);
    struct slot *slot = aws_mem_calloc(allocator, 1, sizeof *slot);
    check(aws_byte_buf_init(&slot->reply, allocator, job->reply.length));
    slot->body = aws_input_stream_new_from_cursor(allocator, &body);
    slot->request = aws_http_message_new_request(allocator);
    check(aws_http_message_set_request_method(slot->request, aws_http_method_post));
    check(aws_http_message_set_request_path(slot->request, *aws_uri_path_and_query(uri)));
    add_header(slot, "Host", *aws_uri_authority(uri));
    add_header(slot, "Content-Type", aws_byte_cursor_from_c_str(JOB_CONTENT_TYPE));
    add_header(slot, "Content-Length", aws_byte_cursor_from_c_str(length));
    aws_http_message_set_body_stream(slot->request, slot->body);
    return slot;
}

static struct aws_client_bootstrap *new_bootstrap(struct aws_allocator *allocator)
{
    struct aws_event_loop_group *loops =
        job_need(aws_event_loop_group_new_default(allocator, 1, NULL));
    const struct aws_host_resolver_default_options resolver = {.max_entries = 1, .el_group = loops};
    const struct aws_client_bootstrap_options options = {
        .event_loop_group = loops,
        .host_resolver = job_need(aws_host_resolver_new_default(allocator, &resolver)),
    };
    return job_need(aws_client_bootstrap_new(allocator, &options));
}

int main(int argc, char **argv)
{
    job = job_read(argc, argv);
    struct aws_allocator *allocator = aws_default_allocator();
    aws_http_library_init(allocator);
    sem_init(&finished, 0, 0);
    const struct aws_byte_cursor url = aws_byte_cursor_from_c_str(job->urls[0]);
    struct aws_uri uri;
    check(aws_uri_init_parse(&uri, allocator, &url));

    const struct aws_socket_options socket = {
        .type = AWS_SOCKET_STREAM, .domain = AWS_SOCKET_IPV4, .connect_timeout_ms = 30000};
    struct aws_http_client_connection_options options = AWS_HTTP_CLIENT_CONNECTION_OPTIONS_INIT;
    options.allocator = allocator;
    options.bootstrap = new_bootstrap(allocator);
    options.host_name = *aws_uri_host_name(&uri);
    options.port = aws_uri_port(&uri);
    options.socket_options = &socket;
    options.on_setup = on_setup;
    for (size_t index = 0; index < job->in_flight; index++) {
        options.user_data = new_slot(allocator, &uri);
        check(aws_http_client_connect(&options));
    }
    sem_wait(&finished);
    job_report("succeeded", (double)succeeded);
    _Exit(EXIT_SUCCESS); /* the event loop's thread is still running */
}
#endif
