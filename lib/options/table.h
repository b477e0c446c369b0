/* The table that defines every option, and how options hold their values. */
#ifndef SY_OPTIONS_TABLE_H
#define SY_OPTIONS_TABLE_H

#include "options/settings.h"

enum sy_option_type {
    SY_OPTION_BOOL,
    SY_OPTION_CHOICE, /* an enum, in the order of the row's "a|b|c" */
    SY_OPTION_SWITCH, /* an enum sy_switch */
    SY_OPTION_COUNT,
    SY_OPTION_SIZE,
    SY_OPTION_DURATION,
    SY_OPTION_RATIO,
    SY_OPTION_RATE,
    SY_OPTION_TEXT,
    SY_OPTION_CALLBACK, /* a function, followed by its user pointer */
    SY_OPTION_GROUP,
    SY_OPTION_TRACER,
    SY_OPTION_MOCK
};

enum sy_option_trait {
    SY_TAKES_NONE = 1 << 0,
    SY_TAKES_AUTO = 1 << 1,
    SY_TAKES_EMPTY = 1 << 2,
    SY_EMPTY_UNSETS = 1 << 3,
    SY_IS_SECRET = 1 << 4,
    SY_IS_INPUT_FILE = 1 << 5,
    SY_IS_CLIENT_ONLY = 1 << 6
};

/* What a text option must look like, besides being free of control characters. */
struct sy_text_rule {
    bool (*accepts)(const char *text);
    const char *expected;
    bool (*check)(const char *text, steady_error **error); /* instead, with its own words */
};

/* Ratios and rates are read, bounded and written as whole billionths. */
#define SY_ONE INT64_C(1000000000)

struct sy_option {
    const char *name;
    const char *value; /* what it takes, for help */
    const char *initial;
    size_t offset; /* of its field in struct sy_settings */
    size_t size;
    enum sy_option_type type;
    unsigned traits;
    int64_t min;
    int64_t max;
    const struct sy_text_rule *rule;
    const char *topic;
    const char *help;
};

/* The table starts with what only a C function can set. The named options follow. */
enum sy_option_row {
    SY_ROW_CLASSIFIER,
    SY_ROW_CURL_HOOK,
    SY_ROW_EVENT_CALLBACK,
    SY_ROW_SIGNER,
    SY_ROW_TOKEN_SOURCE,
    SY_ROW_GROUP,
    SY_ROW_TRACER,
    SY_ROW_MOCK,
    SY_ROW_FIRST_NAMED
};

struct steady_options {
    struct sy_settings values;      /* set text is owned, and the rest are the defaults */
    struct sy_settings *by_profile; /* in a client's: the settings for a host of each profile */
    steady_headers headers;
    steady_error *error;
    bool is_set[]; /* for each row */
};

/* To steady_client_new, NULL means the defaults. Options that could not be made are this instead,
 * so that no client goes without the pin, proxy or mock that it was given. */
extern const steady_options sy_options_no_memory;

size_t sy_option_row_count(void);
const struct sy_option *sy_option_at(size_t row); /* NULL past the end */
size_t sy_option_row(const struct sy_option *option);

/* The named option, or NULL. */
const struct sy_option *sy_option_find(const char *name);

/* The first option after this one, or after NULL, that is set. NULL if there is none. */
const struct sy_option *sy_options_next(const steady_options *options,
                                        const struct sy_option *after);

#define SY_EACH_SET(option, options) \
    for (const struct sy_option *(option) = NULL; ((option) = sy_options_next(options, option));)

static inline void *sy_option_field(const struct sy_option *option, struct sy_settings *settings)
{
    return (char *)settings + option->offset;
}

static inline const void *sy_option_value(const struct sy_option *option,
                                          const struct sy_settings *settings)
{
    return (const char *)settings + option->offset;
}

static inline bool sy_option_is_of_connection(const struct sy_option *option)
{
    return option->offset - offsetof(struct sy_settings, connection) < sizeof(struct sy_connection);
}

/* Sets one option to its value in from, copying text and retaining objects. False, with the error
 * remembered, without memory. */
bool sy_options_assign(steady_options *options, const struct sy_option *option,
                       const struct sy_settings *from);

void sy_settings_reset(struct sy_settings *settings);

#endif
