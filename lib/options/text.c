#include "options/text.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

enum {
    MAX_UNITS = 8,
    MAX_TEXT_BYTES = 256 * 1024,
    NUMBER_SIZE = 64
};

/* A number before this suffix is multiplied by scale and divided by per. */
struct unit {
    const char *suffix;
    int64_t scale;
    int64_t per;
};

/* A number is written in the first unit that it fills exactly, or else in the finest one. */
static const struct notation {
    const char *example;
    size_t finest;
    struct unit units[MAX_UNITS];
} notations[] = {
    [SY_OPTION_COUNT] = {"a whole number", 0, {{"", 1, 1}}},
    [SY_OPTION_SIZE] = {"a size like 512k or 64M",
                        3,
                        {{"G", 1 << 30, 1}, {"M", 1 << 20, 1}, {"k", 1 << 10, 1}, {"", 1, 1}}},
    [SY_OPTION_DURATION] = {"a duration like 250ms, 1.5s or 2m",
                            4,
                            {{"d", 86400 * SY_SECOND, 1},
                             {"h", 3600 * SY_SECOND, 1},
                             {"m", 60 * SY_SECOND, 1},
                             {"s", SY_SECOND, 1},
                             {"ms", SY_MILLISECOND, 1},
                             {"us", 1, 1},
                             {"", SY_SECOND, 1}}},
    [SY_OPTION_RATIO] = {"a number like 0.1", 0, {{"", SY_ONE, 1}}},
    [SY_OPTION_RATE] = {"a rate like 200/s, 90/m or 5000/h",
                        0,
                        {{"/s", SY_ONE, 1},
                         {"/m", SY_ONE, 60},
                         {"/min", SY_ONE, 60},
                         {"/h", SY_ONE, 3600},
                         {"", SY_ONE, 1}}},
};

/* Odd positions are true. */
static const char truth_words[] = "false|true|off|on|no|yes|0|1";

/* The word at a position in "a|b|c", or NULL past the end. */
static const char *choice_at(const char *choices, int position, size_t *length)
{
    for (; position > 0; position--) {
        choices = strchr(choices, '|');
        if (!choices)
            return NULL;
        choices++;
    }
    *length = strcspn(choices, "|");
    return choices;
}

static int find_choice(const char *choices, const char *text)
{
    size_t length = 0;
    const char *word = NULL;
    for (int position = 0; (word = choice_at(choices, position, &length)); position++)
        if (strlen(text) == length && sy_has_prefix(word, text))
            return position;
    return -1;
}

static bool is_fractional(const struct sy_option *option)
{
    return option->type == SY_OPTION_RATIO || option->type == SY_OPTION_RATE;
}

static int64_t amount_of_none(const struct sy_option *option)
{
    return option->type == SY_OPTION_RATE ? 0 : SY_NEVER;
}

static void put_amount(const struct sy_option *option, int64_t amount, struct sy_settings *settings)
{
    if (is_fractional(option))
        *(double *)sy_option_field(option, settings) = (double)amount / (double)SY_ONE;
    else
        *(int64_t *)sy_option_field(option, settings) = amount;
}

static int64_t get_amount(const struct sy_option *option, const struct sy_settings *settings)
{
    const void *value = sy_option_value(option, settings);
    return is_fractional(option) ? llround(*(const double *)value * (double)SY_ONE)
                                 : *(const int64_t *)value;
}

static bool read_amount(enum sy_option_type type, const char *text, int64_t *amount)
{
    char padded[NUMBER_SIZE] = "0";
    if (*text == '.' && sy_copy_text(padded + 1, NUMBER_SIZE - 1, text, strlen(text)) < 32)
        text = padded;
    const char *suffix =
        text + strspn(text, type == SY_OPTION_COUNT ? "0123456789" : "0123456789.");
    for (const struct unit *unit = notations[type].units; unit->suffix; unit++) {
        /* Sizes take any letter case, as in curl; "1M" is no way to write a minute. */
        if (type == SY_OPTION_SIZE ? !sy_same_name(suffix, unit->suffix)
                                   : strcmp(suffix, unit->suffix) != 0)
            continue;
        if (!sy_read_decimal(&text, unit->scale, amount) || text != suffix)
            return false;
        *amount = *amount == INT64_MAX ? INT64_MAX : *amount / unit->per;
        return true;
    }
    return false;
}

static const char *write_amount(enum sy_option_type type, int64_t amount, char text[NUMBER_SIZE])
{
    const struct unit *unit = notations[type].units;
    const struct unit *finest = unit + notations[type].finest;
    while (unit < finest && (amount == 0 || amount % unit->scale != 0))
        unit++;
    size_t length = sy_write_integer(text, amount / unit->scale);
    if (amount % unit->scale != 0)
        text[length++] = '.';
    for (int64_t rest = amount % unit->scale; rest != 0; rest = rest * 10 % unit->scale)
        text[length++] = (char)('0' + rest * 10 / unit->scale);
    sy_copy_text(text + length, NUMBER_SIZE - length, unit->suffix, strlen(unit->suffix));
    return text;
}

static bool refuse(const struct sy_option *option, const char *text, const char *lead,
                   const char *expected, steady_error **error)
{
    return sy_fail(error, STEADY_FAULT_INVALID, "option %s takes %s%s%s%s, not \"%.60s\"",
                   option->name, lead, expected, option->traits & SY_TAKES_AUTO ? ", or auto" : "",
                   option->traits & SY_TAKES_NONE ? ", or none" : "",
                   option->traits & SY_IS_SECRET ? "(hidden)" : text);
}

bool sy_option_store(const struct sy_option *option, int64_t amount, struct sy_settings *settings,
                     steady_error **error)
{
    if (amount < option->min || amount > option->max) {
        char low[NUMBER_SIZE];
        char high[NUMBER_SIZE];
        return sy_fail(error, STEADY_FAULT_INVALID, "option %s must be from %s to %s", option->name,
                       write_amount(option->type, option->min, low),
                       write_amount(option->type, option->max, high));
    }
    put_amount(option, amount, settings);
    return true;
}

static bool parse_number(const struct sy_option *option, const char *text,
                         struct sy_settings *settings, steady_error **error)
{
    int64_t amount = 0;
    if ((option->traits & SY_TAKES_NONE) && sy_same_name(text, "none"))
        put_amount(option, amount_of_none(option), settings);
    else if ((option->traits & SY_TAKES_AUTO) && sy_same_name(text, "auto"))
        put_amount(option, SY_AUTO, settings);
    else if (read_amount(option->type, text, &amount))
        return sy_option_store(option, amount, settings, error);
    else
        return refuse(option, text, "", notations[option->type].example, error);
    return true;
}

static bool parse_text(const struct sy_option *option, const char *text,
                       struct sy_settings *settings, steady_error **error)
{
    const char *flaw = NULL;
    if (!*text && !(option->traits & (SY_TAKES_EMPTY | SY_EMPTY_UNSETS)))
        flaw = "is empty";
    else if (strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
        flaw = "is longer than 256 KiB";
    else if (!sy_is_header_value(text))
        flaw = "holds a line break or control character";
    if (flaw)
        return sy_fail(error, STEADY_FAULT_INVALID, "option %s %s", option->name, flaw);
    if (option->rule && option->rule->check && !option->rule->check(text, error))
        return false;
    if (option->rule && option->rule->accepts && !option->rule->accepts(text))
        return refuse(option, text, "", option->rule->expected, error);
    const bool unsets = !*text && (option->traits & SY_EMPTY_UNSETS);
    *(const char **)sy_option_field(option, settings) = unsets ? NULL : text;
    return true;
}

bool sy_option_parse(const struct sy_option *option, const char *text, struct sy_settings *settings,
                     steady_error **error)
{
    int position = 0;
    switch (option->type) {
    case SY_OPTION_TEXT:
        return parse_text(option, text, settings, error);
    case SY_OPTION_BOOL:
        position = find_choice(truth_words, text);
        if (position < 0)
            return refuse(option, text, "", "true or false", error);
        *(bool *)sy_option_field(option, settings) = position % 2 == 1;
        return true;
    case SY_OPTION_SWITCH:
        position = find_choice(truth_words, text);
        if (position >= 0)
            text = position % 2 == 1 ? "true" : "false";
        /* fall through */
    case SY_OPTION_CHOICE:
        position = find_choice(option->value, text);
        if (position < 0)
            return refuse(option, text, "one of ", option->value, error);
        memcpy(sy_option_field(option, settings), &position, sizeof position);
        return true;
    default:
        return parse_number(option, text, settings, error);
    }
}

static const char *write_number(const struct sy_option *option, int64_t amount,
                                char text[NUMBER_SIZE])
{
    if ((option->traits & SY_TAKES_NONE) && amount == amount_of_none(option))
        return "none";
    return amount == SY_AUTO ? "auto" : write_amount(option->type, amount, text);
}

size_t sy_option_format(const struct sy_option *option, const struct sy_settings *settings,
                        char *text, size_t size)
{
    const void *value = sy_option_value(option, settings);
    char number[NUMBER_SIZE];
    const char *words = NULL;
    size_t length = 0;
    if (option->type == SY_OPTION_CHOICE || option->type == SY_OPTION_SWITCH) {
        words = choice_at(option->value, *(const int *)value, &length);
    } else {
        if (option->type == SY_OPTION_BOOL)
            words = *(const bool *)value ? "true" : "false";
        else if (option->type == SY_OPTION_TEXT)
            words = *(const char *const *)value;
        else
            words = write_number(option, get_amount(option, settings), number);
        length = words ? strlen(words) : 0;
    }
    return sy_copy_text(text, size, words ? words : "", length);
}
