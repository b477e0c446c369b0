/* The input is the value of each deadline header in turn. */
#include "policy/deadline.h"

#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static const char *const names[] = {
    [SY_DEADLINE_REQUEST_TIMEOUT] = "x-request-timeout-ms",
    [SY_DEADLINE_GRPC] = "Grpc-Timeout",
    [SY_DEADLINE_CONNECT] = "Connect-Timeout-Ms",
    [SY_DEADLINE_ENVOY] = "x-envoy-expected-rq-timeout-ms",
};

static void check_amount(enum sy_deadline_header header, const char *text, int64_t time_us)
{
    static const char letters[] = "numSMH";
    static const long double units_us[] = {1e-3L, 1, 1e3L, 1e6L, 6e7L, 3.6e9L};
    char *end = NULL;
    const long double count = strtold(text, &end);
    const char *letter = strchr(letters, header == SY_DEADLINE_GRPC ? *end++ : 'm');
    require(letter && *letter && !end[strspn(end, " \t")]);
    const long double exact_us = count < 0 ? 0 : count * units_us[letter - letters];
    require(time_us < exact_us + 2);
    require(time_us > exact_us - 2 || time_us >= SY_NEVER / 1000);
}

/* A service that passes a deadline on never grants more time than it was given. */
static void check_passing_on(int64_t time_us)
{
    for (enum sy_deadline_header header = 0; header < SY_COUNT(names); header++) {
        char value[SY_DEADLINE_VALUE_SIZE];
        int64_t passed_us = 0;
        if (!sy_deadline_format(header, time_us, value)) {
            require(time_us == SY_NEVER);
            continue;
        }
        require(sy_deadline_parse(names[header], value, &passed_us));
        require(passed_us > 0 && passed_us <= sy_max(time_us, SY_MILLISECOND));
    }
}

void fuzz_deadline(struct input input)
{
    for (enum sy_deadline_header header = 0; header < SY_COUNT(names); header++) {
        int64_t time_us = -1;
        if (sy_deadline_parse(names[header], input.text, &time_us)) {
            require(time_us >= 0);
            check_amount(header, input.text, time_us);
            check_passing_on(time_us);
        } else {
            require(time_us == -1);
        }
    }
    int64_t time_us = 0;
    require(!sy_deadline_parse(input.text, "1", &time_us) || strcasestr(input.text, "-timeout-ms"));
}
