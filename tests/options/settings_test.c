#include "options/options.h"
#include "support/test.h"

#include <steady/steady.h>
#include <string.h>

static steady_options *client;
static steady_options *request;

static struct sy_settings resolve(void)
{
    struct sy_settings settings;
    sy_settings_resolve(&settings, client, request);
    return settings;
}

static void set(steady_options **options, const char *name, const char *value)
{
    if (!*options)
        *options = steady_options_new();
    ck_assert(steady_options_set(*options, name, value));
}

TEST(the_defaults_are_the_safe_ones)
{
    const struct sy_settings settings = resolve();
    ck_assert_int_eq(settings.max_attempts, 3);
    ck_assert_int_eq(settings.backoff.base_us, 100 * SY_MILLISECOND);
    ck_assert_int_eq(settings.backoff.max_us, 3 * SY_SECOND);
    ck_assert_int_eq(settings.deadline_us, SY_AUTO);
    ck_assert_int_eq(settings.attempt_timeout_us, SY_NEVER);
    ck_assert_int_eq(settings.hedge_us, SY_NEVER);
    ck_assert_int_eq(settings.max_response_size, 64 << 20);
    ck_assert_double_eq(settings.guard.budget_ratio, 0.1);
    ck_assert(settings.guard.breaker);
    ck_assert_int_eq(settings.idempotent, SY_SWITCH_AUTO);
    ck_assert(!settings.server_dedupes && !settings.read_only && !settings.follow_redirects);
    ck_assert_ptr_null(settings.contract.dedupe_endpoints);
}

TEST(a_request_overrides_only_what_it_sets_even_to_the_default_or_zero)
{
    set(&client, "max-attempts", "9");
    set(&client, "base-delay", "1s");
    set(&client, "deadline", "5s");
    set(&request, "max-attempts", "3");
    set(&request, "base-delay", "0");
    ck_assert_int_eq(resolve().max_attempts, 3);
    ck_assert_int_eq(resolve().backoff.base_us, 0);
    ck_assert_int_eq(resolve().deadline_us, 5 * SY_SECOND);
}

TEST(a_requests_credential_replaces_the_clients_of_the_other_kind)
{
    set(&client, "user", "me:hush");
    set(&request, "bearer", "token");
    ck_assert_ptr_null(resolve().user);
    ck_assert_str_eq(resolve().bearer, "token");
}

TEST(an_option_outranks_a_profile_in_either_order)
{
    set(&client, "key-max-length", "40");
    set(&client, "profile", "stripe");
    set(&client, "key-retention", "1m");
    set(&request, "profile", "paypal");
    ck_assert_int_eq(resolve().contract.key_max_length, 40);
    ck_assert_int_eq(resolve().contract.key_retention_us, 60 * SY_SECOND);
    ck_assert_str_eq(resolve().contract.key_header, "PayPal-Request-Id");
}

TEST(a_later_profile_leaves_nothing_of_the_earlier_one)
{
    set(&client, "profile", "square");
    set(&client, "profile", "stripe");
    ck_assert_ptr_null(resolve().contract.key_field);
    set(&request, "profile", "none");
    ck_assert_ptr_null(resolve().contract.dedupe_endpoints);
    ck_assert_str_eq(resolve().rules.should_retry_header, "X-Should-Retry");
}

TEST(denying_deduplication_withdraws_a_profiles_claim_but_not_the_users_own_list)
{
    set(&client, "profile", "stripe");
    set(&request, "server-dedupes", "false");
    ck_assert(!sy_endpoints_match(resolve().contract.dedupe_endpoints, "POST", "/v1/charges"));
    set(&client, "dedupe-endpoints", "POST /v1/charges");
    ck_assert(sy_endpoints_match(resolve().contract.dedupe_endpoints, "POST", "/v1/charges"));
}

static steady_class classify(const steady_attempt *attempt, void *user)
{
    (void)attempt;
    (void)user;
    return STEADY_CLASS_DEFAULT;
}

TEST(a_copy_outlives_the_original_and_its_group)
{
    char scope[] = "tenant";
    steady_options *original = NULL;
    set(&original, "scope", scope);
    scope[0] = 'X';
    steady_group *group = steady_group_new();
    steady_options_set_group(original, group);
    steady_group_free(group);
    steady_options_set_classifier(original, classify, scope);
    steady_options_set_header(original, "X-A", "b");
    client = steady_options_copy(original);
    steady_options_free(original);

    ck_assert_str_eq(resolve().scope, "tenant");
    ck_assert(resolve().classify == classify && resolve().classify_user == scope);
    ck_assert_str_eq(steady_headers_get(steady_options_headers(client), "x-a"), "b");
    ck_assert_str_eq(sy_options_client_only(client), "group");
    steady_options_free(client);
}

TEST(the_first_error_survives_later_settings_copies_and_merges)
{
    client = steady_options_new();
    steady_options_set(client, "deadline", "soon");
    steady_options_set(client, "jitter", "some");
    set(&client, "deadline", "1s");
    steady_options *copy = steady_options_copy(client);
    request = steady_options_new();
    ck_assert(!sy_options_merge(request, copy));
    assert_contains(steady_options_error(request), "soon");
    steady_options_free(copy);
}

static void assert_check_fails_with(const char *part)
{
    steady_error *error = NULL;
    ck_assert(!sy_options_check(client, &error));
    assert_contains(steady_error_message(error), part);
    ck_assert_ptr_null(strstr(steady_error_message(error), "hush"));
    steady_error_free(error);
}

static const char *const file_options[] = {"cacert", "cert", "key", "pinned-pubkey"};

TEST_EACH(a_file_that_cannot_be_read_is_named, file_options)
{
    set(&client, file_options[row], "/no/such.pem");
    assert_check_fails_with("/no/such.pem");
    set(&client, file_options[row], test_folder());
    assert_check_fails_with("directory");
    set(&client, file_options[row], "-----BEGIN PRIVATE KEY----- hush");
    assert_check_fails_with("not PEM text");
}

TEST(two_kinds_of_credential_are_refused)
{
    set(&client, "user", "me:hush");
    set(&client, "bearer", "hush");
    assert_check_fails_with("user and bearer");
}

TEST(only_connection_options_call_for_another_connection)
{
    set(&request, "bearer", "token");
    ck_assert(!resolve().from_request.connection);
    set(&request, "http-version", "1.1");
    ck_assert(resolve().from_request.connection);
}

TEST(options_that_could_not_be_allocated_swallow_every_call)
{
    ck_assert(!steady_options_set(NULL, "deadline", "1s"));
    ck_assert(!steady_options_set_header(NULL, "A", "b"));
    steady_options_set_classifier(NULL, classify, NULL);
    ck_assert(!steady_options_is_set(NULL, "deadline"));
    steady_options_free(NULL);
}

TEST(a_switch_takes_auto_and_whatever_a_boolean_does)
{
    set(&client, "idempotent", "yes");
    ck_assert_int_eq(resolve().idempotent, SY_SWITCH_ON);
    ck_assert(steady_options_set_bool(client, "idempotent", false));
    ck_assert_int_eq(resolve().idempotent, SY_SWITCH_OFF);
    set(&request, "idempotent", "auto");
    ck_assert_int_eq(resolve().idempotent, SY_SWITCH_AUTO);
    ck_assert(!steady_options_set(request, "idempotent", "maybe"));
}

TEST(the_settings_say_what_the_request_overrode_even_with_an_equal_value)
{
    set(&client, "bearer", "token");
    set(&client, "service", "pay");
    set(&request, "service", "pay");
    ck_assert(resolve().from_request.service && !resolve().from_request.credentials);
    set(&request, "bearer", "token");
    ck_assert(resolve().from_request.credentials && !resolve().from_request.base_url);
}
