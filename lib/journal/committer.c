#include "journal/committer.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <steady/cancel.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 500,
    LONGEST_SLEEP_MS = 60000
};

static void ring(const struct sy_committer *committer)
{
    /* A full pipe rings as well. */
    const ssize_t ignored = write(committer->bell[1], "", 1);
    (void)ignored;
}

static void wake(const struct sy_committer *committer)
{
    if (committer->waker)
        steady_waker_wake(committer->waker);
}

static bool take_news(struct sy_committer *committer)
{
    struct sy_store *store = committer->store;
    const bool has_news = store->methods->take_news && store->methods->take_news(store);
    if (has_news)
        committer->has_news = true;
    return has_news;
}

static void commit(struct sy_committer *committer, struct sy_batch *batch)
{
    const int64_t started_ms = sy_stamp_uptime_ms();
    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = sy_min(2 * pause_ms, LONGEST_PAUSE_MS)) {
        steady_error *error = NULL;
        const enum sy_store_status status =
            committer->store->methods->commit(committer->store, batch, &error);
        const bool is_dropped = status == SY_STORE_AWAY && committer->wants_no_claim &&
                                !batch->is_repeat && sy_list_is_empty(&batch->changes);
        if (is_dropped) {
            steady_error_free(error);
            error = NULL;
        }
        const bool is_over = status != SY_STORE_AWAY || is_dropped ||
                             sy_stamp_uptime_ms() - started_ms >= committer->patience_ms;
        committer->is_away = status == SY_STORE_AWAY;
        pthread_mutex_lock(&committer->lock);
        steady_error_free(committer->locked.error);
        committer->locked.error = error;
        committer->locked.batch = is_over ? NULL : batch;
        pthread_mutex_unlock(&committer->lock);
        if (is_over)
            return;
        (void)poll(NULL, 0, (int)pause_ms);
    }
}

static void sleep_until(struct sy_committer *committer, int64_t alarm_ms)
{
    struct sy_store *store = committer->store;
    struct pollfd watched[] = {
        {.fd = committer->bell[0], .events = POLLIN},
        {.fd = store->methods->news_fd ? store->methods->news_fd(store) : -1, .events = POLLIN}};
    const int64_t wait_ms = sy_min(sy_max(alarm_ms - sy_stamp_uptime_ms(), 0), LONGEST_SLEEP_MS);
    if (poll(watched, SY_COUNT(watched), (int)wait_ms) <= 0)
        return;
    char rings[64];
    const ssize_t ignored = watched[0].revents ? read(watched[0].fd, rings, sizeof rings) : 0;
    (void)ignored;
    if (watched[1].revents && take_news(committer))
        wake(committer);
}

static void *work_until_stopped(void *user)
{
    struct sy_committer *committer = user;
    for (;;) {
        pthread_mutex_lock(&committer->lock);
        struct sy_batch *batch = committer->locked.batch;
        const bool is_stopping = committer->locked.is_stopping;
        const int64_t alarm_ms = committer->locked.alarm_ms;
        const bool is_time = alarm_ms <= sy_stamp_uptime_ms();
        committer->locked.alarm_ms = is_time ? SY_NEVER : alarm_ms;
        pthread_mutex_unlock(&committer->lock);
        if (is_stopping)
            return NULL;
        if (batch) {
            commit(committer, batch);
            take_news(committer);
            pthread_cond_broadcast(&committer->changed);
        }
        if (batch || is_time)
            wake(committer);
        else
            sleep_until(committer, alarm_ms);
    }
}

/* The application's handlers must not run here, and a file size limit is then just an error. */
static int start_without_signals(struct sy_committer *committer)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&committer->thread, NULL, work_until_stopped, committer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

bool sy_committer_start(struct sy_committer *committer, struct sy_store *store, steady_waker *waker,
                        steady_error **error)
{
    *committer = (struct sy_committer){.store = store,
                                       .waker = waker,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .changed = PTHREAD_COND_INITIALIZER,
                                       .locked.alarm_ms = SY_NEVER};
    int code = pipe(committer->bell) == 0 ? 0 : errno;
    if (code == 0) {
        for (size_t i = 0; i < SY_COUNT(committer->bell); i++) {
            (void)fcntl(committer->bell[i], F_SETFD, FD_CLOEXEC);
            (void)fcntl(committer->bell[i], F_SETFL, O_NONBLOCK);
        }
        code = start_without_signals(committer);
        for (size_t i = 0; code != 0 && i < SY_COUNT(committer->bell); i++)
            close(committer->bell[i]);
    }
    return code == 0 || sy_fail_errno(error, STEADY_FAULT_LOCAL, code,
                                      "cannot start a thread for the journal %s", store->name);
}

void sy_committer_give(struct sy_committer *committer, struct sy_batch *batch)
{
    pthread_mutex_lock(&committer->lock);
    committer->locked.batch = batch;
    committer->locked.is_stopping = !batch;
    pthread_mutex_unlock(&committer->lock);
    ring(committer);
}

void sy_committer_wait(struct sy_committer *committer, int64_t token)
{
    pthread_mutex_lock(&committer->lock);
    while (committer->locked.batch && committer->locked.batch->token == token)
        pthread_cond_wait(&committer->changed, &committer->lock);
    pthread_mutex_unlock(&committer->lock);
}

bool sy_committer_is_done(struct sy_committer *committer, steady_error **error)
{
    pthread_mutex_lock(&committer->lock);
    const bool is_done = !committer->locked.batch;
    if (is_done && committer->locked.error)
        sy_fail_with(error, committer->locked.error);
    pthread_mutex_unlock(&committer->lock);
    return is_done;
}

bool sy_committer_check(struct sy_committer *committer, steady_error **error)
{
    pthread_mutex_lock(&committer->lock);
    const bool is_well = !committer->locked.error || sy_fail_with(error, committer->locked.error);
    pthread_mutex_unlock(&committer->lock);
    return is_well;
}

void sy_committer_set_alarm(struct sy_committer *committer, int64_t at_ms)
{
    pthread_mutex_lock(&committer->lock);
    const bool is_sooner = at_ms < committer->locked.alarm_ms;
    committer->locked.alarm_ms = sy_min(at_ms, committer->locked.alarm_ms);
    pthread_mutex_unlock(&committer->lock);
    if (is_sooner)
        ring(committer);
}

void sy_committer_stop(struct sy_committer *committer)
{
    sy_committer_give(committer, NULL);
    pthread_join(committer->thread, NULL);
    close(committer->bell[0]);
    close(committer->bell[1]);
    steady_error_free(committer->locked.error);
    pthread_cond_destroy(&committer->changed);
    pthread_mutex_destroy(&committer->lock);
}
