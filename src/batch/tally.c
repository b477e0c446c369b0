#include "tally.h"

#include "../say.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void tally_count(struct tally *tally, const struct ending *ending)
{
    const steady_outcome outcome = ending->outcome;
    tally->ended++;
    tally->outcomes[outcome]++;
    tally->from_journal += ending->is_from_journal;
    tally->may_have_written |= ending->is_write && outcome != STEADY_FAILED;
    if (outcome == STEADY_SUCCEEDED)
        return;
    if (outcome == STEADY_FAILED && !ending->is_from_journal &&
        !(ending->result && steady_result_was_sent(ending->result)))
        tally->unsent++;
    if (ending->result && !tally->first_lines[outcome]) {
        tally->first_lines[outcome] = ending->line;
        /* Where the journal held the call back, only it knows why. */
        if (ending->entry)
            steady_entry_message(ending->entry, tally->first_messages[outcome], MESSAGE_SIZE);
        else
            (void)snprintf(tally->first_messages[outcome], MESSAGE_SIZE, "%s",
                           steady_result_message(ending->result));
    }
}

void tally_show_progress(struct tally *tally)
{
    const int64_t at_ms = now_ms();
    const double period_s = (double)(at_ms - tally->shown_ms) / 1000;
    if (at_ms - tally->shown_ms < PROGRESS_PERIOD_MS)
        return;
    /* An average over about five seconds, of calls alone: stored rows take no time. */
    const size_t calls = tally->ended - tally->from_journal;
    const double run_s = (double)(at_ms - tally->started_ms) / 1000;
    const double span_s = run_s < 5 + period_s ? run_s : 5 + period_s;
    tally->calls_per_s +=
        ((double)(calls - tally->shown_calls) - tally->calls_per_s * period_s) / span_s;
    tally->shown_ms = at_ms;
    tally->shown_calls = calls;

    char left[48] = "--:--";
    const double rows_left = (double)(tally->rows - tally->ended);
    if (rows_left < tally->calls_per_s * 360000) {
        const long left_s = (long)(rows_left / tally->calls_per_s) + 1;
        (void)snprintf(left, sizeof left, "%ld:%02ld", left_s / 60, left_s % 60);
    }
    say_in_passing("%zu/%zu rows, %zu failed, %zu unknown, %.1f/s, %s left", tally->ended,
                   tally->rows, tally->outcomes[STEADY_FAILED], tally->outcomes[STEADY_UNKNOWN],
                   tally->calls_per_s, left);
}

static void say_example(const struct tally *tally, steady_outcome outcome)
{
    if (tally->first_lines[outcome])
        say("  For example line %" PRId64 ": %s", tally->first_lines[outcome],
            tally->first_messages[outcome]);
}

static void advise_on_failed(const struct tally *tally, const char *journal_name)
{
    say("Failed rows changed nothing, and %zu of them were never sent.", tally->unsent);
    say_example(tally, STEADY_FAILED);
    if (journal_name)
        say("  The same command sends them again, except those that the server refused for good.");
    else
        say("  There is no journal, so send them from a file of their own, without the others.");
}

static void advise_on_unknown(const struct tally *tally, const char *journal_name)
{
    say("Unknown rows may have been applied, so sending them anew could apply them twice.");
    say_example(tally, STEADY_UNKNOWN);
    if (journal_name)
        say("  Look each one up at the server, and record what you find with `steady journal "
            "resolve %s`.",
            journal_name);
    else
        say("  Look each one up at the server; its idempotency_key is in the output.");
}

void tally_summarise(const struct tally *tally, const char *journal_name)
{
    char stored[64] = "";
    if (tally->from_journal > 0)
        (void)snprintf(stored, sizeof stored, " (%zu from the journal)", tally->from_journal);
    say("%zu %s in %.1f s%s: %zu succeeded, %zu failed, %zu unknown", tally->rows,
        tally->rows == 1 ? "row" : "rows", (double)(now_ms() - tally->started_ms) / 1000, stored,
        tally->outcomes[STEADY_SUCCEEDED], tally->outcomes[STEADY_FAILED],
        tally->outcomes[STEADY_UNKNOWN]);
    if (tally->outcomes[STEADY_FAILED] > 0)
        advise_on_failed(tally, journal_name);
    if (tally->outcomes[STEADY_UNKNOWN] > 0)
        advise_on_unknown(tally, journal_name);
}
