/* What a set of options owns, and how it is copied, merged and checked. */
#include "options/options.h"

#include "base/error.h"
#include "group/group.h"
#include "mock/mock.h"
#include "options/profile.h"
#include "options/table.h"
#include "os/bytes.h"
#include "telemetry/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Makes a field that was copied bit by bit an owner of what it points to. */
static bool retain(const struct sy_option *option, struct sy_settings *values)
{
    if (option->type == SY_OPTION_TEXT) {
        const char **text = sy_option_field(option, values);
        return !*text || (*text = strdup(*text));
    }
    if (option->type == SY_OPTION_GROUP && values->group)
        sy_group_retain(values->group);
    if (option->type == SY_OPTION_TRACER && values->tracer)
        sy_tracer_retain(values->tracer);
    if (option->type == SY_OPTION_MOCK && values->mock)
        sy_mock_retain(values->mock);
    return true;
}

static void release(const struct sy_option *option, const struct sy_settings *values)
{
    if (option->type == SY_OPTION_TEXT) {
        char *text = NULL;
        memcpy(&text, sy_option_value(option, values), sizeof text);
        if (text && (option->traits & SY_IS_SECRET))
            sy_wipe(text, strlen(text));
        free(text);
    }
    if (option->type == SY_OPTION_GROUP && values->group)
        steady_group_free(values->group);
    if (option->type == SY_OPTION_TRACER && values->tracer)
        steady_tracer_free(values->tracer);
    if (option->type == SY_OPTION_MOCK && values->mock)
        steady_mock_free(values->mock);
}

bool sy_options_assign(steady_options *options, const struct sy_option *option,
                       const struct sy_settings *from)
{
    struct sy_settings owned = *from;
    if (!retain(option, &owned))
        return sy_fail_no_memory(&options->error);
    if (options->is_set[sy_option_row(option)])
        release(option, &options->values);
    memcpy(sy_option_field(option, &options->values), sy_option_value(option, &owned),
           option->size);
    options->is_set[sy_option_row(option)] = true;
    return true;
}

static bool assign_all(steady_options *into, const steady_options *from)
{
    SY_EACH_SET(option, from)
        if (!sy_options_assign(into, option, &from->values))
            return false;
    return true;
}

steady_options *sy_options_new(void)
{
    steady_options *options = calloc(1, sizeof *options + sy_option_row_count());
    if (options)
        sy_settings_reset(&options->values);
    return options;
}

steady_options *sy_options_copy(const steady_options *options)
{
    steady_options *copy = options == &sy_options_no_memory ? NULL : sy_options_new();
    if (!copy || !options)
        return copy;
    if (!assign_all(copy, options) || !sy_headers_add_all(&copy->headers, &options->headers)) {
        steady_options_free(copy);
        return NULL;
    }
    if (options->error)
        sy_fail_with(&copy->error, options->error);
    return copy;
}

steady_options *sy_options_for_client(const steady_options *options)
{
    steady_options *copy = sy_options_copy(options);
    if (!copy || !(copy->by_profile = malloc(SY_PROFILE_COUNT * sizeof *copy->by_profile))) {
        steady_options_free(copy);
        return NULL;
    }
    for (int profile = 0; profile < SY_PROFILE_COUNT; profile++)
        sy_settings_resolve_for(&copy->by_profile[profile], copy, NULL, profile);
    return copy;
}

static steady_options *or_no_memory(steady_options *options)
{
    return options ? options : sy_unconst(&sy_options_no_memory);
}

steady_options *steady_options_new(void)
{
    return or_no_memory(sy_options_new());
}

steady_options *steady_options_copy(const steady_options *options)
{
    return or_no_memory(sy_options_copy(options));
}

void steady_options_free(steady_options *options)
{
    if (!sy_options_exist(options))
        return;
    SY_EACH_SET(option, options)
        release(option, &options->values);
    free(options->by_profile);
    sy_headers_free(&options->headers);
    steady_error_free(options->error);
    free(options);
}

bool sy_options_merge(steady_options *into, const steady_options *from)
{
    if (!from)
        return true;
    if (from == &sy_options_no_memory)
        return sy_fail_no_memory(&into->error);
    return from->error ? sy_fail_with(&into->error, from->error) : assign_all(into, from);
}

static bool is_for_any_service(const struct sy_option *option)
{
    static const char *const names[] = {
        "base-delay",     "max-delay", "jitter",     "connect-timeout", "deadline-includes-queue",
        "wait-for-ready", "max-wait",  "user-agent", "event callback",  "tracer"};
    for (size_t i = 0; i < SY_COUNT(names); i++)
        if (strcmp(option->name, names[i]) == 0)
            return true;
    return (option->traits & SY_IS_CLIENT_ONLY) || sy_option_is_of_connection(option);
}

void sy_options_undo(steady_options *options, const steady_options *client)
{
    struct sy_settings defaults;
    sy_settings_reset(&defaults);
    SY_EACH_SET(option, client)
        if (sy_options_exist(options) && !is_for_any_service(option))
            sy_options_assign(options, option, &defaults);
}

/* The file is not opened, since that would drain or block on a pipe. */
static bool check_readable(const char *name, const char *path, steady_error **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0) {
        if (!S_ISDIR(status.st_mode))
            return true;
        errno = EISDIR;
    }
    /* A key pasted in place of its file's name must not reach a log. */
    return sy_fail_errno(error, STEADY_FAULT_INVALID, errno, "cannot read the %s file %s", name,
                         strstr(path, "-----") ? "(give a path, not PEM text)" : path);
}

static bool check_credentials(const steady_options *options, steady_error **error)
{
    const struct sy_settings *values = &options->values;
    if (values->user && values->bearer)
        return sy_fail(error, STEADY_FAULT_INVALID, "options user and bearer exclude each other");
    if (!values->oauth_token_url)
        return (!values->oauth_client && !values->oauth_scope) ||
               sy_fail(error, STEADY_FAULT_INVALID, "option %s needs oauth-token-url",
                       values->oauth_client ? "oauth-client" : "oauth-scope");
    if (!values->oauth_client)
        return sy_fail(error, STEADY_FAULT_INVALID, "option oauth-token-url needs oauth-client");
    const char *const rivals[][2] = {
        {values->user, "user"},
        {values->bearer, "bearer"},
        {values->aws_sigv4, "aws-sigv4"},
        {values->fetch_token ? "" : NULL, "a token source"},
        {steady_headers_get(&options->headers, "Authorization"), "an Authorization header"},
    };
    for (size_t i = 0; i < SY_COUNT(rivals); i++)
        if (rivals[i][0])
            return sy_fail(error, STEADY_FAULT_INVALID,
                           "option oauth-client and %s exclude each other", rivals[i][1]);
    return true;
}

bool sy_options_check(const steady_options *options, steady_error **error)
{
    if (!options)
        return true;
    if (options == &sy_options_no_memory)
        return sy_fail_no_memory(error);
    if (options->error)
        return sy_fail_with(error, options->error);
    if (!check_credentials(options, error))
        return false;
    const struct sy_settings *values = &options->values;
    SY_EACH_SET(option, options) {
        const char *const *path = sy_option_value(option, values);
        if ((option->traits & SY_IS_INPUT_FILE) && !check_readable(option->name, *path, error))
            return false;
    }
    const char *pin = values->connection.pinned_pubkey;
    return !pin || sy_has_prefix(pin, "sha256//") || check_readable("pinned-pubkey", pin, error);
}
