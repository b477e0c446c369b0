/* A traced, signed download that meets a 401, a redirect and a cut, and a compressed page. */
#include "allocation/sweep.h"
#include "support/disk.h"
#include "support/pack.h"
#include "support/server.h"

#include <jansson.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

#define PAGE "[\"the first and only item\"]"

struct site {
    struct sy_buffer page;
    size_t tokens;
    size_t bad_requests;
};

static struct step serve(const struct http_request *request, size_t index, void *user)
{
    (void)index;
    struct site *site = user;
    const char *login = http_request_header(request, "Authorization");
    const char *range = http_request_header(request, "Range");
    site->bad_requests += !login || !http_request_header(request, "X-Signature") ||
                          (range && !http_request_header(request, "If-Range"));
    if (!login || strcmp(login, "Bearer fresh") != 0)
        return (struct step){.status = 401};
    if (strcmp(request->target, "/latest") == 0)
        return (struct step){.status = 302, .headers = "Location: v1#top\r\n"};
    if (strcmp(request->target, "/v1") != 0)
        return (struct step){.headers = "Content-Encoding: gzip\r\n",
                             .body = site->page.bytes,
                             .length = site->page.length};
    if (range)
        return (struct step){.status = 206,
                             .headers = "ETag: \"1\"\r\nContent-Range: bytes 4-8/9\r\n",
                             .body = "bytes"};
    return (struct step){.kind = STEP_RAW,
                         .body = "HTTP/1.1 200 OK\r\nETag: \"1\"\r\nContent-Length: 9\r\n\r\nnew ",
                         .close = true};
}

static void fetch_token(steady_client *client, void *user)
{
    struct site *site = user;
    steady_client_supply_token(client, site->tokens++ == 0 ? "stale" : "fresh");
}

static bool sign(steady_outgoing *outgoing, void *user)
{
    (void)user;
    steady_outgoing_set_header(outgoing, "X-Signature", steady_outgoing_target(outgoing));
    return true;
}

static steady_client *new_client(const char *url, steady_tracer *tracer, struct site *site)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-url", url);
    steady_options_set(options, "base-delay", "0");
    steady_options_set(options, "follow-redirects", "true");
    steady_options_set_token_source(options, fetch_token, site);
    steady_options_set_signer(options, sign, NULL);
    steady_options_set_tracer(options, tracer);
    steady_client *client = options ? steady_client_new(options, NULL) : NULL;
    steady_options_free(options);
    return client;
}

static steady_result *get(steady_client *client, const char *url, const char *path)
{
    steady_request *request = steady_request_new("GET", url);
    steady_request_adopt_trace(request, "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01",
                               "shop=1");
    if (path)
        steady_request_set_output_file(request, path);
    else
        steady_request_set_option(request, "compressed", "true");
    steady_result *result = steady_client_send(client, request);
    steady_request_free(request);
    return result;
}

static bool has_succeeded(const steady_result *result)
{
    expect(!result || steady_result_outcome(result) != STEADY_UNKNOWN);
    return result && steady_result_outcome(result) == STEADY_SUCCEEDED;
}

static void expect_whole_spans(char *text)
{
    json_t *export = text ? json_loads(text, 0, NULL) : NULL;
    expect(!text || export);
    json_decref(export);
    free(text);
}

static long download(struct shortage shortage)
{
    struct site site = {0};
    pack_stream(&site.page, PACK_GZIP, PAGE, strlen(PAGE));
    struct server *server = server_start_handler(serve, &site);
    const char *url = server_url(server, "");
    disk_write_text("file", "old");

    shortage.spares_other_threads = true;
    shortage_begin(shortage);
    steady_tracer *tracer = steady_tracer_new("shop");
    steady_client *client = new_client(url, tracer, &site);
    steady_result *file = client ? get(client, "/latest", "file") : NULL;
    steady_result *page = client ? get(client, "/page", NULL) : NULL;
    char *spans = tracer ? steady_tracer_flush(tracer) : NULL;
    steady_client_free(client);
    steady_tracer_free(tracer);
    const long count = shortage_end();

    server_stop(server);
    expect(site.bad_requests == 0 && disk_entry_count() == 1);
    expect(count == shortage.nth || (has_succeeded(file) && has_succeeded(page) && spans));
    assert_file_text("file", has_succeeded(file) ? "new bytes" : "old");
    expect(!has_succeeded(page) || strcmp(steady_result_body(page, NULL), PAGE) == 0);
    expect_whole_spans(spans);
    steady_result_free(page);
    steady_result_free(file);
    sy_buffer_free(&site.page);
    return count;
}

TEST_ROWS(a_download_is_whole_or_leaves_the_old_file, 2)
{
    sweep(download, row, 3);
}
