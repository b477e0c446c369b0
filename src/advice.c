#include "advice.h"

#include "flags.h"
#include "say.h"

#include <string.h>

/* Flags of curl that are left out on purpose. */
static const struct {
    const char *flags[3];
    const char *instead;
} advice[] = {
    {{"-k", "--insecure"}, "certificates are always verified; trust one with --cacert FILE"},
    {{"-w", "--write-out"}, "--report FILE gives the status, the timings and each attempt"},
    {{"-O", "--remote-name"}, "name the file with -o FILE"},
    {{"-C", "--continue-at"}, "-o resumes a broken download by itself, within one call"},
    {{"-N", "--no-buffer"}, "-o - streams to standard output"},
    {{"-Z", "--parallel", "--next"}, "steady batch makes many calls"},
    {{"--location-trusted"}, "credentials never follow a redirect to another origin; use -L"},
    {{"--noproxy"}, "use --proxy '' or the no_proxy variable"},
    {{"--retry-delay"}, "use --base-delay, --max-delay and --jitter"},
    {{"--retry-max-time"}, "--deadline covers every attempt and wait"},
    {{"--retry-connrefused"}, "a refused connection is always retried"},
    {{"--retry-all-errors"},
     "transient errors are retried where that is safe; --server-dedupes makes a write safe"},
};

static const char *find_advice(const char *argument, size_t length)
{
    for (size_t i = 0; i < COUNT(advice); i++)
        for (size_t j = 0; j < COUNT(advice[i].flags) && advice[i].flags[j]; j++)
            if (strlen(advice[i].flags[j]) == length &&
                memcmp(advice[i].flags[j], argument, length) == 0)
                return advice[i].instead;
    return "see --help";
}

bool refuse_flag(const char *argument, size_t length)
{
    return complain("there is no flag %.*s: %s", (int)length, argument,
                    find_advice(argument, length));
}
