/* The libsteady contender, on the public API. Every option that the job leaves has its default. */
#include "calls.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static bool sign(steady_outgoing *outgoing, void *user)
{
    (void)user;
    size_t length = 0;
    const char *body = steady_outgoing_body(outgoing, &length);
    char signature[JOB_SIGNATURE_SIZE];
    job_sign(body, length, signature);
    steady_outgoing_set_header(outgoing, "X-Signature", signature);
    return true;
}

/* A bad setting is remembered, and steady_client_new reports it. */
static steady_options *new_options(const struct job *job)
{
    steady_options *options = job_need(steady_options_new());
    for (char *const *setting = job->settings; *setting; setting++) {
        char *value = *setting;
        const char *name = strsep(&value, "=");
        steady_options_set(options, name, value);
    }
    if (!steady_options_is_set(options, "concurrency"))
        steady_options_set_integer(options, "concurrency", (int64_t)job->in_flight);
    if (job->cacert)
        steady_options_set(options, "cacert", job->cacert);
    if (job->feature == FEATURE_GZIP)
        steady_options_set_bool(options, "compressed", true);
    if (job->feature == FEATURE_REDIRECT)
        steady_options_set_bool(options, "follow-redirects", true);
    if (job->feature == FEATURE_SIGNING)
        steady_options_set_signer(options, sign, NULL);
    if (job->share_group) {
        steady_group *group = job_need(steady_group_new());
        steady_options_set_group(options, group);
        steady_group_free(group);
    }
    return options;
}

static void open_client(struct calls *calls, steady_options *options)
{
    steady_error *error = NULL;
    if (calls->job->feature == FEATURE_SPANS) {
        calls->tracer = job_need(steady_tracer_new("bench"));
        steady_options_set_tracer(options, calls->tracer);
    }
    calls->client = steady_client_new(options, &error);
    if (calls->client && calls->job->feature == FEATURE_JOURNAL)
        calls->journal =
            steady_journal_open(calls->job->journal, calls->client,
                                STEADY_JOURNAL_CREATE | STEADY_JOURNAL_AUTO_ACKNOWLEDGE, &error);
    if (error)
        job_fail("%s", steady_error_message(error));
}

static void *run_and_close(void *user)
{
    struct calls *calls = user;
    calls_run(calls);
    if (calls->tracer && steady_tracer_dropped(calls->tracer) > 0)
        job_fail("spans were dropped");
    if (calls->journal && steady_journal_error(calls->journal))
        job_fail("%s", steady_error_message(steady_journal_error(calls->journal)));
    if (calls->journal)
        steady_journal_close(calls->journal);
    if (!calls->job->share_client)
        steady_client_free(calls->client);
    return NULL;
}

static int by_size(const void *left, const void *right)
{
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const struct calls *calls)
{
    job_report("started", (double)calls->started);
    job_report("succeeded", (double)calls->succeeded);
    job_report("attempts", (double)calls->attempts);
    job_report("late", (double)calls->late);
    job_report("links", (double)calls->links);
    job_report("calls_since_open", (double)calls->calls_since_open);
    job_report("attempts_since_open", (double)calls->attempts_since_open);
    if (calls->latencies_ms) {
        qsort(calls->latencies_ms, calls->ended, sizeof(double), by_size);
        job_report("p99_ms", calls->latencies_ms[calls->ended * 99 / 100]);
    }
}

int main(int argc, char **argv)
{
    /* Apart, so that two threads' counts never share a cache line. */
    static struct {
        _Alignas(128) struct calls calls;
        pthread_t thread;
    } workers[16];
    const struct job *job = job_read(argc, argv);
    if (job->threads > sizeof workers / sizeof *workers)
        job_fail("too many threads");
    steady_options *options = new_options(job);
    for (size_t index = 0; index < job->threads; index++) {
        workers[index].calls.job = job;
        if (job->share_client && index > 0)
            workers[index].calls.client = workers[0].calls.client;
        else
            open_client(&workers[index].calls, options);
    }
    steady_options_free(options);
    /* The first runs here: a process that never had a second thread has cheaper locks. */
    for (size_t index = 1; index < job->threads; index++)
        if (pthread_create(&workers[index].thread, NULL, run_and_close, &workers[index].calls) != 0)
            job_fail("cannot start a thread");
    run_and_close(&workers[0].calls);
    for (size_t index = 1; index < job->threads; index++)
        pthread_join(workers[index].thread, NULL);
    if (job->share_client)
        steady_client_free(workers[0].calls.client);
    for (size_t index = 0; index < job->threads; index++)
        report(&workers[index].calls);
    return EXIT_SUCCESS;
}
