#include "guard/origin.h"

static int spend_all(struct origin *origin)
{
    int retries = 0;
    while (ask(origin, SY_UNPAID_RETRY, NULL).verdict == SY_ADMITTED)
        retries++;
    return retries;
}

TEST(a_quiet_client_can_spend_the_reserve)
{
    struct origin origin = new_origin();
    ck_assert_int_eq(spend_all(&origin), 10);
    ck_assert_int_eq(ask(&origin, SY_UNPAID_RETRY, NULL).verdict, SY_NO_BUDGET);
    ck_assert_int_eq(ask(&origin, SY_HEDGE, NULL).verdict, SY_NO_BUDGET);
}

TEST(ten_first_attempts_earn_exactly_one_retry)
{
    struct origin origin = new_origin();
    spend_all(&origin);
    attempts(&origin, 9, ACCEPTED, 1);
    ck_assert_int_eq(spend_all(&origin), 0);
    attempts(&origin, 1, ACCEPTED, 1);
    ck_assert_int_eq(spend_all(&origin), 1);
}

TEST(time_alone_earns_nothing)
{
    struct origin origin = new_origin();
    spend_all(&origin);
    pass_ms(&origin, 86400000);
    ck_assert_int_eq(spend_all(&origin), 0);
}

TEST(surplus_lasts_ten_seconds_and_the_reserve_for_ever)
{
    struct origin origin = new_origin();
    attempts(&origin, 1000, ACCEPTED, 0);
    pass_ms(&origin, 9999);
    ck_assert_double_eq(view(&origin).tokens, 110);
    pass_ms(&origin, 1);
    ck_assert_double_eq(view(&origin).tokens, 10);
    pass_ms(&origin, 86400000);
    ck_assert_int_eq(spend_all(&origin), 10);
}

TEST(earnings_refill_the_reserve_first)
{
    struct origin origin = new_origin();
    spend_all(&origin);
    attempts(&origin, 70, ACCEPTED, 0);
    pass_ms(&origin, 60000);
    ck_assert_int_eq(spend_all(&origin), 7);
}

TEST(the_oldest_surplus_is_spent_first)
{
    struct origin origin = new_origin();
    attempts(&origin, 10, ACCEPTED, 0);
    pass_ms(&origin, 5000);
    attempts(&origin, 10, ACCEPTED, 0);
    ck_assert(sy_guard_pay(&origin.guard, &origin.rules, origin.now_us));
    pass_ms(&origin, 6000);
    ck_assert_double_eq(view(&origin).tokens, 11);
}

TEST(a_retry_that_never_starts_is_refunded)
{
    struct origin origin = new_origin();
    ck_assert(sy_guard_pay(&origin.guard, &origin.rules, origin.now_us));
    sy_guard_refund(&origin.guard, &origin.rules, origin.now_us);
    ck_assert_int_eq(spend_all(&origin), 10);
}

TEST(a_paid_attempt_neither_pays_nor_earns)
{
    struct origin origin = new_origin();
    spend_all(&origin);
    ck_assert_int_eq(ask(&origin, SY_PAID_ATTEMPT, NULL).verdict, SY_ADMITTED);
    ck_assert_double_eq(view(&origin).tokens, 0);
}

TEST(a_retry_that_must_wait_for_its_turn_pays_nothing_yet)
{
    struct origin origin = new_origin();
    origin.rules.rate_per_s = 1;
    ask(&origin, SY_PAID_ATTEMPT, NULL);
    ck_assert_int_eq(ask(&origin, SY_UNPAID_RETRY, NULL).verdict, SY_PACED);
    ck_assert_int_eq(ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict, SY_PACED);
    ck_assert_double_eq(view(&origin).tokens, 10);
}

TEST(a_member_with_a_smaller_reserve_sees_what_others_drew)
{
    struct origin origin = new_origin();
    spend_all(&origin);
    origin.rules.budget_reserve = 3;
    ck_assert_int_eq(spend_all(&origin), 0);
    origin.rules.budget_reserve = 12;
    ck_assert_int_eq(spend_all(&origin), 2);
}

TEST(huge_rules_saturate)
{
    struct origin origin = new_origin();
    origin.rules.budget_ratio = 1e300;
    origin.rules.budget_reserve = INT64_MAX;
    attempts(&origin, 100, ACCEPTED, 1);
    ck_assert_double_gt(view(&origin).tokens, 1e12);
}

static const struct {
    int percent;
    int reserve;
} budgets[] = {{10, 10}, {0, 10}, {10, 0}, {7, 3}, {29, 1}, {150, 2}};

TEST_EACH(retries_stay_within_the_bound_at_every_moment, budgets)
{
    struct origin origin = new_origin();
    origin.rules.budget_ratio = budgets[row].percent / 100.0;
    origin.rules.budget_reserve = budgets[row].reserve;
    int64_t firsts = 0;
    int64_t retries = 0;
    int64_t waiting = 0;
    for (int i = 0; i < 50000; i++) {
        const uint64_t action = test_random_below(100);
        if (action < 40) {
            firsts += ask(&origin, SY_FIRST_ATTEMPT, NULL).verdict == SY_ADMITTED;
        } else if (action < 60) {
            retries +=
                ask(&origin, action % 2 ? SY_HEDGE : SY_UNPAID_RETRY, NULL).verdict == SY_ADMITTED;
        } else if (action < 70) {
            waiting += sy_guard_pay(&origin.guard, &origin.rules, origin.now_us);
        } else if (action < 80 && waiting > 0) {
            waiting--;
            if (action % 2)
                sy_guard_refund(&origin.guard, &origin.rules, origin.now_us);
            else
                retries += ask(&origin, SY_PAID_ATTEMPT, NULL).verdict == SY_ADMITTED;
        } else {
            /* Members read the clock before they get the lock, so it may seem to step back. */
            pass_ms(&origin, (int64_t)test_random_below(action == 99 ? 12000 : 30) - 5);
        }
        require(100 * (retries + waiting - budgets[row].reserve) <= budgets[row].percent * firsts);
    }
    ck_assert_int_ge(retries, budgets[row].reserve);
}

TEST(a_full_outage_gets_all_that_the_bound_allows)
{
    struct origin origin = new_origin();
    origin.rules.breaker = false;
    int retries = spend_all(&origin);
    for (int i = 0; i < 5000; i++) {
        attempts(&origin, 1, FAILED, (int64_t)test_random_below(3000));
        retries += spend_all(&origin);
    }
    ck_assert_int_eq(retries, 510);
}

TEST(a_patient_caller_keeps_up_to_128_of_the_surplus)
{
    struct origin origin = new_origin();
    origin.rules.is_patient = true;
    attempts(&origin, 2000, ACCEPTED, 1);
    pass_ms(&origin, 60000);
    int paid = 0;
    while (sy_guard_pay(&origin.guard, &origin.rules, origin.now_us))
        paid++;
    ck_assert_int_eq(paid, 10 + 128);
}
