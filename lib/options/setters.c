/* The public setters and getters of options. */
#include "base/error.h"
#include "options/options.h"
#include "options/profile.h"
#include "options/text.h"

#include <math.h>
#include <steady/group.h>
#include <steady/mock.h>
#include <steady/trace.h>
#include <string.h>

#define TYPE(name) (1U << SY_OPTION_##name)

/* NULL, with the error remembered, unless the option exists and has one of these types. */
static const struct sy_option *find(steady_options *options, const char *name, unsigned types)
{
    if (!sy_options_exist(options))
        return NULL;
    const struct sy_option *option = sy_option_find(name);
    if (option && (types & (1U << option->type)))
        return option;
    if (option)
        sy_fail(&options->error, STEADY_FAULT_INVALID,
                "option %s takes %s, which this setter does not give", name,
                option->value ? option->value : "true or false");
    else /* "name=secret" is a likely mistake, so the name is cut there. */
        sy_fail(&options->error, STEADY_FAULT_INVALID, "there is no option \"%.*s\"",
                name ? (int)strcspn(name, "=: ") : 0, name ? name : "");
    return NULL;
}

bool steady_options_set(steady_options *options, const char *name, const char *value)
{
    const struct sy_option *option = find(options, name, ~0U);
    if (!option)
        return false;
    if (!value)
        return sy_fail(&options->error, STEADY_FAULT_INVALID, "option %s has a NULL value", name);
    struct sy_settings parsed = {0};
    return sy_option_parse(option, value, &parsed, &options->error) &&
           sy_options_assign(options, option, &parsed);
}

bool steady_options_set_bool(steady_options *options, const char *name, bool value)
{
    return find(options, name, TYPE(BOOL) | TYPE(SWITCH)) &&
           steady_options_set(options, name, value ? "true" : "false");
}

static bool set_amount(steady_options *options, const char *name, unsigned types, int64_t amount)
{
    const struct sy_option *option = find(options, name, types);
    struct sy_settings stored = {0};
    return option && sy_option_store(option, amount, &stored, &options->error) &&
           sy_options_assign(options, option, &stored);
}

bool steady_options_set_integer(steady_options *options, const char *name, int64_t value)
{
    return set_amount(options, name, TYPE(COUNT) | TYPE(SIZE), value);
}

bool steady_options_set_number(steady_options *options, const char *name, double value)
{
    const bool is_representable = value >= 0 && value <= (double)(INT64_MAX / SY_ONE);
    return set_amount(options, name, TYPE(RATIO) | TYPE(RATE),
                      is_representable ? llround(value * (double)SY_ONE) : -1);
}

bool steady_options_set_duration_ms(steady_options *options, const char *name, int64_t value_ms)
{
    return set_amount(options, name, TYPE(DURATION), value_ms < 0 ? -1 : sy_from_ms(value_ms));
}

bool steady_options_set_header(steady_options *options, const char *name, const char *value)
{
    return sy_options_exist(options) &&
           sy_headers_put(&options->headers, name, value, true, &options->error);
}

static void set_row(steady_options *options, enum sy_option_row row, const struct sy_settings *from)
{
    if (sy_options_exist(options))
        sy_options_assign(options, sy_option_at(row), from);
}

void steady_options_set_classifier(steady_options *options, steady_classifier_fn *classify,
                                   void *user)
{
    set_row(options, SY_ROW_CLASSIFIER,
            &(struct sy_settings){.classify = classify, .classify_user = user});
}

void steady_options_set_curl_hook(steady_options *options, steady_curl_fn *adjust, void *user)
{
    set_row(options, SY_ROW_CURL_HOOK,
            &(struct sy_settings){.connection = {.hook = adjust, .hook_user = user}});
}

void steady_options_set_event_callback(steady_options *options, steady_event_fn *watch, void *user)
{
    set_row(options, SY_ROW_EVENT_CALLBACK,
            &(struct sy_settings){.watch = watch, .watch_user = user});
}

void steady_options_set_signer(steady_options *options, steady_signer_fn *sign, void *user)
{
    set_row(options, SY_ROW_SIGNER, &(struct sy_settings){.sign = sign, .sign_user = user});
}

void steady_options_set_token_source(steady_options *options, steady_token_fn *fetch, void *user)
{
    set_row(options, SY_ROW_TOKEN_SOURCE,
            &(struct sy_settings){.fetch_token = fetch, .fetch_token_user = user});
}

void steady_options_set_group(steady_options *options, steady_group *group)
{
    set_row(options, SY_ROW_GROUP, &(struct sy_settings){.group = group});
}

void steady_options_set_tracer(steady_options *options, steady_tracer *tracer)
{
    set_row(options, SY_ROW_TRACER, &(struct sy_settings){.tracer = tracer});
}

void steady_options_set_mock(steady_options *options, steady_mock *mock)
{
    /* A mock that could not be made must not let a test reach the real network. */
    if (sy_options_exist(options) && !mock)
        sy_fail(&options->error, STEADY_FAULT_INVALID, "the mock is NULL");
    set_row(options, SY_ROW_MOCK, &(struct sy_settings){.mock = mock});
}

size_t steady_options_get_for_url(const steady_options *client, const steady_options *request,
                                  const char *url, const char *name, char *text, size_t size)
{
    const struct sy_option *option = sy_option_find(name);
    client = sy_options_exist(client) ? client : NULL;
    request = sy_options_exist(request) ? request : NULL;
    struct sy_settings settings;
    sy_settings_resolve(&settings, client, request);
    /* All of a service's endpoints have one profile. */
    char first[512];
    size_t length = 0;
    if (url && !sy_url_is_absolute(url)) {
        url = settings.base_url;
        if (!url && sy_next_endpoint(&settings.endpoints, &length)) {
            sy_copy_text(first, sizeof first, settings.endpoints, length);
            url = first;
        }
    }
    steady_error *error = NULL;
    struct sy_url *parsed = url ? sy_url_parse(url, NULL, &error) : NULL;
    if (parsed)
        sy_settings_resolve_for(&settings, client, request,
                                sy_profile_of_host(strchr(parsed->origin, '/') + 2));
    if (steady_error_fault(error) == STEADY_FAULT_NO_MEMORY)
        option = NULL;
    sy_url_release(parsed);
    steady_error_free(error);
    return option ? sy_option_format(option, &settings, text, size)
                  : sy_copy_text(text, size, "", 0);
}

size_t steady_options_get(const steady_options *options, const char *name, char *text, size_t size)
{
    return steady_options_get_for_url(options, NULL, NULL, name, text, size);
}
