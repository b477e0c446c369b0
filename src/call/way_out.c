#include "way_out.h"

#include <string.h>

static const char *after_permanent(const struct arguments *arguments, const steady_result *result,
                                   bool is_unknown)
{
    if (steady_result_fault(result) == STEADY_FAULT_TOO_LARGE && !flag_is_on(arguments, "events"))
        return is_unknown ? " For later calls, --max-response-size sets the limit."
                          : " --max-response-size sets the limit, and -o FILE has none.";
    if (steady_result_fault(result) == STEADY_FAULT_TLS && !is_unknown)
        return " If the server has an authority of its own, trust it with --cacert FILE.";
    if (steady_result_status(result) / 100 == 3 && steady_result_header(result, "Location") &&
        !option_is_on(arguments, "follow-redirects"))
        return is_unknown ? " For later calls, the flag for that is -L."
                          : " The flag for that is -L.";
    return "";
}

const char *way_out(const struct arguments *arguments, const steady_request *request,
                    const steady_result *result)
{
    /* Whoever is told that a write may have been applied must not be invited to run it again. */
    const bool is_unknown = steady_result_outcome(result) == STEADY_UNKNOWN;
    switch (steady_result_stop(result)) {
    case STEADY_STOP_PERMANENT:
        return after_permanent(arguments, result, is_unknown);
    case STEADY_STOP_UNSAFE:
        if (flag_is_on(arguments, "events") && steady_result_status(result) / 100 == 2)
            return "";
        if (!steady_request_is_write(request))
            return " With -o FILE, a download can start over.";
        return is_unknown ? " For later calls, the flags for keys are --server-dedupes and "
                            "--idempotency-key."
                          : "";
    case STEADY_STOP_DEADLINE:
        if (steady_options_is_set(arguments->options, "retry-max-time"))
            return " The limits are --retry-max-time and -m.";
        if (strstr(steady_result_message(result), " -m."))
            return is_unknown ? "" : " With -m 0 there is none.";
        return is_unknown ? " For later calls, -m SECONDS allows more time."
                          : " Allow more time with -m SECONDS, or any time with -m 0.";
    case STEADY_STOP_ATTEMPTS:
    case STEADY_STOP_BUDGET:
    case STEADY_STOP_CIRCUIT_OPEN:
        return is_unknown || flag_value(arguments, "retry") ? ""
                                                            : " --retry N keeps trying for longer.";
    default:
        return "";
    }
}
