/* How many calls to claim, and when. A claimed call counts as perhaps sent, so a worker claims only
 * what it is about to start. */
#include "journal/worker/worker.h"

#include <stdlib.h>
#include <string.h>

enum {
    POLL_MS = 1000,
    DRAINING_POLL_MS = 200,
    LOOK_EVERY_MS = 50,
    /* Under a pace, it claims for this far ahead. */
    PACED_AHEAD_MS = 50,
    SHORTEST_SHARED_HOLD_MS = 100,
    DOUBTED_HOLD_MS = 30000
};

static const json_t *find_origin(const json_t *origins, const char *origin, const char *scope)
{
    for (size_t i = 0; i < json_array_size(origins); i++) {
        const json_t *each = json_array_get(origins, i);
        if (strcmp(json_string_value(json_object_get(each, "origin")), origin) == 0 &&
            strcmp(json_string_value(json_object_get(each, "scope")), scope) == 0)
            return each;
    }
    return NULL;
}

static double number_of(const json_t *origin, const char *name)
{
    return json_number_value(json_object_get(origin, name));
}

/* A hint past max-wait may be wrong, and would stop the whole queue. So, like a client, the worker
 * asks again much sooner. The same hold ends at about the same time at each look. */
static int64_t end_of_hold_ms(steady_worker *worker, int64_t asked_ms, int64_t now_ms)
{
    if (llabs(asked_ms - worker->doubted_hold_ms) < POLL_MS)
        return worker->service.held_until_ms;
    const bool is_doubted = asked_ms - now_ms > sy_max(worker->max_wait_ms, DOUBTED_HOLD_MS);
    worker->doubted_hold_ms = is_doubted ? asked_ms : 0;
    return is_doubted ? now_ms + DOUBTED_HOLD_MS : asked_ms;
}

/* A worker for many origins does not stop for one of them: that one's calls are put off. */
static void look_at_service(steady_worker *worker, int64_t now_ms)
{
    if (worker->journal->service.origins.length == 0 || now_ms - worker->looked_ms < LOOK_EVERY_MS)
        return;
    worker->looked_ms = now_ms;
    json_t *status = steady_group_status(worker->group);
    struct sy_service_health best = {true, SY_NEVER, SY_NEVER, 0};
    bool is_paced = true;
    for (const char *at = worker->journal->service.origins.bytes; *at; at += strlen(at) + 1) {
        const json_t *origin =
            find_origin(json_object_get(status, "origins"), at, worker->scope->bytes);
        best.circuit_is_open &=
            origin && strcmp(json_string_value(json_object_get(origin, "circuit")), "closed") != 0;
        best.probe_at_ms =
            sy_min(best.probe_at_ms, now_ms + (int64_t)number_of(origin, "open_for_ms"));
        best.held_until_ms =
            sy_min(best.held_until_ms, now_ms + (int64_t)number_of(origin, "held_for_ms"));
        best.pace_per_s += number_of(origin, "rate_per_s");
        is_paced &= number_of(origin, "rate_per_s") > 0;
    }
    best.pace_per_s = is_paced ? best.pace_per_s : 0;
    best.held_until_ms = end_of_hold_ms(worker, best.held_until_ms, now_ms);
    worker->service = best;
    json_decref(status);
}

static int64_t count_about_to_run(const steady_journal *journal)
{
    int64_t count = 0;
    SY_LIST_EACH(link, &journal->ready) {
        const struct sy_open_call *call = SY_OWNER(link, struct sy_open_call, in_ready);
        count += call->submission && !call->run;
    }
    return count;
}

/* Sets *again_ms if time alone may make more room. */
static int64_t room_for_calls(const steady_worker *worker, int64_t now_ms, int64_t *again_ms)
{
    const steady_journal *journal = worker->journal;
    const struct sy_service_health *service = &worker->service;
    const int64_t about_to_run = count_about_to_run(journal);
    const int64_t runs = (int64_t)journal->runs + about_to_run;
    *again_ms = now_ms + POLL_MS;
    if (service->held_until_ms > now_ms) {
        *again_ms = sy_min(*again_ms, service->held_until_ms);
        return 0;
    }
    /* Calls that wait for the circuit are its probes. Without any, one is claimed. */
    if (service->circuit_is_open) {
        *again_ms = sy_min(*again_ms, sy_max(service->probe_at_ms, now_ms + LOOK_EVERY_MS));
        return runs == 0 && service->probe_at_ms <= now_ms;
    }
    /* Quick calls will end during this claim, as they did during the last. The factor lets claims
     * grow to an even size, at which neither the worker nor the database waits for the other. */
    const int64_t ending = sy_min(2 * worker->quick_results, sy_min(runs, worker->concurrency));
    const int64_t room = worker->concurrency - runs + ending;
    const double pace_per_s = service->pace_per_s > 0 ? service->pace_per_s : worker->rate_per_s;
    if (pace_per_s <= 0)
        return room;
    *again_ms = now_ms + sy_min(sy_max((int64_t)(500 / pace_per_s), PACED_AHEAD_MS / 5), POLL_MS);
    return sy_min(room, 1 + (int64_t)(pace_per_s * PACED_AHEAD_MS / 1000) -
                            (int64_t)journal->unstarted_runs - about_to_run);
}

/* How long the other workers should hold off, if they have yet to be told. */
static int64_t hold_to_share_ms(steady_worker *worker, int64_t now_ms)
{
    const int64_t until_ms = worker->service.held_until_ms;
    if (!worker->journal->store->is_shared ||
        until_ms - sy_max(now_ms, worker->shared_hold_ms) < SHORTEST_SHARED_HOLD_MS)
        return 0;
    worker->shared_hold_ms = until_ms;
    return until_ms - now_ms;
}

int64_t sy_worker_ask(steady_journal *journal, struct sy_batch *batch)
{
    steady_worker *worker = journal->worker;
    if (worker->should_stop || journal->error)
        return SY_NEVER;
    const int64_t now_ms = sy_stamp_uptime_ms();
    if (atomic_exchange(&journal->committer.has_news, false))
        worker->next_claim_ms = now_ms;
    look_at_service(worker, now_ms);
    int64_t again_ms = SY_NEVER;
    const int64_t room = room_for_calls(worker, now_ms, &again_ms);
    const int64_t hold_ms = hold_to_share_ms(worker, now_ms);
    /* A hold begins with a reply, which need not end its call. */
    if (journal->runs > 0)
        again_ms = sy_min(again_ms, now_ms + INT64_C(2) * LOOK_EVERY_MS);
    if (hold_ms == 0 && (room <= 0 || now_ms < worker->next_claim_ms))
        return room <= 0 ? again_ms : sy_min(again_ms, worker->next_claim_ms);
    batch->claim = (struct sy_claim){.queue = journal->queue->bytes,
                                     .limit = sy_max(room, 1),
                                     .asks_if_empty = worker->drains,
                                     .key_scope = worker->key_scope,
                                     .endpoint = sy_service_next_endpoint(&journal->service, NULL),
                                     .rate_per_s = worker->rate_per_s,
                                     .extra_attempts = worker->extra_attempts,
                                     .hold_ms = hold_ms};
    worker->quick_results = worker->extra_attempts = 0;
    worker->next_claim_ms = SY_NEVER;
    return SY_NEVER;
}

static void accept_lease(struct sy_open_call *call, const struct sy_found *found)
{
    steady_journal *journal = call->journal;
    struct sy_record *record = &call->entry.record;
    call->sender = record->sender;
    call->earlier.sender = found->earlier_sender;
    call->earlier.outcome = found->earlier_outcome;
    if (found->earlier_outcome == STEADY_UNKNOWN || record->was_resolved)
        call->earlier.first_sent = record->first_sent;
    record->is_leased = true;
    call->lease_ends_ms = journal->batch_started_ms + journal->lease_ms;
    sy_list_append(&journal->leased, &call->in_timed);
}

/* False without memory. */
static bool take_up(steady_worker *worker, struct sy_found *found)
{
    steady_journal *journal = worker->journal;
    struct sy_open_call *call =
        sy_open_call_find(journal, sy_record_text(&found->record, SY_BLOB_ID));
    /* Our own lease had lapsed. If nobody has come between, the call goes on. */
    if (call && found->is_marked && call->sender != 0 && call->sender == found->earlier_sender) {
        call->entry.record.revision = found->record.revision;
        sy_open_call_save(call);
    }
    if (call)
        return true;
    call = sy_open_call_new(journal, &found->record);
    if (!call)
        return false;
    call->is_claimed = call->was_read_whole = true;
    call->entry.record.due_in_ms = 0;
    if (found->is_marked)
        accept_lease(call, found);
    const bool is_taken = sy_open_call_resend(
        call, (struct sy_submission){.prepare = worker->prepare, .user = worker->user},
        worker->done, NULL, NULL);
    sy_open_call_release(call);
    return is_taken;
}

void sy_worker_receive(steady_journal *journal, struct sy_batch *batch)
{
    steady_worker *worker = journal->worker;
    const int64_t wait_ms =
        sy_min(batch->claim.next_due_in_ms, worker->drains ? DRAINING_POLL_MS : POLL_MS);
    /* A result that came meanwhile may have put a call off. */
    worker->is_empty = batch->claim.is_empty && worker->next_claim_ms == SY_NEVER;
    worker->next_claim_ms = sy_min(worker->next_claim_ms, sy_stamp_uptime_ms() + wait_ms);
    for (size_t i = 0; i < sy_found_count(&batch->found); i++)
        if (!take_up(worker, sy_found_at(&batch->found, i)))
            sy_journal_break(journal, NULL);
}
