#include "policy/rules.h"
#include "support/test.h"

#include <steady/error.h>
#include <string.h>

static const struct {
    const char *list, *part;
} bad_lists[] = {
    {"503 sometimes", "\"503 sometimes\" does not end in transient"},
    {"404 transient; 503", "\"503\" does not end"},
    {"refused", "does not start with a status"},
    {"50 refused", "does not start"},
    {"5030 refused", "does not start"},
    {"50x refused", "does not start"},
    {"1xx refused", "does not start"},
    {"600 refused", "does not start"},
    {"5", "does not start"},
    {"503refused", "does not start"},
    {"502 503 refused", "MEMBER=VALUE"},
    {"200 =no declined", "MEMBER=VALUE"},
    {"404 transient, 503 refused", "MEMBER=VALUE"},
    {"200 a=b declined, 503 refused", "semicolon"},
    {"503 refused 200 a=b declined", "semicolon"},
    {"200 a==b declined", "double quotes"},
};

TEST_EACH(a_bad_rule_is_refused_by_name, bad_lists)
{
    steady_error *error = NULL;
    ck_assert(!sy_rules_check(bad_lists[row].list, &error));
    assert_contains(steady_error_message(error), bad_lists[row].part);
    steady_error_free(error);
}

static const struct {
    const char *list;
    const char *body;
    int status;
    steady_class verdict;
} matches[] = {
    {"404 transient; 4xx unknown", "", 404, STEADY_CLASS_TRANSIENT},
    {"404 transient; 4xx unknown", "", 499, STEADY_CLASS_UNKNOWN},
    {"404 transient; 4xx unknown", "", 500, STEADY_CLASS_DEFAULT},
    {"4xx unknown; 404 transient", "", 404, STEADY_CLASS_UNKNOWN},
    {" ;\t5XX  Refused ;; ", "", 500, STEADY_CLASS_REFUSED},
    {"422 a.0.b=x in-flight", "{\"a\":[{\"b\":\"x\"}]}", 422, STEADY_CLASS_IN_FLIGHT},
    {"422 a.0.b=x in-flight", "{\"a\":[{\"b\":\"xy\"}]}", 422, STEADY_CLASS_DEFAULT},
    {"422 a.0.b=x in-flight", "{\"a\":[{\"b\":\"X\"}]}", 422, STEADY_CLASS_DEFAULT},
    {"200 code=704 declined", "{\"code\":704}", 200, STEADY_CLASS_DECLINED},
    {"200 code=704 declined", "{\"code\":\"\\u003704\"}", 200, STEADY_CLASS_DECLINED},
    {"200 code=704 declined", "{\"inner\":{\"code\":704}}", 200, STEADY_CLASS_DEFAULT},
    {"200 code=704 declined", "{\"code\":704", 200, STEADY_CLASS_DEFAULT},
    {"200 code=704 declined", "<p>code=704</p>", 200, STEADY_CLASS_DEFAULT},
    {"200 ok = false permanent", "{\"n\":1e999,\"ok\":false}", 200, STEADY_CLASS_PERMANENT},
    {"200 why=\"try later\" refused", "{\"why\":\"try later\"}", 200, STEADY_CLASS_REFUSED},
    {"200 id= unknown", "{\"id\":\"\"}", 200, STEADY_CLASS_UNKNOWN},
    {"200 id= unknown", "{}", 200, STEADY_CLASS_DEFAULT},
    {"200 a=1 declined; 200 a=2 refused", "{\"a\":2}", 200, STEADY_CLASS_REFUSED},
};

TEST_EACH(the_first_rule_that_matches_counts, matches)
{
    ck_assert(sy_rules_check(matches[row].list, NULL));
    struct sy_buffer body = {0};
    sy_buffer_append_text(&body, matches[row].body);
    const struct sy_rules rules = {.callers = matches[row].list};
    ck_assert_int_eq(sy_rules_match(&rules, matches[row].status, &body), matches[row].verdict);
    sy_buffer_free(&body);
}

TEST(a_body_is_needed_only_where_a_rule_would_read_it)
{
    const struct sy_rules rules = {.callers = "201 permanent", .profiles = "2xx a=b declined"};
    ck_assert(sy_rules_need_body(&rules, 200));
    ck_assert(!sy_rules_need_body(&rules, 201));
    ck_assert(!sy_rules_need_body(&rules, 400));
}
