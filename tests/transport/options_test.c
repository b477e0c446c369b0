/* The options that choose where a connection goes, and the hook for all others. */
#include "transport/trial.h"

#include <curl/curl.h>
#include <string.h>

static const char *port_of(struct server *server)
{
    return strrchr(server_url(server, ""), ':') + 1;
}

static struct trial begin_with(struct server *server, steady_options *options, const char *host)
{
    char url[80];
    (void)snprintf(url, sizeof url, "http://%s:%s/", host, port_of(server));
    return (struct trial){.server = server,
                          .client = trial_client(options),
                          .request = steady_request_new("POST", url)};
}

static struct trial begin_resolved(const char *text)
{
    struct server *server = SERVER({0});
    steady_options *options = trial_options(text);
    char list[120];
    (void)snprintf(list, sizeof list, "b.test:1:[::1],::1  a.test:%s:127.0.0.1", port_of(server));
    steady_options_set(options, "resolve", list);
    return begin_with(server, options, "a.test");
}

static const struct {
    const char *options, *ending;
} routes[] = {
    {"", "succeeded done none 1"},
    {"ip-version=4", "succeeded done none 1"},
    {"protocols=http", "succeeded done none 1"},
    {"protocols=https", "failed * invalid *"},
};

TEST_EACH(a_name_goes_to_the_given_address_if_the_options_allow_it, routes)
{
    struct trial trial = begin_resolved(routes[row].options);
    trial_send(&trial);
    assert_ended(&trial, routes[row].ending);
    assert_received(&trial, routes[row].ending[0] == 's');
    trial_end(&trial);
}

static const char *const bad_lists[] = {" ",
                                        "a.test",
                                        "a.test:80",
                                        "a.test:80:",
                                        "a.test:0:127.0.0.1",
                                        "a.test:65536:127.0.0.1",
                                        ":80:127.0.0.1",
                                        "a.test:80:b.test",
                                        "a.test:80:127.0.0.1,",
                                        "a.test:80:127.0.0.1 b",
                                        "-a.test:80:127.0.0.1",
                                        "a.test:80:[::1"};

TEST_EACH(a_bad_list_of_addresses_is_refused, bad_lists)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "resolve", bad_lists[row]);
    assert_contains(steady_options_error(options), "resolve");
    steady_options_free(options);
}

TEST_ROWS(noproxy_takes_its_hosts_past_the_proxy, 2)
{
    struct server *proxy = SERVER({0});
    steady_options *options = trial_options(row ? "noproxy=b.test,127.0.0.1" : "noproxy=b.test");
    steady_options_set(options, "proxy", server_url(proxy, ""));
    struct trial trial = begin_with(SERVER({0}), options, "127.0.0.1");
    trial_send(&trial);
    assert_received(&trial, (size_t)row);
    ck_assert_uint_eq(server_request_count(proxy), (size_t)!row);
    trial_end(&trial);
    server_stop(proxy);
}

static bool set_referer(void *curl, void *user)
{
    int *calls = user;
    return ++*calls < 3 &&
           curl_easy_setopt(curl, CURLOPT_REFERER, *calls == 1 ? "first" : "second") == CURLE_OK;
}

TEST(the_hook_sets_up_each_attempt_and_can_stop_one_unsent)
{
    int calls = 0;
    steady_options *options = trial_options("idempotent");
    steady_options_set_curl_hook(options, set_referer, &calls);
    struct trial trial = begin_with(SERVER({.status = 503}, {0}), options, "127.0.0.1");
    trial_send(&trial);
    assert_ended(&trial, "succeeded done none 2");
    ck_assert_str_eq(http_request_header(server_request(trial.server, 0), "Referer"), "first");
    ck_assert_str_eq(http_request_header(server_request(trial.server, 1), "Referer"), "second");
    trial_send(&trial);
    assert_ended(&trial, "failed permanent local 1");
    assert_contains(steady_result_message(trial.result), "hook");
    assert_received(&trial, 2);
    trial_end(&trial);
}

TEST(what_a_requests_hook_sets_does_not_reach_the_next_request)
{
    int calls = 0;
    struct trial trial = trial_begin(SERVER({0}), "GET", "");
    steady_request *hooked = steady_request_new("GET", server_url(trial.server, "/"));
    steady_options *own = steady_options_new();
    steady_options_set_curl_hook(own, set_referer, &calls);
    steady_request_set_options(hooked, own);
    steady_options_free(own);
    steady_result_free(steady_client_send(trial.client, hooked));
    steady_request_free(hooked);
    trial_send(&trial);
    ck_assert_str_eq(http_request_header(server_request(trial.server, 0), "Referer"), "first");
    ck_assert_ptr_null(http_request_header(server_request(trial.server, 1), "Referer"));
    trial_end(&trial);
}
