#include "options/settings.h"

#include "base/text.h"
#include "options/options.h"
#include "options/profile.h"
#include "options/text.h"

#include <string.h>

void sy_settings_reset(struct sy_settings *settings)
{
    *settings = (struct sy_settings){0};
    for (size_t row = 0; row < sy_option_row_count(); row++)
        if (sy_option_at(row)->initial)
            sy_option_parse(sy_option_at(row), sy_option_at(row)->initial, settings, NULL);
}

static void override(struct sy_settings *settings, const steady_options *request)
{
    const struct sy_settings *own = &request->values;
    struct sy_overrides *from_request = &settings->from_request;
    /* The client's own signer, handed to a request again, is still bound to the client's origin. */
    from_request->signer =
        own->sign && (own->sign != settings->sign || own->sign_user != settings->sign_user);
    SY_EACH_SET(option, request) {
        const size_t offset = option->offset;
        memcpy(sy_option_field(option, settings), sy_option_value(option, own), option->size);
        from_request->base_url |= offset == offsetof(struct sy_settings, base_url);
        from_request->service |= offset == offsetof(struct sy_settings, service);
        from_request->server_dedupes |= offset == offsetof(struct sy_settings, server_dedupes);
        from_request->connection |= sy_option_is_of_connection(option);
    }
    /* Either kind of credential replaces both, so that a request never goes out as someone else. */
    if (own->user || own->bearer) {
        from_request->credentials = true;
        settings->user = own->user;
        settings->bearer = own->bearer;
    }
}

static bool is_set(const steady_options *client, const steady_options *request, const char *name)
{
    return steady_options_is_set(client, name) || steady_options_is_set(request, name);
}

static void apply_profile(struct sy_settings *settings, const steady_options *client,
                          const steady_options *request)
{
    const struct sy_profile *profile = &sy_profiles[settings->profile];
    settings->rules.profiles = profile->rules;
    for (const struct sy_profile_value *value = profile->values; value->option; value++)
        if (!is_set(client, request, value->option))
            sy_option_parse(sy_option_find(value->option), value->text, settings, NULL);
}

static bool carry_keys_alike(const struct sy_contract *a, const struct sy_contract *b)
{
    if (a->key_field || b->key_field)
        return a->key_field && b->key_field && strcmp(a->key_field, b->key_field) == 0;
    return sy_same_name(a->key_header, b->key_header);
}

/* A key-header or key-field that was meant for other servers would not reach this provider. */
static bool misplaces_key(const struct sy_settings *settings, const steady_options *client,
                          const steady_options *request)
{
    if (!is_set(client, request, "key-header") && !is_set(client, request, "key-field"))
        return false;
    struct sy_settings providers = {.profile = settings->profile,
                                    .contract.key_header = sy_key_headers[0]};
    apply_profile(&providers, NULL, NULL);
    return !carry_keys_alike(&settings->contract, &providers.contract);
}

void sy_settings_resolve_for(struct sy_settings *settings, const steady_options *client,
                             const steady_options *request, int hosts_profile)
{
    if (client)
        *settings = client->values;
    else
        sy_settings_reset(settings);
    if (request)
        override(settings, request);
    settings->method_of_shared_headers = sy_method_meant(SY_GET, steady_options_headers(client));
    const bool is_by_host = settings->profile == SY_PROFILE_AUTO;
    if (is_by_host)
        settings->profile = hosts_profile;
    apply_profile(settings, client, request);
    settings->guard.is_patient = !settings->deadline_includes_queue;
    settings->guard.has_auto_deadline = settings->deadline_us == SY_AUTO;
    settings->forgives_refusals =
        settings->guard.is_patient && !is_set(client, request, "max-attempts");
    if (!settings->contract.dedupe_endpoints || is_set(client, request, "dedupe-endpoints"))
        return;
    /* Saying that the server does not dedupe also withdraws the profile's claim that it does. */
    if ((!settings->server_dedupes && is_set(client, request, "server-dedupes")) ||
        (is_by_host && misplaces_key(settings, client, request)))
        settings->contract.dedupe_endpoints = "";
}

void sy_settings_resolve(struct sy_settings *settings, const steady_options *client,
                         const steady_options *request)
{
    sy_settings_resolve_for(settings, client, request, SY_PROFILE_AUTO);
}

static const struct sy_settings *settings_for_host(const steady_options *client,
                                                   const steady_options *request, const char *host,
                                                   struct sy_settings *room)
{
    const int profile = host ? sy_profile_of_host(host) : SY_PROFILE_AUTO;
    if (!request)
        return &client->by_profile[profile];
    sy_settings_resolve_for(room, client, request, profile);
    return room;
}

const struct sy_settings *sy_settings_at(const steady_options *client,
                                         const steady_options *request, const struct sy_url *url,
                                         struct sy_settings *room)
{
    return settings_for_host(client, request, url ? strchr(url->origin, '/') + 2 : NULL, room);
}

const struct sy_settings *sy_settings_of_request(const steady_options *client,
                                                 struct sy_request_additions request,
                                                 const struct sy_url *url, struct sy_settings *room)
{
    const struct sy_settings *settings = sy_settings_at(client, request.options, url, room);
    const char *host = steady_headers_get(request.headers, "Host");
    if (!host && !request.is_elsewhere && !settings->anonymous &&
        !steady_headers_get(request.omitted, "Host"))
        host = steady_headers_get(&client->headers, "Host");
    return host && settings->profile == SY_PROFILE_AUTO
               ? settings_for_host(client, request.options, host, room)
               : settings;
}

bool sy_next_endpoint(const char **list, size_t *length)
{
    if (!*list)
        return false;
    *list += strspn(*list, ", \t");
    *length = strcspn(*list, ", \t");
    return *length > 0;
}
