#include "curl_options.h"

#include "command.h"
#include "say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

bool apply_retry(struct arguments *arguments, const struct flag *flag, char *value)
{
    int64_t retries = 0;
    return parse_number(flag->name, value, 0, 999999999, &retries) &&
           steady_options_set_integer(arguments->options, flag->option, retries + 1) &&
           set_flag(arguments, flag->name, value);
}

/* To curl, a time limit of 0 is none. */
bool apply_time_limit(struct arguments *arguments, const struct flag *flag, char *value)
{
    return set_option(arguments, flag->option, is_zero(value) ? "none" : value);
}

bool apply_max_redirects(struct arguments *arguments, const struct flag *flag, char *value)
{
    return set_option(arguments, flag->option, strcmp(value, "-1") == 0 ? "1000" : value);
}

/* As in curl, a user without a colon is asked for the password. */
bool apply_user(struct arguments *arguments, const struct flag *flag, char *value)
{
    char *joined = NULL;
    if (*value && !strchr(value, ':')) {
        const char *password = isatty(STDIN_FILENO) ? getpass("Password: ") : "";
        if (!password)
            return complain_errno("cannot read the password");
        if (asprintf(&joined, "%s:%s", value, password) < 0)
            return complain_no_memory();
    }
    const bool is_set = set_option(arguments, flag->option, joined ? joined : value);
    hide_argument(value);
    free(joined);
    return is_set;
}

/* curl's FILE:PASSWORD, unless the colon belongs to the file's name. */
bool apply_cert(struct arguments *arguments, const struct flag *flag, char *value)
{
    char *colon = access(value, F_OK) == 0 ? NULL : strchr(value, ':');
    if (colon) {
        *colon = '\0';
        if (!set_option(arguments, "key-password", colon + 1))
            return false;
        hide_argument(colon + 1);
    }
    return set_option(arguments, flag->option, value);
}

/* Each use adds an entry. */
bool apply_resolve(struct arguments *arguments, const struct flag *flag, char *value)
{
    const char *earlier = flag_value(arguments, flag->name);
    const char *all = earlier ? keep_text(arguments, earlier, " ", value) : value;
    return all && set_flag(arguments, flag->name, all) && set_option(arguments, flag->option, all);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* Goes on from what earlier flags left. Other protocols may be named, and stay impossible. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the type of a flag's apply */
bool apply_proto(struct arguments *arguments, const struct flag *flag, char *value)
{
    enum {
        HTTP = 1,
        HTTPS = 2,
        BOTH = HTTP | HTTPS
    };
    static const char *const choices[] = {[HTTP] = "http", [HTTPS] = "https", [BOTH] = "any"};
    char earlier[8] = "";
    steady_options_get(arguments->options, flag->option, earlier, sizeof earlier);
    unsigned allowed = HTTP;
    while (allowed < BOTH && strcmp(choices[allowed], earlier) != 0)
        allowed++;
    for (const char *word = value; *word; word += strspn(word, ",")) {
        char sign = '+';
        while (*word && strchr("+-=", *word))
            sign = *word++;
        const size_t length = strcspn(word, ",");
        if (strcspn(word, " \t") < length)
            return complain("--proto takes a list without blanks, such as =https,http");
        unsigned named = is_word(word, length, "all") ? BOTH : 0;
        for (unsigned one = HTTP; one <= HTTPS; one++)
            named |= is_word(word, length, choices[one]) ? one : 0;
        if (sign == '=')
            allowed = 0;
        allowed = sign == '-' ? allowed & ~named : allowed | named;
        word += length;
    }
    return allowed ? set_option(arguments, flag->option, choices[allowed])
                   : complain("--proto leaves neither http nor https");
}

static bool imply_waits(struct arguments *arguments, const char *first, const char *longest)
{
    return imply_option(arguments, "base-delay", first) &&
           imply_option(arguments, "max-delay", longest) &&
           imply_option(arguments, "jitter", "none");
}

static bool imply_reserve(struct arguments *arguments, int64_t retries)
{
    char reserve[32];
    steady_options_get(arguments->options, "budget-reserve", reserve, sizeof reserve);
    return strtoll(reserve, NULL, 10) >= retries ||
           imply_option(arguments, "budget-reserve", flag_value(arguments, "retry"));
}

/* A call's own failures would open its circuit, and end it before its retries are used. A group's
 * circuit and budget protect the origin from many callers, so those are waited for instead. */
static bool outlast_breaker(struct arguments *arguments)
{
    return steady_options_is_set(arguments->options, "group") ||
                   steady_options_is_set(arguments->options, "breaker")
               ? imply_option(arguments, "wait-for-ready", "true")
               : imply_option(arguments, "breaker", "false");
}

/* A throttle that one call has to itself could only stretch the waits that were asked for. */
static bool imply_delay(struct arguments *arguments, bool is_single_call)
{
    const char *delay = flag_value(arguments, "retry-delay");
    if (!delay || is_zero(delay))
        return true;
    const bool is_alone =
        is_single_call && !steady_options_is_set(arguments->options, "group") &&
        !steady_options_is_set(arguments->options, "rate") && !flag_is_on(arguments, "paginate") &&
        !flag_value(arguments, "page-cursor") && !flag_value(arguments, "page-link");
    const char *outer = complain_at("--retry-delay");
    const bool is_set = imply_waits(arguments, delay, delay);
    complain_at(outer);
    return is_set && (!is_alone || imply_option(arguments, "throttle", "false"));
}

static bool imply_retries(struct arguments *arguments, bool is_single_call)
{
    int64_t retries = 0;
    if (!imply_delay(arguments, is_single_call) ||
        !flag_number(arguments, "retry", 0, INT64_MAX, &retries))
        return false;
    if (retries == 0)
        return true;
    return (steady_options_is_set(arguments->options, "base-delay") ||
            imply_waits(arguments, "1s", "10m")) &&
           imply_reserve(arguments, retries) &&
           imply_option(arguments, "deadline-per-attempt", "true") &&
           (!is_single_call || outlast_breaker(arguments));
}

static bool imply_authorities(struct arguments *arguments)
{
    if (steady_options_is_set(arguments->options, "cacert"))
        return true;
    const char *bundle = getenv("CURL_CA_BUNDLE");
    if (bundle && *bundle)
        return access(bundle, R_OK) == 0
                   ? set_option(arguments, "cacert", bundle)
                   : complain_errno("cannot read %s, which CURL_CA_BUNDLE names", bundle);
    /* Other programs share this variable, and they pass over a file that is gone. */
    bundle = getenv("SSL_CERT_FILE");
    return !bundle || access(bundle, R_OK) != 0 || set_option(arguments, "cacert", bundle);
}

bool imply_curl_options(struct arguments *arguments, const struct command *command)
{
    return imply_retries(arguments, !command->name) &&
           (command->shares < SHARES_SENDING ||
            (imply_authorities(arguments) &&
             imply_option(arguments, "deadline-includes-bodies", "false")));
}
