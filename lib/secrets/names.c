#include "secrets/names.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LISTED_SIZE = 24
};

static bool is_small(char c)
{
    return c >= 'a' && c <= 'z';
}

/* Words end where the letters do, or at a capital as in "apiKeyId". */
static bool is_word_edge(const char *name, const char *at)
{
    return at == name || !is_small(sy_lower(at[-1])) || !is_small(sy_lower(*at)) ||
           (is_small(at[-1]) && !is_small(*at));
}

/* A header's name is the only sign of what it holds, so a part of it is enough. */
static const struct sign {
    const char *part;
    bool starts_word, ends_word;
} signs[] = {
    {"apikey", false, false},     {"assertion", false, false},
    {"auth", false, true},        {"authentication", false, false},
    {"authoris", false, false},   {"authoriz", false, false},
    {"bearer", false, false},     {"cookie", false, false},
    {"credential", false, false}, {"csrf", false, false},
    {"cvc", true, true},          {"cvv", true, true},
    {"hmac", false, false},       {"jwt", false, false},
    {"key", false, true},         {"otp", true, true},
    {"pass", true, true},         {"passcode", false, false},
    {"passphrase", false, false}, {"passw", false, false},
    {"pin", true, true},          {"pwd", false, false},
    {"secret", false, false},     {"session", false, false},
    {"sig", true, true},          {"sign", true, true},
    {"signature", false, false},  {"token", false, true},
    {"xsrf", false, false},
};

static bool starts_sign(const char *name, const char *at)
{
    const char first = sy_lower(*at);
    for (const struct sign *sign = signs; sign < signs + SY_COUNT(signs); sign++)
        if (first == sign->part[0] && sy_has_prefix(at, sign->part) &&
            (!sign->starts_word || is_word_edge(name, at)) &&
            (!sign->ends_word || is_word_edge(name, at + strlen(sign->part))))
            return true;
    return false;
}

bool steady_name_is_secret(const char *name)
{
    const char *at = name ? name : "";
    while (*at && !starts_sign(name, at))
        at++;
    /* A person needs the idempotency key to settle an unknown outcome, and it opens nothing. */
    return *at && !sy_mentions(name, "idempoten") && !sy_has_prefix(name, "Access-Control-");
}

/* A wrong guess here would let a changed request pass as the same one, so a name must be whole, and
 * one that often says what is asked for, as "token" and "key" do, is left out. A journal's
 * fingerprints depend on this list. */
static const char secret_names[][LISTED_SIZE] = {
    "accesskey",
    "accesstoken",
    "apikey",
    "apisecret",
    "apitoken",
    "appsecret",
    "authtoken",
    "cardnumber",
    "clientassertion",
    "clientsecret",
    "confirmpassword",
    "credentials",
    "creditcardnumber",
    "currentpassword",
    "cvc",
    "cvc2",
    "cvv",
    "cvv2",
    "idtoken",
    "newpassword",
    "oldpassword",
    "otp",
    "passphrase",
    "passwd",
    "password",
    "passwordconfirmation",
    "pin",
    "privatekey",
    "privatetoken",
    "pwd",
    "refreshtoken",
    "secret",
    "secretaccesskey",
    "secretkey",
    "securitycode",
    "sessiontoken",
    "sig",
    "xamzsecuritytoken",
    "xamzsignature",
    "xapikey",
    "xgoogsignature",
};

/* In a query these too are credentials, as in "?key=". Fingerprints depend on this list as well. */
static const char query_names[][LISTED_SIZE] = {
    "accesskeyid",
    "appkey",
    "assertion",
    "auth",
    "authkey",
    "authorization",
    "awsaccesskeyid",
    "bearer",
    "bearertoken",
    "clientkey",
    "consumersecret",
    "cookie",
    "credential",
    "csrf",
    "csrftoken",
    "hmac",
    "jwt",
    "key",
    "oauthsignature",
    "oauthtoken",
    "pass",
    "passcode",
    "securitykey",
    "securitytoken",
    "session",
    "sessionkey",
    "sign",
    "signature",
    "subscriptionkey",
    "token",
    "transactionkey",
    "xamzcredential",
    "xgoogcredential",
    "xsrf",
    "xsrftoken",
};

/* Where Stripe, PayPal, Braintree, Adyen and Checkout.com keep a card's "number". */
static const char card_names[][LISTED_SIZE] = {"card",        "cards",         "creditcard",
                                               "creditcards", "paymentmethod", "paymentmethods",
                                               "source",      "sources"};

static const char paging_names[][LISTED_SIZE] = {
    "after",      "before", "count", "cursor",        "endingbefore", "limit",
    "maxresults", "offset", "page",  "pagenumber",    "pagesize",     "perpage",
    "size",       "skip",   "start", "startingafter", "top",
};

static int compare_words(const void *word, const void *listed)
{
    const unsigned char *a = word;
    const unsigned char *b = listed;
    while (*a && *a == *b)
        a++, b++;
    return *a - *b;
}

/* The lists are in alphabetical order. */
static bool is_among(const char *word, const char (*names)[LISTED_SIZE], size_t count)
{
    return bsearch(word, names, count, LISTED_SIZE, compare_words) != NULL;
}

/* Takes the next word of "card[number]" or "card.number", in the form in which words are compared.
 * An index is no word. */
static bool next_word(const char **at, const char *end, char word[SY_SECRET_NAME_SIZE])
{
    size_t length = 0;
    for (bool is_index = true; is_index;) {
        if (*at == end)
            return false;
        for (length = 0; *at < end;) {
            const char c = *(*at)++;
            if (c == '.' || c == '[' || c == ']')
                break;
            if (c == '_' || c == '-' || c == ' ' || length + 1 == SY_SECRET_NAME_SIZE)
                continue;
            word[length++] = sy_lower(c);
            is_index = is_index && sy_is_digit(c);
        }
    }
    word[length] = '\0';
    return true;
}

/* An entry is a name, or a parent and a name. Of a longer path, the last two count. */
static bool is_listed(const struct sy_buffer *list, const char *parent, const char *word)
{
    for (const char *at = sy_buffer_text(list); *at; at += *at == ',') {
        const char *end = at + strcspn(at, ",");
        char its_word[SY_SECRET_NAME_SIZE];
        bool is_match = false;
        for (bool parent_fits = true; next_word(&at, end, its_word);) {
            is_match = parent_fits && strcmp(its_word, word) == 0;
            parent_fits = strcmp(its_word, parent) == 0;
        }
        if (is_match)
            return true;
    }
    return false;
}

bool sy_field_is_secret(const struct sy_secrets *secrets, char parent[SY_SECRET_NAME_SIZE],
                        const char *name, size_t length)
{
    const char *end = name + length;
    for (char word[SY_SECRET_NAME_SIZE]; next_word(&name, end, word);) {
        const bool is_usual =
            is_among(word, secret_names, SY_COUNT(secret_names)) ||
            (strcmp(word, "number") == 0 && is_among(parent, card_names, SY_COUNT(card_names)));
        if ((is_usual && !is_listed(&secrets->public_fields, parent, word)) ||
            is_listed(&secrets->secret_fields, parent, word))
            return true;
        memcpy(parent, word, strlen(word) + 1);
    }
    return false;
}

bool sy_parameter_is_credential(const struct sy_secrets *secrets, const char *name, size_t length)
{
    const char *end = name + length;
    char word[SY_SECRET_NAME_SIZE];
    return next_word(&name, end, word) && name == end &&
           is_among(word, query_names, SY_COUNT(query_names)) &&
           !is_listed(&secrets->public_fields, "", word);
}

bool sy_parameter_is_paging(const char *parameter, const char *end)
{
    const char *equals = memchr(parameter, '=', (size_t)(end - parameter));
    const char *name = parameter + (equals && *parameter == '$'); /* as in OData's $top */
    char word[SY_SECRET_NAME_SIZE];
    if (!equals || !next_word(&name, equals, word) || name < equals)
        return false;
    for (const char *at = equals + 1; at < end; at++)
        if (!is_small(sy_lower(*at)) && !sy_is_digit(*at) && *at != '_' && *at != '-')
            return false;
    return is_among(word, paging_names, SY_COUNT(paging_names));
}

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool sy_is_credential_byte(char c, bool is_basic)
{
    return c && (strchr(base64, c) || strchr(is_basic ? "=" : "=-._~", c));
}

/* Whether a word is the base64 of a name and a colon, which the "Plan" of "Basic Plan" is not. */
static bool encodes_login(const char *word)
{
    char name[SY_CREDENTIAL_SIZE];
    size_t length = 0;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char *digit; *word && (digit = strchr(base64, *word)); word++) {
        bits = bits << 6U | (unsigned)(digit - base64);
        if ((count += 6) < 8)
            continue;
        count -= 8;
        name[length] = (char)(bits >> count);
        if (name[length] == ':') {
            name[length] = '\0';
            return strlen(name) == length && sy_is_printable(name);
        }
        length++;
    }
    return false;
}

bool sy_word_is_credential(const char word[SY_CREDENTIAL_SIZE], bool is_basic)
{
    return is_basic ? encodes_login(word) : strlen(word) >= 20 || strpbrk(word, "0123456789_");
}
