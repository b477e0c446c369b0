/* Fails each allocation in turn. What is reported must be whole, or nothing. */
#include "group/group.h"
#include "support/scarcity.h"
#include "telemetry/support.h"
#include "telemetry/tracer.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static char *status_text(steady_group *group)
{
    json_t *status = steady_group_status(group);
    char *text = status ? steady_json_dump(status, NULL) : NULL;
    json_decref(status);
    return text;
}

static char *(*const reports[])(steady_group *) = {steady_group_metrics, status_text};

TEST_EACH(a_report_is_whole_or_missing, reports)
{
    json_set_alloc_funcs(failing_malloc, free);
    struct rig rig = rig_new();
    steady_options_set(rig.options, "service", "caf\xC3\xA9");
    steady_options_set(rig.options, "rate", "5/s");
    rig_get(&rig);
    rig_send(&rig, steady_request_new("GET", "https://other.example/"));
    char *whole = reports[row](steady_client_group(rig.client));
    long failures = 0;
    for (bool had_enough = false; !had_enough; failures++) {
        allocation_countdown = failures + 1;
        char *text = reports[row](steady_client_group(rig.client));
        had_enough = allocation_countdown > 0;
        allocation_countdown = 0;
        ck_assert(text ? strcmp(text, whole) == 0 : !had_enough);
        free(text);
    }
    ck_assert_int_gt(failures, 10);
    free(whole);
    rig_free(&rig);
}

TEST(without_memory_a_newcomer_shares_a_guard_and_is_not_counted)
{
    steady_group *group = steady_group_new();
    struct sy_row_ref refs[3] = {0};
    const struct sy_guard *first = sy_group_lock_guard(group, &refs[0], "a", "", 1);
    sy_group_unlock(group);
    allocation_countdown = 1;
    const bool shares = sy_group_lock_guard(group, &refs[1], "b", "", 1) == first;
    sy_group_unlock(group);
    allocation_countdown = 1;
    const bool is_counted = sy_group_lock_counters(group, &refs[2], "b", 1) != NULL;
    sy_group_unlock(group);
    ck_assert(shares && !is_counted);

    sy_group_lock_guard(group, &refs[1], "b", "", 1);
    sy_group_unlock(group);
    ck_assert_ptr_nonnull(sy_group_lock_counters(group, &refs[2], "b", 1));
    sy_group_unlock(group);
    ck_assert_uint_eq(refs[1].index, 1);
    steady_group_free(group);
}

/* Records the call again and again, until memory was not short. */
static void record_short_of_memory(const steady_event *event, void *tracer)
{
    static const struct sy_trace trace = {.id = {1}, .call_span = 1, .flags = SY_TRACE_SAMPLED};
    bool had_enough = steady_event_kind(event) != STEADY_EVENT_CALL_ENDED;
    for (long failures = 0; !had_enough; failures++) {
        allocation_countdown = failures + 1;
        sy_tracer_record(tracer, event, &trace, "caf\xC3\xA9", SY_SECOND);
        had_enough = allocation_countdown > 0;
        allocation_countdown = 0;
        ck_assert_int_eq((long)steady_tracer_dropped(tracer), 2 * (failures + !had_enough));
    }
}

TEST(spans_are_whole_or_counted_as_dropped_and_outlive_a_failed_flush)
{
    struct rig rig = rig_new();
    steady_tracer *tracer = steady_tracer_new("shop");
    steady_options_set_event_callback(rig.options, record_short_of_memory, tracer);
    rig_get(&rig);
    ck_assert_uint_gt(steady_tracer_dropped(tracer), 0);

    allocation_countdown = 1;
    ck_assert_ptr_null(steady_tracer_flush(tracer));
    char *text = steady_tracer_flush(tracer);
    json_t *export = json_loads(text, 0, NULL);
    ck_assert_ptr_nonnull(export);
    json_decref(export);
    free(text);
    steady_tracer_free(tracer);
    rig_free(&rig);
}
