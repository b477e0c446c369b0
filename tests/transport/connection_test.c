/* Connections are reused, but never with another call's bytes on them. */
#include "transport/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

TEST(calls_in_a_row_share_one_connection_whatever_their_status)
{
    struct trial trial = trial_begin(SERVER({.status = 404}, {.status = 503}, {0}), "GET", "");
    for (int call = 0; call < 20; call++)
        trial_send(&trial);
    assert_received(&trial, 21);
    ck_assert_uint_eq(server_connection_count(trial.server), 1);
    trial_end(&trial);
}

TEST(many_calls_need_no_more_connections_than_the_concurrency)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "concurrency=40");
    for (int wave = 0; wave < 3; wave++) {
        for (int call = 0; call < 200; call++)
            trial_submit(&trial);
        steady_client_run(trial.client);
    }
    assert_received(&trial, 600);
    ck_assert_uint_le(server_connection_count(trial.server), 40);
    trial_end(&trial);
}

TEST(two_origins_in_turn_each_keep_their_connection)
{
    struct server *servers[] = {SERVER({0}), SERVER({0})};
    struct trial trial = trial_begin(servers[0], "GET", "");
    for (int call = 0; call < 10; call++) {
        steady_request_set_url(trial.request, server_url(servers[call % 2], "/"));
        trial_send(&trial);
    }
    ck_assert_uint_eq(server_connection_count(servers[0]), 1);
    ck_assert_uint_eq(server_connection_count(servers[1]), 1);
    trial_end(&trial);
    server_stop(servers[1]);
}

#define REPLY(body) "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\n" body

TEST(a_second_reply_to_one_request_does_not_answer_the_next)
{
    struct trial trial = trial_begin(
        SERVER({.kind = STEP_RAW, .body = REPLY("paid") REPLY("paid")}, {.status = 402}), "POST",
        "");
    trial_send(&trial);
    trial_send(&trial);
    assert_ended(&trial, "failed permanent none 1");
    trial_end(&trial);
}

TEST(the_connection_of_a_cancelled_call_is_not_used_again)
{
    struct trial trial = trial_begin(SERVER({.kind = STEP_HANG}, {0}), "POST", "");
    trial_submit(&trial);
    trial_run_until_received(&trial, 1);
    steady_client_cancel_all(trial.client);
    steady_client_run(trial.client);
    trial_send(&trial);
    assert_succeeded(&trial);
    ck_assert_uint_eq(server_request(trial.server, 1)->connection, 1);
    trial_end(&trial);
}

enum {
    DESCRIPTORS_SEEN = 1024
};

static int count_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_SEEN; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static bool is_connection_that_passes_exec(int fd)
{
    struct sockaddr address = {0};
    socklen_t size = sizeof address;
    return getsockname(fd, &address, &size) == 0 && address.sa_family == AF_INET &&
           fcntl(fd, F_GETFD) == 0;
}

TEST(no_connection_passes_an_exec_and_no_descriptor_outlives_the_client)
{
    const int open = count_descriptors();
    struct trial trial =
        trial_begin(SERVER({.kind = STEP_RESET}, {0}, {.kind = STEP_HANG}), "GET", "");
    trial_send(&trial);
    trial_submit(&trial);
    trial_run_until_received(&trial, 3);
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_SEEN; fd++)
        ck_assert(!is_connection_that_passes_exec(fd));
    trial_end(&trial);
    ck_assert_int_eq(count_descriptors(), open);
}

/* Lets only that many more descriptors be opened. Returns the limit to restore. */
static struct rlimit leave_descriptors(rlim_t spare)
{
    struct rlimit before;
    const int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &before), 0);
    const struct rlimit tight = {(rlim_t)lowest_free + spare, before.rlim_max};
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &tight), 0);
    return before;
}

TEST(without_descriptors_a_post_fails_unsent_and_the_client_recovers)
{
    struct trial trial = trial_begin(SERVER({0}), "POST", "");
    const struct rlimit before = leave_descriptors(0);
    trial_send(&trial);
    setrlimit(RLIMIT_NOFILE, &before);
    assert_ended(&trial, "failed * local *");
    const char *message = steady_result_message(trial.result);
    ck_assert_msg(strstr(message, "open files") || strstr(message, "descriptors"), "%s", message);
    trial_send(&trial);
    assert_succeeded(&trial);
    assert_received(&trial, 1);
    trial_end(&trial);
}

TEST_ROWS(with_few_descriptors_there_is_an_error_or_a_client_whose_calls_end, 8)
{
    const char *url = refusing_url();
    const int open = count_descriptors();
    const struct rlimit before = leave_descriptors((rlim_t)row);
    steady_error *error = NULL;
    steady_options *options = trial_options("");
    struct trial trial = {.client = steady_client_new(options, &error),
                          .request = steady_request_new("POST", url)};
    if (trial.client)
        trial_send(&trial);
    setrlimit(RLIMIT_NOFILE, &before);
    if (trial.client)
        assert_ended(&trial, "failed * @(local|connect) *");
    else
        ck_assert_int_eq(steady_error_fault(error), STEADY_FAULT_LOCAL);
    steady_error_free(error);
    steady_options_free(options);
    trial_end(&trial);
    ck_assert_int_eq(count_descriptors(), open);
}

static const struct {
    const char *method, *reply;
} untrustworthy[] = {
    {"HEAD", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"},
    {"GET", "HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n"},
    {"GET", "HTTP/1.1 204 No Content\r\nContent-Length: 4\r\n\r\n"},
    {"GET", "HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n"},
};

TEST_EACH(a_connection_is_left_if_a_reply_without_a_body_announced_one, untrustworthy)
{
    struct trial trial =
        trial_begin(SERVER({.kind = STEP_RAW, .body = untrustworthy[row].reply}, {0}),
                    untrustworthy[row].method, "");
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_send(&trial);
    ck_assert_uint_eq(server_request(trial.server, 1)->connection, 1);
    trial_end(&trial);
}

enum {
    POOLED = 20
};

/* The first calls open a connection each, which a middlebox then forgets. */
static struct step forget_pool(const struct http_request *request, size_t index, void *user)
{
    (void)user;
    return (struct step){.kind = index >= POOLED && request->connection < POOLED ? STEP_RESET
                                                                                 : STEP_REPLY};
}

TEST(after_one_reset_the_other_idle_connections_are_left)
{
    struct trial trial =
        trial_begin(server_start_handler(forget_pool, NULL), "GET", "concurrency=20");
    for (int call = 0; call < POOLED; call++)
        trial_submit(&trial);
    steady_client_run(trial.client);
    ck_assert_uint_eq(server_connection_count(trial.server), POOLED);
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 2");
    for (int call = 0; call < POOLED; call++)
        trial_submit(&trial);
    steady_client_run(trial.client);
    assert_received(&trial, 2 * POOLED + 2);
    trial_end(&trial);
}

static void *answer_one_connection(void *listener)
{
    static const char paid[] = REPLY("paid");
    static const char declined[] = "HTTP/1.1 402 No\r\nContent-Length: 0\r\n\r\n";
    static int connections[2];
    char request[1024];
    const int count = connections[0] ? 1 : 0;
    connections[count] = accept(*(int *)listener, NULL, NULL);
    if (read(connections[count], request, sizeof request) > 0)
        send(connections[count], count ? declined : paid, strlen(count ? declined : paid), 0);
    return &connections[count];
}

TEST(bytes_that_come_while_a_connection_is_idle_cost_the_next_call_nothing)
{
    char url[LOOPBACK_URL_SIZE];
    int listener = bind_loopback(url);
    ck_assert_int_eq(listen(listener, 2), 0);
    struct trial trial = trial_begin_at(url, "POST", "");
    for (int call = 0; call < 2; call++) {
        pthread_t thread;
        void *connection = NULL;
        ck_assert_int_eq(pthread_create(&thread, NULL, answer_one_connection, &listener), 0);
        trial_send(&trial);
        assert_ended(&trial, call ? "failed permanent none 1" : "succeeded done none 1");
        pthread_join(thread, &connection);
        send(*(int *)connection, REPLY("paid"), strlen(REPLY("paid")), 0);
        poll(&(struct pollfd){.fd = steady_client_fd(trial.client), .events = POLLIN}, 1,
             call ? 0 : 100);
    }
    trial_end(&trial);
}
