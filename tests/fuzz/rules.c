/* The input is a list of rules, and after a line break a reply's body. */
#include "policy/rules.h"

#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* A list means the same as a profile's, and a rule after it decides only what it left open. */
static void check_order(const char *list, int status, const struct sy_buffer *body)
{
    const steady_class verdict = sy_rules_match(&(struct sy_rules){.callers = list}, status, body);
    require(verdict == sy_rules_match(&(struct sy_rules){.profiles = list}, status, body));
    char *longer = fuzz_format("%s;%d refused", list, status);
    const struct sy_rules rules = {.callers = longer, .profiles = "2xx unknown; 4xx unknown"};
    require(sy_rules_check(longer, NULL));
    require(sy_rules_match(&rules, status, body) ==
            (verdict == STEADY_CLASS_DEFAULT ? STEADY_CLASS_REFUSED : verdict));
    if (!sy_rules_need_body(&rules, status))
        require(sy_rules_match(&rules, status, body) == sy_rules_match(&rules, status, NULL));
    free(longer);
}

void fuzz_rules(struct input input)
{
    static const int statuses[] = {200, 302, 402, 422, 503};
    const char *rest = input.text;
    char *list = fuzz_take_line(&rest);
    struct sy_buffer body = {0};
    sy_buffer_append(&body, rest, input.size - (size_t)(rest - input.text));
    steady_error *error = NULL;
    if (sy_rules_check(list, &error))
        for (size_t i = 0; i < SY_COUNT(statuses); i++)
            check_order(list, statuses[i], &body);
    else
        require(strstr(steady_error_message(error), "option rules: the rule"));
    steady_error_free(error);
    sy_buffer_free(&body);
    free(list);
}
