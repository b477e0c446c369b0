#include "policy/rules.h"

#include "base/error.h"
#include "base/text.h"
#include "content/json_scan.h"

#include <string.h>

enum {
    PATH_SIZE = 256,
    QUOTED_BYTES = 200
};

struct span {
    const char *start;
    size_t length;
};

struct rule {
    int first_status;
    int last_status;
    struct span path; /* empty if the status alone decides */
    struct span value;
    steady_class verdict;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static struct span trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return (struct span){start, (size_t)(end - start)};
}

/* Takes the text of the next rule off a list, which may be NULL. */
static bool take_text(const char **list, struct span *text)
{
    if (!*list)
        return false;
    const char *start = *list + strspn(*list, "; \t");
    *list = start + strcspn(start, ";");
    *text = trimmed(start, *list);
    return text->length > 0;
}

static bool read_status(struct span text, struct rule *rule)
{
    const char *at = text.start;
    if (text.length < 3 || (text.length > 3 && !is_blank(at[3])) || *at < '2' || *at > '5')
        return false;
    const bool is_class = sy_has_prefix(at + 1, "xx");
    rule->first_status = 100 * (at[0] - '0') + (is_class ? 0 : 10 * (at[1] - '0') + at[2] - '0');
    rule->last_status = rule->first_status + (is_class ? 99 : 0);
    return is_class || strspn(at, "0123456789") == 3;
}

static steady_class verdict_of(struct span word)
{
    static const char *const names[] = {
        [STEADY_CLASS_TRANSIENT] = "transient", [STEADY_CLASS_PERMANENT] = "permanent",
        [STEADY_CLASS_REFUSED] = "refused",     [STEADY_CLASS_IN_FLIGHT] = "in-flight",
        [STEADY_CLASS_DECLINED] = "declined",   [STEADY_CLASS_UNKNOWN] = "unknown",
    };
    for (size_t i = STEADY_CLASS_TRANSIENT; i < SY_COUNT(names); i++)
        if (strlen(names[i]) == word.length && sy_has_prefix(word.start, names[i]))
            return (steady_class)i;
    return STEADY_CLASS_DEFAULT;
}

/* Returns what is wrong with the text, or NULL. */
static const char *parse(struct span text, struct rule *rule)
{
    *rule = (struct rule){0};
    if (!read_status(text, rule))
        return "does not start with a status from 200 to 599, or a class such as 5xx";
    const char *end = text.start + text.length;
    const char *word = end;
    while (word > text.start + 3 && !is_blank(word[-1]))
        word--;
    rule->verdict = verdict_of(trimmed(word, end));
    if (rule->verdict == STEADY_CLASS_DEFAULT)
        return "does not end in transient, permanent, refused, in-flight, declined or unknown";
    const struct span test = trimmed(text.start + 3, word);
    if (test.length == 0)
        return NULL;
    const char *equals = memchr(test.start, '=', test.length);
    if (equals)
        rule->path = trimmed(test.start, equals);
    if (rule->path.length == 0 || rule->path.length >= PATH_SIZE)
        return "needs nothing, or MEMBER=VALUE with a path of up to 255 bytes, before its verdict";
    struct span value = trimmed(equals + 1, word);
    const bool is_quoted =
        value.length >= 2 && value.start[0] == '"' && value.start[value.length - 1] == '"';
    /* Two rules without their semicolon would pass for one that never matches. */
    if (!is_quoted && (strcspn(value.start, " \t") < value.length || *value.start == '='))
        return "needs a semicolon between rules, or double quotes around its value";
    if (strcspn(rule->path.start, " \t") < rule->path.length)
        return "needs a semicolon between rules, or a path without spaces";
    rule->value = is_quoted ? (struct span){value.start + 1, value.length - 2} : value;
    return NULL;
}

bool sy_rules_check(const char *list, steady_error **error)
{
    struct rule rule;
    for (struct span text; take_text(&list, &text);) {
        const char *flaw = parse(text, &rule);
        if (flaw)
            return sy_fail(error, STEADY_FAULT_INVALID, "option rules: the rule \"%.*s\" %s",
                           (int)sy_min((int64_t)text.length, QUOTED_BYTES), text.start, flaw);
    }
    return true;
}

/* Takes rules off the lists, in order, up to the next one for this status. */
static bool take_rule(const char *lists[2], int status, struct rule *rule)
{
    for (struct span text; take_text(&lists[0], &text) || take_text(&lists[1], &text);)
        if (read_status(text, rule) && status >= rule->first_status &&
            status <= rule->last_status && !parse(text, rule))
            return true;
    return false;
}

steady_class sy_rules_match(const struct sy_rules *rules, int status, const struct sy_buffer *body)
{
    const char *lists[] = {rules->callers, rules->profiles};
    steady_json root = {0};
    bool is_read = false;
    for (struct rule rule; take_rule(lists, status, &rule);) {
        if (rule.path.length == 0)
            return rule.verdict;
        /* The part that was lost may have said that the work is under way. */
        if (!body && sy_verdict_leaves_doubt(rule.verdict))
            return STEADY_CLASS_IN_FLIGHT;
        if (body && !is_read)
            root = steady_json_read(sy_buffer_text(body), body->length, NULL);
        is_read = true;
        char path[PATH_SIZE];
        sy_copy_text(path, sizeof path, rule.path.start, rule.path.length);
        if (sy_json_equals(steady_json_member(root, path), rule.value.start, rule.value.length))
            return rule.verdict;
    }
    return STEADY_CLASS_DEFAULT;
}

bool sy_rules_need_body(const struct sy_rules *rules, int status)
{
    const char *lists[] = {rules->callers, rules->profiles};
    struct rule rule;
    return take_rule(lists, status, &rule) && rule.path.length > 0;
}
