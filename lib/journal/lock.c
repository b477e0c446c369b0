/* Threads share a journal under its client's lock, which is let go for callbacks and long waits. */
#include "journal/state.h"

void sy_journal_step_out(steady_journal *journal, struct sy_absence *absence)
{
    *absence = (struct sy_absence){.thread = pthread_self(), .depth = journal->depth};
    sy_list_append(&journal->absences, &absence->link);
    journal->depth = 0;
}

void sy_journal_step_in(steady_journal *journal, struct sy_absence *absence)
{
    sy_link_remove(&absence->link);
    journal->depth = absence->depth;
}

unsigned sy_journal_own_depth(steady_journal *journal)
{
    unsigned depth = journal->depth;
    SY_LIST_EACH(link, &journal->absences) {
        const struct sy_absence *absence = SY_OWNER(link, struct sy_absence, link);
        depth += pthread_equal(absence->thread, pthread_self()) ? absence->depth : 0;
    }
    return depth;
}

/* Some of the client's callbacks must keep the lock, and nothing may come between a closing. */
void sy_journal_let_go(steady_journal *journal, struct sy_absence *absence)
{
    sy_journal_step_out(journal, absence);
    if (!journal->is_closing && !sy_threads_cannot_wait(journal->threads))
        absence->holds = sy_threads_let_go(journal->threads);
}

void sy_journal_take_back(steady_journal *journal, struct sy_absence *absence)
{
    sy_threads_take_back(journal->threads, absence->holds);
    sy_journal_step_in(journal, absence);
}

void sy_journal_begin_reading(steady_journal *journal, struct sy_absence *absence)
{
    if (journal->store->is_shared)
        sy_journal_let_go(journal, absence);
    else
        sy_journal_step_out(journal, absence);
    pthread_mutex_lock(&journal->reading);
}

void sy_journal_end_reading(steady_journal *journal, struct sy_absence *absence)
{
    pthread_mutex_unlock(&journal->reading);
    sy_journal_take_back(journal, absence);
}
