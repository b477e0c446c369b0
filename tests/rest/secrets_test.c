#include "base/buffer.h"
#include "rest/rest.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static void log_event(const steady_event *event, void *log)
{
    char line[2000];
    steady_event_format(event, line, sizeof line);
    ck_assert_ptr_null(strpbrk(line, "\r\n\033"));
    sy_buffer_printf(log, "%s\n", line);
}

static void supply_token(steady_client *client, void *user)
{
    (void)user;
    steady_client_supply_token(client, "hush-token");
}

/* Quotes back what it was sent, as careless servers do. */
static struct step echo(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    struct sy_buffer *body = user;
    const char *authorization = http_request_header(request, "Authorization");
    sy_buffer_truncate(body, 0);
    sy_buffer_printf(body, "{\"message\":\"refused\\n%s with %s, %s, %s, %s\"}", request->target,
                     authorization, http_request_header(request, "X-Api-Key"),
                     http_request_header(request, "Cookie"),
                     strstr(authorization, "Basic") ? "password hush-pw" : "query hush q");
    return (struct step){.status = 403, .body = body->bytes};
}

static void assert_discreet(steady_options *options, const char *url, const char *words)
{
    struct sy_buffer log = {0};
    steady_options_set_event_callback(options, log_event, &log);
    steady_options_set_header(options, "X-Api-Key", "hush-key");
    steady_request *request = new_get(url);
    steady_request_add_query(request, "code", "hush q");
    steady_request_set_header(request, "Cookie", "id=hush-cookie");
    steady_result *result = send_once(client_of(options), request);
    assert_contains(steady_result_message(result), words);
    json_t *report = steady_result_report(result);
    char *text = steady_json_dump(report, NULL);
    sy_buffer_printf(&log, "%s\n%s", steady_result_message(result), text);
    ck_assert_msg(!strstr(log.bytes, "hush") && !strstr(log.bytes, "bWU6aHVzaC1wdw"), "%s",
                  log.bytes);
    free(text);
    json_decref(report);
    steady_result_free(result);
    sy_buffer_free(&log);
}

static const struct {
    const char *login, *option, *value;
} credentials[] = {
    {"me:hush-pw@", NULL, NULL},
    {"", "user", "me:hush-pw"},
    {"", "bearer", "hush-bearer"},
    {"", NULL, NULL},
};

TEST_EACH(secrets_that_a_server_echoes_reach_no_message_report_or_log, credentials)
{
    struct sy_buffer body = {0};
    struct server *server = server_start_handler(echo, &body);
    steady_options *options = OPTIONS(credentials[row].option, credentials[row].value);
    if (!credentials[row].option && !*credentials[row].login)
        steady_options_set_token_source(options, supply_token, NULL);
    char url[100];
    (void)snprintf(url, sizeof url, "http://%s%s", credentials[row].login,
                   server_url(server, "/") + strlen("http://"));
    assert_discreet(options, url, "refused");
    server_stop(server);
    sy_buffer_free(&body);
}

TEST(errors_about_urls_and_connections_hold_no_secrets)
{
    char url[100];
    (void)snprintf(url, sizeof url, "http://me:hush@%s", refusing_url() + strlen("http://"));
    assert_discreet(OPTIONS(NULL), url, "127.0.0.1");
    assert_discreet(OPTIONS("proxy", url), refusing_url(), "127.0.0.1");
    assert_discreet(OPTIONS(NULL), "ftp://me:hush@127.0.0.1/", "bad URL");
    assert_discreet(OPTIONS(NULL), "/relative", "/relative");
}

TEST(a_redirect_that_is_not_followed_shows_no_secrets)
{
    struct server *server =
        SERVER({.status = 302, .headers = "Location: ftp://me:hush@127.0.0.1/?sig=hush\r\n"});
    assert_discreet(OPTIONS("follow-redirects", "true"), server_url(server, "/"), "302");
    assert_discreet(OPTIONS(NULL), server_url(server, "/"), "302");
    server_stop(server);
}

TEST(a_secret_that_is_echoed_as_an_encoding_is_not_quoted)
{
    struct server *server = SERVER({.headers = "Content-Encoding: hush-key\r\n", .body = "?"});
    assert_discreet(OPTIONS("compressed", "true"), server_url(server, "/"), "Content-Encoding");
    server_stop(server);
}
