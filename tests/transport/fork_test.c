/* A forked child gets connections and keys of its own, and leaves its parent's alone. */
#include "loopback/payments.h"
#include "transport/trial.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a process of its own, because forking beside threads can leave a lock held in the child. The
 * server dies with the test. Returns its URL. */
static const char *spawn_payments(void)
{
    static char url[64];
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        const struct payments_settings settings = {.dedupes = true, .delay_ms = 20};
        dprintf(ends[1], "%s", payments_url(payments_start(&settings)));
        for (;;)
            pause();
    }
    close(ends[1]);
    ck_assert_int_gt(read(ends[0], url, sizeof url - 1), 0);
    close(ends[0]);
    return url;
}

static void set_order(struct trial *trial, const char *order)
{
    char body[64];
    (void)snprintf(body, sizeof body, "{\"order\":\"%s\"}", order);
    steady_request_set_body(trial->request, NULL, body, strlen(body));
}

static bool ledger_has(const char *url, const char *text)
{
    char ledger_url[64];
    (void)snprintf(ledger_url, sizeof ledger_url, "%.*s/ledger", (int)(strrchr(url, '/') - url),
                   url);
    struct trial trial = trial_begin_at(ledger_url, "GET", "");
    trial_send(&trial);
    const bool found = strstr(steady_result_body(trial.result, NULL), text);
    trial_end(&trial);
    return found;
}

static void only_free(struct trial *trial)
{
    (void)trial;
}

static void run(struct trial *trial)
{
    steady_client_run(trial->client);
    ck_assert_uint_eq(steady_client_pending(trial->client), 0);
}

static void cancel(struct trial *trial)
{
    steady_client_cancel_all(trial->client);
    steady_client_run(trial->client);
}

/* The server refuses a key that comes with two orders, so a key shared with the parent shows. */
static void pay(struct trial *trial)
{
    set_order(trial, "child");
    trial_send(trial);
    assert_succeeded(trial);
}

static void (*const children[])(struct trial *) = {only_free, run, cancel, pay};

static void fork_and_wait(struct trial *trial, void (*child)(struct trial *))
{
    const pid_t pid = fork();
    if (pid == 0) {
        child(trial);
        trial_end(trial);
        _exit(trial->completions == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    waitpid(pid, &status, 0);
    ck_assert_int_eq(status, 0);
}

TEST_EACH(calls_pending_at_a_fork_complete_in_the_parent_alone, children)
{
    const char *url = spawn_payments();
    struct trial trial = trial_begin_at(url, "POST", "concurrency=1");
    set_order(&trial, "sent");
    trial_submit(&trial);
    set_order(&trial, "queued");
    trial_submit(&trial);
    /* Each step is followed by a look at the ledger, so the reply usually waits in the socket. */
    while (!ledger_has(url, "\"sent\":1"))
        steady_client_step(trial.client);
    const size_t completed = trial.completions;
    trial.completions = 0;

    fork_and_wait(&trial, children[row]);
    while (steady_client_pending(trial.client) > 0) {
        steady_client_run_once(trial.client, -1);
        if (trial.result)
            assert_succeeded(&trial);
    }
    ck_assert_uint_eq(completed + trial.completions, 2);
    ck_assert(ledger_has(url, children[row] == pay ? "\"requests\":3," : "\"requests\":2,"));
    trial_end(&trial);
}

TEST_EACH(the_parents_idle_connection_and_next_key_survive_a_child, children)
{
    struct trial trial = trial_begin_at(spawn_payments(), "POST", "max-attempts=1");
    set_order(&trial, "before");
    trial_send(&trial);
    fork_and_wait(&trial, children[row]);
    set_order(&trial, "after");
    trial_send(&trial);
    assert_succeeded(&trial);
    trial_end(&trial);
}

static pid_t forked;

static bool fork_in_output(const void *bytes, size_t length, void *user)
{
    (void)bytes, (void)length, (void)user;
    forked = fork();
    if (forked > 0)
        waitpid(forked, NULL, 0);
    return true;
}

/* The parent waits inside the callback, so whatever the child does with its copy comes first. */
TEST(a_child_forked_in_an_output_callback_sends_nothing_of_its_parents)
{
    const char *url = spawn_payments();
    struct trial trial = trial_begin_at(url, "POST", "concurrency=1 max-attempts=1");
    set_order(&trial, "forking");
    steady_request_set_output(trial.request, fork_in_output, NULL);
    trial_submit(&trial);
    set_order(&trial, "queued");
    steady_request_set_output(trial.request, NULL, NULL);
    trial_submit(&trial);
    steady_client_run(trial.client);
    if (forked == 0)
        _exit(EXIT_SUCCESS);
    ck_assert_int_gt(forked, 0);
    ck_assert_uint_eq(trial.completions, 2);
    assert_succeeded(&trial);
    ck_assert(ledger_has(url, "\"requests\":2,"));
    trial_end(&trial);
}
