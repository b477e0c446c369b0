#include "transport/trial.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

steady_options *trial_options(const char *text)
{
    steady_options *options = steady_options_new();
    steady_options_set(options, "base-delay", "1ms");
    steady_options_set(options, "proxy", "");
    char *copy = strdup(text);
    for (char *rest = copy; rest && *rest;) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        steady_options_set(options, name, value ? value : "true");
    }
    free(copy);
    ck_assert_pstr_eq(steady_options_error(options), NULL);
    return options;
}

steady_client *trial_client(steady_options *options)
{
    steady_error *error = NULL;
    steady_client *client = steady_client_new(options, &error);
    ck_assert_msg(client, "%s", error ? steady_error_message(error) : "");
    steady_options_free(options);
    return client;
}

struct trial trial_begin_at(const char *url, const char *method, const char *options)
{
    const struct trial trial = {.client = trial_client(trial_options(options)),
                                .request = steady_request_new(method, url)};
    if (method[0] == 'P')
        steady_request_set_body(trial.request, NULL, "amount=5", strlen("amount=5"));
    return trial;
}

struct trial trial_begin(struct server *server, const char *method, const char *options)
{
    struct trial trial = trial_begin_at(server_url(server, "/"), method, options);
    trial.server = server;
    return trial;
}

static void keep(struct trial *trial, steady_result *result)
{
    steady_result_free(trial->result);
    trial->result = result;
}

void trial_send(struct trial *trial)
{
    keep(trial, steady_client_send(trial->client, trial->request));
}

static void complete(const steady_result *result, void *user)
{
    struct trial *trial = user;
    trial->completions++;
    keep(trial, steady_result_copy(result));
}

void trial_submit(struct trial *trial)
{
    ck_assert(steady_client_submit(trial->client, trial->request, complete, trial));
}

void trial_run_until_received(struct trial *trial, size_t count)
{
    while (server_request_count(trial->server) < count && steady_client_run_once(trial->client, 1))
        continue;
    assert_received(trial, count);
}

const steady_attempt *trial_last_attempt(const struct trial *trial)
{
    return steady_result_attempt(trial->result, steady_result_attempt_count(trial->result) - 1);
}

void trial_end(struct trial *trial)
{
    steady_client_free(trial->client);
    steady_request_free(trial->request);
    steady_result_free(trial->result);
    if (trial->server)
        server_stop(trial->server);
}

void trial_assert_ended(const struct trial *trial, const char *pattern, const char *file, int line)
{
    const steady_result *result = trial->result;
    ck_assert_msg(result, "%s:%d: the call has not ended", file, line);
    char ending[128];
    (void)snprintf(
        ending, sizeof ending, "%s %s %s %zu", steady_outcome_name(steady_result_outcome(result)),
        steady_stop_name(steady_result_stop(result)),
        steady_fault_name(steady_result_fault(result)), steady_result_attempt_count(result));
    ck_assert_msg(fnmatch(pattern, ending, FNM_EXTMATCH) == 0, "%s:%d: \"%s\" is not \"%s\": %s",
                  file, line, ending, pattern, steady_result_message(result));
}
