/* Each test runs on a group in memory, then on one in a file. */
#include "group/access.h"
#include "group/support.h"

#include <stdio.h>
#include <string.h>

#define LATER (NOW + 3600 * SY_SECOND)

static const char *numbered(int number)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "https://%d.example:443", number);
    return name;
}

static void touch(steady_group *group, int first, int count, int64_t now_us)
{
    for (int i = first; i < first + count; i++) {
        lock_origin(group, numbered(i), now_us)->in_flight.total = 1;
        sy_group_unlock(group);
    }
}

static size_t count_rows(steady_group *group, enum sy_table_id table, const char *name)
{
    size_t count = 0;
    union sy_any_row copy;
    for (size_t i = 0; sy_group_copy_row(group, table, i, &copy); i++)
        count += !name || strcmp(copy.head.name, name) == 0;
    return count;
}

TEST_ROWS(origins_and_scopes_have_budgets_of_their_own, 2)
{
    steady_group *group = either_group(row);
    for (int round = 0; round < 2; round++) {
        const int expected = round == 0 ? 10 : 0;
        ck_assert_int_eq(drain(group, "ab", "", NOW), expected);
        ck_assert_int_eq(drain(group, "a", "b", NOW), expected);
        ck_assert_int_eq(drain(group, "a", "c", NOW), expected);
        ck_assert_int_eq(drain(group, "", "", NOW), expected);
    }
    steady_group_free(group);
}

TEST_ROWS(names_that_differ_only_past_what_is_stored_stay_apart, 2)
{
    steady_group *group = either_group(row);
    char name[1000] = {0};
    memset(name, 'x', sizeof name - 1);
    ck_assert_int_eq(drain(group, name, name, NOW), 10);
    ck_assert_int_eq(drain(group, name, name, NOW), 0);
    ck_assert_int_eq(drain(group, name, name + 1, NOW), 10);
    ck_assert_int_eq(drain(group, name + 1, name, NOW), 10);
    steady_group_free(group);
}

TEST_ROWS(newcomers_past_the_limit_share_one_guard, 2)
{
    steady_group *group = either_group(row);
    touch(group, 0, SY_MOST_GUARDS, NOW);
    ck_assert_int_eq(drain(group, "first", "", NOW), 10);
    ck_assert_int_eq(drain(group, "second", "", NOW), 0);
    ck_assert_int_eq(drain(group, numbered(0), "", NOW), 10);
    ck_assert_int_eq(drain(group, numbered(SY_MOST_GUARDS - 1), "", NOW), 10);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, NULL), SY_MOST_GUARDS + 1);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, "(other)"), 1);
    steady_group_free(group);
}

static enum sy_verdict ask_after_a_refusal_of(steady_group *group, const char *refuser,
                                              const char *asker)
{
    const struct sy_guard_rules rules = {.throttle = true};
    const struct sy_observation refusal = {
        SY_HEALTH_ANSWERED, true, 20 * SY_SECOND, {-1, 0, false}, -1};
    struct sy_guard_ref ref = {.group = group, .origin = refuser, .scope = ""};
    struct sy_ticket ticket;
    ck_assert_int_eq(sy_group_admit(&ref, &rules, &(struct sy_demand){0}, NOW, &ticket).verdict,
                     SY_ADMITTED);
    sy_group_record(&ref, &rules, &ticket, &refusal, NOW, 0);
    ref = (struct sy_guard_ref){.group = group, .origin = asker, .scope = ""};
    return sy_group_admit(&ref, &rules, &(struct sy_demand){0}, NOW, &ticket).verdict;
}

TEST_ROWS(one_sharers_refusal_holds_no_other, 2)
{
    steady_group *group = either_group(row);
    touch(group, 0, SY_MOST_GUARDS, NOW);
    ck_assert_int_eq(ask_after_a_refusal_of(group, "first", "second"), SY_ADMITTED);
    steady_group_free(group);
}

TEST_ROWS(a_newcomer_takes_the_row_of_an_origin_that_has_had_no_trouble, 2)
{
    steady_group *group = either_group(row);
    ck_assert_int_eq(ask_after_a_refusal_of(group, "first", "first"), SY_HELD);
    for (int i = 0; i < 3 * SY_MOST_GUARDS; i++) {
        lock_origin(group, numbered(i), NOW);
        sy_group_unlock(group);
    }
    ck_assert_int_eq(ask_after_a_refusal_of(group, "last", "last"), SY_HELD);
    ck_assert_int_eq(ask_after_a_refusal_of(group, "next", "first"), SY_HELD);
    steady_group_free(group);
}

TEST_ROWS(a_sharer_gets_its_own_guard_once_one_is_idle, 2)
{
    steady_group *group = either_group(row);
    struct sy_row_ref ref = {0};
    touch(group, 0, SY_MOST_GUARDS, NOW);
    sy_group_lock_guard(group, &ref, ORIGIN, "", NOW);
    sy_group_unlock(group);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, ORIGIN), 0);
    sy_group_lock_guard(group, &ref, ORIGIN, "", LATER);
    sy_group_unlock(group);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, ORIGIN), 1);
    ck_assert_int_eq(drain(group, ORIGIN, "", LATER), 10);
    steady_group_free(group);
}

TEST_ROWS(being_forgotten_gives_an_origin_no_new_reserve, 2)
{
    steady_group *group = either_group(row);
    ck_assert_int_eq(drain(group, ORIGIN, "", NOW), 10);
    touch(group, 1, SY_MOST_GUARDS - 1, NOW);
    touch(group, SY_MOST_GUARDS, SY_MOST_GUARDS, LATER);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, ORIGIN), 0);
    ck_assert_int_eq(drain(group, ORIGIN, "", 2 * LATER), 0);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, ORIGIN), 1);
    ck_assert_int_eq(drain(group, numbered(1), "", 2 * LATER), 10);
    steady_group_free(group);
}

TEST_ROWS(a_ref_does_not_lead_to_a_rows_next_owner, 2)
{
    steady_group *group = either_group(row);
    struct sy_row_ref ref = {0};
    sy_group_lock_guard(group, &ref, ORIGIN, "", NOW);
    sy_group_unlock(group);
    touch(group, 1, SY_MOST_GUARDS - 1, NOW);
    ck_assert_int_eq(drain(group, "successor", "", LATER), 10);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, ORIGIN), 0);
    ck_assert(
        sy_guard_pay(sy_group_lock_guard(group, &ref, ORIGIN, "", LATER), &default_rules, LATER));
    sy_group_unlock(group);
    steady_group_free(group);
}

TEST_ROWS(a_guard_in_use_is_never_reused, 2)
{
    steady_group *group = either_group(row);
    touch(group, 0, SY_MOST_GUARDS, NOW);
    touch(group, 7, 1, LATER);
    touch(group, SY_MOST_GUARDS, SY_MOST_GUARDS + 200, LATER);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, numbered(7)), 1);
    ck_assert_uint_eq(count_rows(group, SY_GUARDS, numbered(8)), 0);
    steady_group_free(group);
}

TEST_ROWS(services_past_the_limit_are_counted_together, 2)
{
    steady_group *group = either_group(row);
    for (int i = 0; i < SY_MOST_SERVICES + 50; i++) {
        sy_group_lock_counters(group, &(struct sy_row_ref){0}, numbered(i), NOW)->hedges++;
        sy_group_unlock(group);
    }
    union sy_any_row copy;
    ck_assert(!sy_group_copy_row(group, SY_SERVICES, SY_MOST_SERVICES + 1, &copy));
    ck_assert(sy_group_copy_row(group, SY_SERVICES, SY_MOST_SERVICES, &copy));
    ck_assert_str_eq(copy.head.name, "(other)");
    ck_assert_uint_eq(copy.service.counters.hedges, 50);
    steady_group_free(group);
}
