#include "writer.h"

#include "fail.h"

#include <signal.h>
#include <steady/cancel.h>

static void *write_until_stopped(void *user)
{
    struct sy_writer *writer = user;
    for (;;) {
        pthread_mutex_lock(&writer->lock);
        while (!writer->locked.changes && !writer->locked.is_stopping)
            pthread_cond_wait(&writer->changed, &writer->lock);
        struct sy_change *changes = writer->locked.changes;
        pthread_mutex_unlock(&writer->lock);
        if (!changes)
            return NULL;

        steady_error *error = NULL;
        sy_store_commit(writer->store, changes, &error);

        pthread_mutex_lock(&writer->lock);
        writer->locked.changes = NULL;
        writer->locked.error = error;
        pthread_mutex_unlock(&writer->lock);
        pthread_cond_broadcast(&writer->changed);
        if (writer->waker)
            steady_waker_wake(writer->waker);
    }
}

bool sy_writer_start(struct sy_writer *writer, struct sy_store *store, steady_waker *waker,
                     steady_error **error)
{
    *writer = (struct sy_writer){.store = store,
                                 .waker = waker,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .changed = PTHREAD_COND_INITIALIZER};
    /* The application's handlers must not run here, and a file size limit is then just an error. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int code = pthread_create(&writer->thread, NULL, write_until_stopped, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code == 0 || sy_journal_cannot(error, "start a thread for", store->file.name, code);
}

void sy_writer_give(struct sy_writer *writer, struct sy_change *changes)
{
    pthread_mutex_lock(&writer->lock);
    writer->locked.changes = changes;
    writer->locked.is_stopping = !changes;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_broadcast(&writer->changed);
}

bool sy_writer_is_done(struct sy_writer *writer, bool wait, steady_error **error)
{
    pthread_mutex_lock(&writer->lock);
    while (wait && writer->locked.changes)
        pthread_cond_wait(&writer->changed, &writer->lock);
    const bool is_done = !writer->locked.changes;
    *error = writer->locked.error;
    writer->locked.error = NULL;
    pthread_mutex_unlock(&writer->lock);
    return is_done;
}

void sy_writer_stop(struct sy_writer *writer)
{
    sy_writer_give(writer, NULL);
    pthread_join(writer->thread, NULL);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
}
