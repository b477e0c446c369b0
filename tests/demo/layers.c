/* Chains five services on loopback above one that is down, and counts what reaches it. Every
 * service makes up to three attempts.
 */
#include "loopback/listener.h"

#include <steady/steady.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAYERS = 5,
    URL_SIZE = 32
};

struct policy {
    const char *name;
    const char *budget_reserve;
    bool tells_caller; /* not to retry what it has retried itself */
    int calls;
};

struct service {
    const struct policy *policy;
    steady_client *client;
    char next_url[URL_SIZE];
    struct listener *listener;
};

struct bottom {
    atomic_long requests;
    atomic_long timeout_ms; /* what the latest one was given */
};

/* The call to the next layer gets what is left of the caller's time, and joins its trace. */
static void adopt(steady_request *request, const steady_client *client,
                  const struct http_request *incoming)
{
    static const char name[] = "X-Request-Timeout-Ms";
    const char *timeout = http_request_header(incoming, name);
    steady_deadline deadline;
    if (timeout && steady_deadline_from_header(client, name, timeout, &deadline))
        steady_request_set_deadline(request, deadline);
    steady_request_adopt_trace(request, http_request_header(incoming, "traceparent"),
                               http_request_header(incoming, "tracestate"));
}

static struct step serve(struct http_request *incoming, void *user)
{
    const struct service *service = user;
    steady_request *request = steady_request_new("GET", service->next_url);
    adopt(request, service->client, incoming);
    steady_result *result = steady_client_send(service->client, request);

    struct step reply = {.status = steady_result_outcome(result) == STEADY_SUCCEEDED ? 200 : 503};
    if (service->policy->tells_caller && steady_result_forbids_retry(result))
        reply.headers = "X-Should-Retry: false\r\n";
    steady_result_free(result);
    steady_request_free(request);
    return reply;
}

static struct step be_down(struct http_request *incoming, void *user)
{
    struct bottom *bottom = user;
    const char *timeout = http_request_header(incoming, "X-Request-Timeout-Ms");
    bottom->requests++;
    bottom->timeout_ms = timeout ? strtol(timeout, NULL, 10) : -1;
    return (struct step){.status = 503};
}

static void *need(void *made, const char *what)
{
    if (!made) {
        (void)fprintf(stderr, "layers: cannot start a %s\n", what);
        exit(EXIT_FAILURE);
    }
    return made;
}

/* The breaker would end the outage's traffic by itself, and waiting changes no count. */
static steady_client *new_client(const struct policy *policy)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "budget-reserve", policy->budget_reserve);
    steady_options_set(options, "breaker", "false");
    steady_options_set(options, "base-delay", "0");
    steady_options_set(options, "proxy", "");
    steady_client *client = steady_client_new(options, NULL);
    steady_options_free(options);
    return need(client, "client");
}

static void write_url(char url[URL_SIZE], const struct listener *listener)
{
    (void)snprintf(url, URL_SIZE, "http://127.0.0.1:%d/", listener_port(listener));
}

static void call_as_a_user(const struct policy *policy, const struct listener *top)
{
    char url[URL_SIZE];
    write_url(url, top);
    steady_client *client = new_client(policy);
    steady_request *request = steady_request_new("GET", url);
    steady_request_set_option(request, "max-attempts", "1");
    steady_request_set_option(request, "deadline", "20s");
    for (int i = 0; i < policy->calls; i++)
        steady_result_free(steady_client_send(client, request));
    steady_request_free(request);
    steady_client_free(client);
}

static void measure(const struct policy *policy)
{
    struct bottom bottom = {0};
    struct service services[LAYERS];
    struct listener *down = need(listener_start(0, be_down, &bottom), "server");
    const struct listener *top = down;
    for (size_t i = 0; i < LAYERS; i++) {
        services[i] = (struct service){.policy = policy, .client = new_client(policy)};
        write_url(services[i].next_url, top);
        top = services[i].listener = need(listener_start(0, serve, &services[i]), "server");
    }
    call_as_a_user(policy, top);
    for (size_t i = LAYERS; i-- > 0;) {
        listener_stop(services[i].listener);
        steady_client_free(services[i].client);
    }
    listener_stop(down);
    printf("%-14s %5d %13ld %13.2fx %12ld\n", policy->name, policy->calls, bottom.requests,
           (double)bottom.requests / policy->calls, bottom.timeout_ms);
}

int main(void)
{
    static const struct policy policies[] = {
        {"naive", "1000000", false, 1},
        {"one layer", "10", true, 1},
        {"budgets alone", "10", false, 200},
        {"both", "10", true, 200},
    };
    printf("%-14s %5s %13s %14s %12s\n", "policy", "calls", "at the bottom", "amplification",
           "ms left");
    for (size_t i = 0; i < sizeof policies / sizeof *policies; i++)
        measure(&policies[i]);
    return EXIT_SUCCESS;
}
