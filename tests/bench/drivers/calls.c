#include "calls.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    CALLS_PER_EXPORT = 500
};

/* A walk over pages, which needs each request to make the next. */
struct walk {
    struct calls *calls;
    steady_request *request;
};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool has_more(const struct calls *calls)
{
    const struct job *job = calls->job;
    return calls->started < job->calls &&
           (!job->seconds || now_s() < calls->start_s + (double)job->seconds);
}

static void set_body(const struct job *job, steady_request *request)
{
    const char *name = NULL;
    json_t *value = NULL;
    if (job->feature == FEATURE_JSON) {
        steady_request_set_json(request, job->value);
    } else if (job->feature == FEATURE_FORM) {
        json_object_foreach(job->value, name, value) {
            steady_request_add_form(request, name, json_string_value(value));
        }
    } else if (job->feature == FEATURE_MULTIPART) {
        steady_request_add_part(request, "file", "order.json", JOB_CONTENT_TYPE, job->body.data,
                                job->body.length);
    } else {
        steady_request_set_body(request, JOB_CONTENT_TYPE, job->body.data, job->body.length);
    }
}

static steady_request *new_request(const struct job *job, const char *url)
{
    steady_request *request = job_need(steady_request_new(job->body.data ? "POST" : "GET", url));
    if (job->body.data)
        set_body(job, request);
    return request;
}

static steady_request *take_request(struct calls *calls)
{
    const size_t index = calls->started++ % calls->job->url_count;
    return calls->kept ? calls->kept[index] : new_request(calls->job, calls->job->urls[index]);
}

static void give_back(const struct calls *calls, steady_request *request)
{
    if (!calls->kept)
        steady_request_free(request);
}

static void export_telemetry(const struct calls *calls)
{
    if (calls->job->feature == FEATURE_METRICS)
        free(job_need(steady_group_metrics(steady_client_group(calls->client))));
    if (calls->tracer)
        free(job_need(steady_tracer_flush(calls->tracer)));
}

static void count(struct calls *calls, const steady_result *result)
{
    const struct job *job = calls->job;
    if (steady_result_outcome(result) == STEADY_SUCCEEDED) {
        size_t length = 0;
        const char *body = steady_result_body(result, &length);
        job_check(job, steady_result_status(result), body, length);
        if (job->feature == FEATURE_JSON)
            json_decref(job_need(steady_result_json(result, NULL)));
        calls->succeeded++;
    } else if (!job->may_fail) {
        job_fail("call %zu: %s", calls->ended + 1, steady_result_message(result));
    }
    calls->attempts += steady_result_attempt_count(result);
    if (calls->calls_since_open || steady_result_stop(result) == STEADY_STOP_CIRCUIT_OPEN) {
        calls->calls_since_open++;
        calls->attempts_since_open += steady_result_attempt_count(result);
    }
    calls->late += steady_result_elapsed_ms(result) > 1000;
    if (calls->latencies_ms)
        calls->latencies_ms[calls->ended] = steady_result_elapsed_ms(result);
    if (++calls->ended % CALLS_PER_EXPORT == 0)
        export_telemetry(calls);
}

static void submit(struct calls *calls);

static void on_done(const steady_result *result, void *user)
{
    struct calls *calls = user;
    count(calls, result);
    if (!calls->job->rate && has_more(calls))
        submit(calls);
}

static void on_entry(const steady_entry *entry, void *user)
{
    const steady_result *result = steady_entry_result(entry);
    if (!result)
        job_fail("the journal made no call for %s", steady_entry_id(entry));
    on_done(result, user);
}

static void on_page(const steady_result *page, void *user)
{
    struct walk *walk = user;
    struct calls *calls = walk->calls;
    steady_request *next =
        has_more(calls) ? steady_request_next_page(walk->request, page, NULL, NULL) : NULL;
    steady_request_free(walk->request);
    if (!next) {
        free(walk);
        on_done(page, calls);
        return;
    }
    count(calls, page);
    calls->started++;
    calls->links++;
    walk->request = next;
    if (!steady_client_submit(calls->client, next, on_page, walk))
        job_fail("a page was refused");
}

static void submit(struct calls *calls)
{
    steady_request *request = take_request(calls);
    bool accepted = false;
    if (calls->journal) {
        char id[32];
        (void)snprintf(id, sizeof id, "order-%zu", calls->started);
        accepted = steady_journal_submit(calls->journal, id, request, on_entry, calls, NULL);
    } else if (calls->job->feature == FEATURE_PAGES) {
        struct walk *walk = job_need(malloc(sizeof *walk));
        *walk = (struct walk){calls, steady_request_copy(request)};
        accepted = steady_client_submit(calls->client, request, on_page, walk);
    } else {
        accepted = steady_client_submit(calls->client, request, on_done, calls);
    }
    if (!accepted)
        job_fail("call %zu was refused", calls->started);
    give_back(calls, request);
}

static void walk_pages(struct calls *calls, const steady_request *first)
{
    steady_pager *pager = job_need(steady_pager_new(calls->client, first, NULL, NULL));
    count(calls, steady_pager_next(pager));
    for (const steady_result *page = NULL; has_more(calls) && (page = steady_pager_next(pager));) {
        calls->started++;
        calls->links++;
        count(calls, page);
    }
    steady_pager_free(pager);
}

static void run_blocking(struct calls *calls)
{
    while (has_more(calls)) {
        steady_request *request = take_request(calls);
        if (calls->job->feature == FEATURE_PAGES) {
            walk_pages(calls, request);
        } else {
            steady_result *result = steady_client_send(calls->client, request);
            count(calls, result);
            steady_result_free(result);
        }
        give_back(calls, request);
    }
}

/* Calls arrive on schedule however slowly they end, as other people's requests do. */
static void run_paced(struct calls *calls)
{
    const struct timespec pause = {.tv_nsec = 100000};
    while (has_more(calls)) {
        const double due = (now_s() - calls->start_s) * (double)calls->job->rate;
        while (has_more(calls) && (double)calls->started <= due)
            submit(calls);
        if (!steady_client_run_once(calls->client, 1))
            nanosleep(&pause, NULL);
    }
    steady_client_run(calls->client);
}

static void run_own_loop(steady_client *client)
{
    struct pollfd watch = {.fd = steady_client_fd(client), .events = POLLIN};
    while (steady_client_step(client))
        poll(&watch, 1, steady_client_timeout_ms(client));
}

static void run_submitted(struct calls *calls)
{
    while (calls->started < calls->job->in_flight && has_more(calls))
        submit(calls);
    job_report("submitted", (double)calls->started);
    if (calls->job->interface == INTERFACE_LOOP)
        run_own_loop(calls->client);
    else
        steady_client_run(calls->client);
}

void calls_run(struct calls *calls)
{
    const struct job *job = calls->job;
    if (job->reuse) {
        calls->kept = job_need(calloc(job->url_count, sizeof(steady_request *)));
        for (size_t index = 0; index < job->url_count; index++)
            calls->kept[index] = new_request(job, job->urls[index]);
    }
    calls->start_s = now_s();
    if (job->rate) {
        calls->latencies_ms = job_need(calloc(job->calls, sizeof(double)));
        run_paced(calls);
    } else if (job->interface == INTERFACE_BLOCKING) {
        run_blocking(calls);
    } else {
        run_submitted(calls);
    }
    if (calls->ended != calls->started)
        job_fail("%zu calls started and %zu ended", calls->started, calls->ended);
}
