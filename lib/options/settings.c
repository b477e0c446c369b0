#include "options/settings.h"

#include "options/profile.h"
#include "options/text.h"

#include <string.h>

void sy_settings_reset(struct sy_settings *settings, uint64_t rows, const char *profile_name)
{
    const struct sy_profile *profile = sy_profile_find(profile_name);
    for (const struct sy_option *option = NULL; (option = sy_option_next(&rows));) {
        const char *text = profile ? sy_profile_value(profile, option->name) : NULL;
        if (!text)
            text = option->initial;
        if (text)
            sy_option_parse(option, text, settings, NULL);
        else
            memset(sy_option_field(option, settings), 0, option->size);
    }
}

static void override(struct sy_settings *settings, const steady_options *client,
                     const steady_options *request)
{
    /* A request's profile replaces the client's, but ranks below what the client set by name. */
    uint64_t rows = request->set | (request->has_profile ? sy_option_rows() & ~client->set : 0);
    for (const struct sy_option *option = NULL; (option = sy_option_next(&rows));)
        memcpy(sy_option_field(option, settings), sy_option_value(option, &request->values),
               option->size);
    /* Either kind of credential replaces both, so that a request never goes out as someone else. */
    if (request->values.user || request->values.bearer) {
        settings->user = request->values.user;
        settings->bearer = request->values.bearer;
    }
}

static bool is_set(const steady_options *client, const steady_options *request, const char *name)
{
    return steady_options_is_set(client, name) || steady_options_is_set(request, name);
}

void sy_settings_resolve(struct sy_settings *settings, const steady_options *client,
                         const steady_options *request)
{
    if (client || request) {
        *settings = (client ? client : request)->values;
    } else {
        *settings = (struct sy_settings){0};
        sy_settings_reset(settings, sy_option_rows(), NULL);
    }
    if (client && request)
        override(settings, client, request);
    /* Saying that the server does not dedupe also withdraws the profile's claim that it does. */
    if (settings->contract.dedupe_endpoints && !settings->server_dedupes &&
        is_set(client, request, "server-dedupes") && !is_set(client, request, "dedupe-endpoints"))
        settings->contract.dedupe_endpoints = "";
}
