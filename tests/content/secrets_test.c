/* Finding a request's secrets, and hiding their echoes. */
#include "secrets/secrets.h"

#include "support/test.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <steady/steady.h>
#include <string.h>

#define FORM "application/x-www-form-urlencoded"
#define PARTS "multipart/form-data; boundary=b"
#define PART(head, value) "--b\r\nContent-Disposition: form-data; " head "\r\n\r\n" value "\r\n"

/* In these bodies, each secret is 77 and nothing else is. */
static const struct {
    const char *type, *body;
    int count;
    const char *secret_fields, *public_fields;
} bodies[] = {
    {FORM, "off_session=1&routing_key=a&pin_code=2&authorized_amount=3&token=t&key=k", 0, "", ""},
    {FORM, "Client-Secret=77&API_KEY=77&apiKey=77&passwords=1&my_password=1", 3, "", ""},
    {FORM, "card%5Bnumber%5D=77&a[card][cvc]=77&card[exp_year]=30&invoice[number]=1", 2, "", ""},
    {FORM, "password[old]=77&api_key[0]=77&password=&secret=true&password", 2, "", ""},
    {NULL, "a=1&access%5Ftoken=77", 1, "", ""},
    {FORM, " {\"password\" : \"77\", \"note\":\"password\", \"to\":\"x\"}", 1, "", ""},
    {NULL, "\xEF\xBB\xBF{\"pass\\u0077ord\":77,\"secret\":null,\"pin\":true}", 1, "", ""},
    {NULL, "{\"card\":{\"a\":{\"number\":1},\"number\":77},\"number\":2}", 1, "", ""},
    {NULL, "{\"card\":[{\"number\":77},{\"number\":\"77\"}],\"x\":[{\"number\":2}]}", 2, "", ""},
    {NULL, "{\"credentials\":{\"a\":[\"77\",77],\"b\":\"77\"},\"to\":\"x\"}", 3, "", ""},
    {NULL, "{\"cvv\":77}\n{\"cvv\":\"77", 2, "", ""},
    {"text/plain", "password=1", 0, "", ""},
    {PARTS,
     PART("name=\"password\"", "77") PART("filename=\"pin\"; name=\"a\"", "1")
         PART("name=cvc", "77") "--b--\r\n",
     2, "", ""},
    {FORM, "S_S_N=77&bank[iban]=77&iban=1&pin=1&cvc=77", 3, "ssn, bank.iban", "PIN"},
    {NULL, "{\"source\":{\"number\":1},\"card\":{\"number\":77}}", 1, "", "source.number"},
    {FORM, "pin=77", 1, "pin", "pin"},
    {NULL, "{\"cards\":[{\"number\":77}],\"invoices\":[{\"number\":1}]}", 1, "", ""},
    {FORM, "cards[0][number]=77&payment_methods[][number]=77", 2, "", ""},
    {FORM, "a=+%7B%22n%22%3A1%2C%22cvc%22%3A%2277%22%2C%22pin%22%3A77%7D&pwd=77", 3, "", ""},
    {FORM, "card={\"number\":77}&order={\"number\":1}&note=[see]+password", 1, "", ""},
    {NULL, "{\"a\":\"{\\\"n\\\":\\\"\\u00e9\\\",\\\"cvc\\\":77}\",\"pin\":77}", 2, "", ""},
    {PARTS, PART("name=\"a\"", "{\"%\":\"%22\",\"cvc\":77}") "--b--\r\n", 1, "", ""},
    {"text/xml", "<?xml version=\"1.0\"?>\n<a><s:Password>77</s:Password><n>1</n></a>", 1, "", ""},
    {FORM, "<a xmlns:sig='u' b='>' api-key = '77' pin=\"77\"><!-- <pin>1 --><pin/>1</a>", 2, "",
     ""},
    {NULL, "<a><card number='77'><b/><number>77</number></card><number>1</number></a>", 2, "", ""},
    {NULL, "<a><credentials b='77'>\n <c><![CDATA[77]]></c>\n</credentials>1</a>", 2, "", ""},
    {NULL, "<a>&lt;cvc&gt;77&lt;/cvc&gt;<![CDATA[{\"a\":\"&quot;\",\"pin\":77}]]></a>", 2, "", ""},
    {FORM, "xml=%3Ca%3E%3Cssn%3E77%3C%2Fssn%3E%3Cpin%3E1%3C%2Fpin%3E", 1, "ssn", "pin"},
    {NULL, "<a><pin xsi:type='xsd:int'>77</pin><cvc xsi:nil='1'/><pwd Type='t'>77</pwd></a>", 2, "",
     ""},
    {NULL, "<a><pin>\n  77\n</pin><cvc><![CDATA[ 77 ]]></cvc><otp> true </otp></a>", 2, "", ""},
    {NULL, "<script>for (; i<pin.length; i++) f();</script><me@a.secret.com>1<pin>77</pin>", 1, "",
     ""},
    {NULL, "<a>{&#34;pin&#34;:77}</a>", 1, "", ""},
};

TEST_EACH(a_field_is_secret_by_its_whole_name, bodies)
{
    struct sy_secrets secrets = {0};
    sy_buffer_append_text(&secrets.secret_fields, bodies[row].secret_fields);
    sy_buffer_append_text(&secrets.public_fields, bodies[row].public_fields);
    struct sy_secret_scan scan;
    sy_secret_scan_body(&scan, &secrets, bodies[row].type, bodies[row].body,
                        strlen(bodies[row].body));
    int count = 0;
    for (; sy_secret_next(&scan); count++) {
        ck_assert_int_eq(scan.value_end - scan.value, 2);
        ck_assert_mem_eq(scan.value, "77", 2);
    }
    ck_assert_int_eq(count, bodies[row].count);
    sy_secrets_free(&secrets);
}

TEST(a_query_has_more_secret_names_than_a_body)
{
    static const char query[] = "key=77&Token=77&subscription-key=77&session=1&signature=77&"
                                "page_token=1&sort_key=1&filter[key]=1&key.id=1&api_key=77";
    struct sy_secrets secrets = {0};
    sy_buffer_append_text(&secrets.public_fields, "session");
    struct sy_secret_scan scan;
    int count = 0;
    for (sy_secret_scan_query(&scan, &secrets, query, strlen(query)); sy_secret_next(&scan);
         count++)
        ck_assert_mem_eq(scan.value, "77", 2);
    ck_assert_int_eq(count, 5);
    sy_secret_scan_body(&scan, &secrets, FORM, query, strlen(query));
    ck_assert(sy_secret_next(&scan));
    ck_assert_str_eq(scan.name, "api_key");
    sy_secrets_free(&secrets);
}

/* A journal's fingerprints depend on these, and the search on their order in the lists. */
static const char *const listed_names[] = {
    ("accesskey accesstoken apikey apisecret apitoken appsecret authtoken cardnumber "
     "clientassertion clientsecret confirmpassword credentials creditcardnumber currentpassword "
     "cvc cvc2 cvv cvv2 idtoken newpassword oldpassword otp passphrase passwd password "
     "passwordconfirmation pin privatekey privatetoken pwd refreshtoken secret secretaccesskey "
     "secretkey securitycode sessiontoken sig xamzsecuritytoken xamzsignature xapikey "
     "xgoogsignature "),
    ("accesskeyid appkey assertion auth authkey authorization awsaccesskeyid bearer bearertoken "
     "clientkey consumersecret cookie credential csrf csrftoken hmac jwt key oauthsignature "
     "oauthtoken pass passcode securitykey securitytoken session sessionkey sign signature "
     "subscriptionkey token transactionkey xamzcredential xgoogcredential xsrf xsrftoken "),
    ("card.number creditcard.number paymentmethod.number source.number cards.number "
     "creditcards.number paymentmethods.number sources.number "),
};

TEST_EACH(every_listed_name_is_secret_in_a_query, listed_names)
{
    for (const char *name = listed_names[row]; *name; name += strcspn(name, " ") + 1) {
        char query[SY_SECRET_NAME_SIZE];
        (void)snprintf(query, sizeof query, "%.*s=1", (int)strcspn(name, " "), name);
        struct sy_secret_scan scan;
        sy_secret_scan_query(&scan, &(struct sy_secrets){0}, query, strlen(query));
        ck_assert_msg(sy_secret_next(&scan), "%s", query);
    }
}

TEST(a_body_is_shown_without_its_secrets)
{
    static const char body[] = "{\"cvc\":123, \"password\":\"a\\\"b\",\"off_session\":true}";
    steady_request *request = steady_request_new("POST", "http://shop.test/");
    size_t length = 1;
    char *shown = steady_redact_body(request, NULL, &length);
    ck_assert_str_eq(shown, "");
    ck_assert_uint_eq(length, 0);
    steady_free(shown);
    steady_request_set_body(request, "application/json", body, strlen(body));
    shown = steady_redact_body(request, NULL, &length);
    ck_assert_str_eq(shown,
                     "{\"cvc\":\"REDACTED\", \"password\":\"REDACTED\",\"off_session\":true}");
    ck_assert_uint_eq(length, strlen(shown));
    steady_free(shown);

    steady_options *defaults = steady_options_new();
    steady_options_set(defaults, "public-fields", "cvc,password");
    steady_request_set_option(request, "public-fields", "password");
    shown = steady_redact_body(request, defaults, NULL);
    assert_contains(shown, "{\"cvc\":\"REDACTED\", \"password\":\"a");
    steady_free(shown);
    steady_options_free(defaults);
    steady_request_free(request);
}

static const char *const echoes[][2] = {
    {"sk/live=1, c00kie-1, hunter2, qu ery1", "*********, ********, *******, *******"},
    {"{\"a\":\"is sk\\/live\\u003d1!\"}", "{\"a\":\"is ***************!\"}"},
    {"{\"a\":\"\\thunter2\\n\",\"b\":\"\\\\hunter2\"}",
     "{\"a\":\"\\t*******\\n\",\"b\":\"\\\\*******\"}"},
    {"[424242424242, 4242424242421, 1.424242424242]",
     "[\"**********\", 4242424242421, 1.424242424242]"},
    {"[\"no424242424242\",\"9424242424242\"]", "[\"no************\",\"9424242424242\"]"},
    {"{\"cvc\":123,\"amount\":123,\"x\":{\"cvc\":\"123\"},\"pin\":\"456\"}",
     "{\"cvc\":\"*\",\"amount\":123,\"x\":{\"cvc\":\"***\"},\"pin\":\"456\"}"},
    {"cvc=123&amount=123", "cvc=***&amount=123"},
    {"{\"authorized_amount\":150000,\"account\":\"AC-owner\",\"at\":\"eu-west\"}", NULL},
    {"Basic bWU6cHc= and Bearer tok_1.a-b", "Basic ******** and Bearer *********"},
    {"Basic Subscription, Basic Plan2024, Bearer REQUIRED", NULL},
};

/* No secret here is short, so the quick look decides whether the text is parsed. */
static const char *const lone_echoes[][3] = {
    {"sk_live_1", "[\"\\u0073k_live_1\"]", "[\"**************\"]"},
    {"sk_live_1", "\\sk_live_1", "\\*********"},
    {"/secret/1", "[\"\\/secret\\/1\"]", "[\"***********\"]"},
    {"one\\ntwo", "not JSON: one\\ntwo", "not JSON: ********"},
    {"", "[\"\\u0042earer tok_123\"]", "[\"\\u0042earer *******\"]"},
};

TEST_EACH(an_echo_is_found_behind_any_escape, lone_echoes)
{
    struct sy_secrets secrets = {0};
    sy_secrets_add_value(&secrets, lone_echoes[row][0], strlen(lone_echoes[row][0]));
    char *text = strdup(lone_echoes[row][1]);
    sy_secrets_mask(&secrets, text, strlen(text));
    ck_assert_str_eq(text, lone_echoes[row][2]);
    free(text);
    sy_secrets_free(&secrets);
}

TEST_EACH(a_stored_reply_loses_only_the_credentials_that_it_echoes, echoes)
{
    static const char body[] = "{\"card\":{\"number\":\"424242424242\",\"cvc\":\"123\"},"
                               "\"authorized_amount\":150000}";
    steady_options *options = steady_options_new();
    steady_options_set(options, "bearer", "sk/live=1");
    steady_options_set(options, "user", "AC-owner:hunter2");
    struct sy_secrets secrets = {0};
    sy_secrets_add_options(&secrets, options);
    sy_secrets_add_header(&secrets, "Cookie", "a=1; id=c00kie-1");
    sy_secrets_add_url(&secrets, "http://shop.test/?routing_key=eu-west&api_key=qu+ery%31");
    sy_secrets_add_body(&secrets, NULL, body, strlen(body));
    char *text = strdup(echoes[row][0]);
    sy_secrets_mask(&secrets, text, strlen(text));
    ck_assert_str_eq(text, echoes[row][echoes[row][1] != NULL]);
    free(text);
    sy_secrets_free(&secrets);
    steady_options_free(options);
}

static char *random_text(char *text, uint64_t count)
{
    static const char *const pieces[] = {"1", "2", "\"", "\\",       "n",
                                         ",", "/", "\n", "\xC3\xA9", "u"};
    char *end = text;
    for (*end = '\0'; count > 0; count--)
        end = stpcpy(end, pieces[test_random_below(test_random_below(2) ? 2 : SY_COUNT(pieces))]);
    return text;
}

TEST(masked_json_is_still_json_and_has_lost_the_secret)
{
    for (int i = 0; i < 3000; i++) {
        char secret[32];
        char other[32];
        random_text(secret, 6 + test_random_below(3));
        random_text(other, 12);
        json_t *reply =
            json_pack("[s++, s, I]", "x", secret, "x", other, strtoll(secret, NULL, 10));
        char *text = json_dumps(reply, i % 2 ? JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH : 0);
        struct sy_secrets secrets = {0};
        sy_secrets_add_header(&secrets, "X-Api-Key", secret);
        sy_secrets_mask(&secrets, text, strlen(text));
        json_t *masked = json_loads(text, 0, NULL);
        const char *first = json_string_value(json_array_get(masked, 0));
        if (json_array_size(masked) != 3 || strspn(first, "x*") != strlen(first))
            ck_abort_msg("masking %s gave %s", secret, text);
        json_decref(masked);
        json_decref(reply);
        free(text);
        sy_secrets_free(&secrets);
    }
}

TEST(a_log_shows_the_parameters_that_choose_a_page)
{
    char shown[200];
    steady_redact_url("/a?limit=100&$top=5&starting_after=ch_1&q=x&page=a%40b&page_token=t", shown,
                      sizeof shown);
    ck_assert_str_eq(shown, "/a?limit=100&$top=5&starting_after=ch_1&q=REDACTED&page=REDACTED"
                            "&page_token=REDACTED");
}

/* In the second, long and short secrets share their first bytes, as cards do. */
static const char *const secret_starts[] = {"", "424242"};

TEST_EACH(each_of_thousands_of_secrets_is_masked, secret_starts)
{
    struct sy_buffer body = {0};
    for (int i = 0; i < 5000; i++)
        sy_buffer_printf(&body, "%s{\"password\":\"%s%d-pw-%d\"}", i ? "," : "[",
                         secret_starts[row], i, i);
    sy_buffer_append_text(&body, "]");
    struct sy_secrets secrets = {0};
    sy_secrets_add_body(&secrets, NULL, body.bytes, body.length);
    sy_secrets_mask(&secrets, body.bytes, body.length);
    ck_assert_ptr_null(strpbrk(body.bytes, "-0123456789"));
    sy_secrets_free(&secrets);
    sy_buffer_free(&body);
}

/* Each copy would be compared with each echo. */
TEST(secrets_that_thousands_of_records_share_are_kept_once)
{
    static const char body[] = "<a><password>Welcome1</password><pin>0000</pin></a>";
    struct sy_secrets secrets = {0};
    sy_secrets_add_body(&secrets, NULL, body, strlen(body));
    const size_t length = secrets.values.length;
    for (int i = 0; i < 5000; i++)
        sy_secrets_add_body(&secrets, NULL, body, strlen(body));
    ck_assert_uint_eq(secrets.values.length, length);
    sy_secrets_free(&secrets);
}
