/* What curl's flags and variables imply for the library's options. An option that was set by its
 * own name always stands. */
#include "command.h"
#include "say.h"

#include <stdlib.h>
#include <unistd.h>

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

static bool imply_retries(struct arguments *arguments, bool is_single_call)
{
    const char *delay = flag_value(arguments, "retry-delay");
    int64_t retries = 0;
    if ((delay && !is_zero(delay) && !imply_waits(arguments, delay, delay)) ||
        !flag_number(arguments, "retry", 0, INT64_MAX, &retries))
        return false;
    if (retries == 0)
        return true;
    return (steady_options_is_set(arguments->options, "base-delay") ||
            imply_waits(arguments, "1s", "10m")) &&
           imply_reserve(arguments, retries) && (!is_single_call || outlast_breaker(arguments));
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
           (command->shares < SHARES_SENDING || imply_authorities(arguments));
}
