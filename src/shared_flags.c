/* The flags that several commands take, and the list that joins them to a command's own. */
#include "command.h"
#include "curl_options.h"
#include "headers.h"
#include "input.h"
#include "say.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool apply_from_file(struct arguments *arguments, const struct flag *flag, char *path)
{
    char *text = read_text(path);
    if (!text)
        return false;
    size_t length = strlen(text);
    while (length > 0 && strchr("\r\n", text[length - 1]))
        text[--length] = '\0';
    const bool is_set = set_option(arguments, flag->option, text);
    free(text);
    return is_set;
}

static bool apply_from_environment(struct arguments *arguments, const struct flag *flag, char *name)
{
    const char *value = read_variable(flag->name, name);
    return value && set_option(arguments, flag->option, value);
}

static const struct flag help_flags[] = {
    {"help", 'h', NULL, .help = "Show this help.", .preset = "true", .topic = "About"},
    {"version", 'V', NULL, .help = "Show the versions of steady and libcurl.", .preset = "true"},
    {0},
};

static const struct flag policy_flags[] = {
    {"max-time", 'm', "DURATION", .help = "The same as --deadline, with 0 for none.",
     .option = "deadline", .apply = apply_time_limit, .topic = "Names from curl"},
    {"retry", 0, "N",
     .help = "Retry up to N times as curl does: after 1 s, doubling up to 10 minutes, and each "
             "attempt with an automatic deadline of its own.",
     .option = "max-attempts", .apply = apply_retry},
    {"retry-delay", 0, "DURATION",
     .help = "Wait this long before each retry, instead of doubling."},
    {"retry-connrefused", 0, NULL, .help = "Does nothing: a refused connection is always retried."},
    {0},
};

static const struct flag sending_flags[] = {
    {"location", 'L', NULL, .help = "The same as --follow-redirects.",
     .option = "follow-redirects"},
    {"max-redirs", 0, "N", .help = "The same as --max-redirects.", .option = "max-redirects",
     .apply = apply_max_redirects},
    {"basic", 0, NULL, .help = "Does nothing: --user is always basic authentication."},
    {"config", 'K', "FILE", .help = "Read more flags from a file, one on each line."},
    {"disable", 'q', NULL, .help = "Does nothing: .curlrc is never read."},
    {"oauth2-bearer", 0, "TOKEN", .help = "The same as --bearer.", .option = "bearer"},
    {"pass", 0, "PASSWORD", .help = "The same as --key-password.", .option = "key-password"},
    {"pinnedpubkey", 0, "PIN", .help = "The same as --pinned-pubkey.", .option = "pinned-pubkey"},
    {"proto", 0, "LIST", .help = "Set --protocols in curl's notation, such as =https or -http.",
     .option = "protocols", .apply = apply_proto},
    {"tlsv1.2", 0, NULL, .help = "The same as --tls-min 1.2.", .option = "tls-min",
     .preset = "1.2"},
    {"tlsv1.3", 0, NULL, .help = "The same as --tls-min 1.3.", .option = "tls-min",
     .preset = "1.3"},
    {"ipv4", '4', NULL, .help = "The same as --ip-version 4.", .option = "ip-version",
     .preset = "4"},
    {"ipv6", '6', NULL, .help = "The same as --ip-version 6.", .option = "ip-version",
     .preset = "6"},
    {"http1.1", 0, NULL, .help = "The same as --http-version 1.1.", .option = "http-version",
     .preset = "1.1"},
    {"http2", 0, NULL, .help = "The same as --http-version auto.", .option = "http-version",
     .preset = "auto"},
    {"http2-prior-knowledge", 0, NULL, .help = "The same as --http-version 2-prior-knowledge.",
     .option = "http-version", .preset = "2-prior-knowledge"},

    {"header", 'H', "HEADER|@FILE",
     .help = "Send \"Name: value\". \"Name:\" removes a header and \"Name;\" sends it empty. A "
             "file holds "
             "one on each line.",
     .apply = apply_header, .topic = "Headers"},
    {"referer", 'e', "URL", .help = "Send this Referer.", .apply = apply_referer},
    {"cookie", 'b', "NAME=VALUE", .help = "Send this cookie.", .apply = apply_cookie},
    {"header-env", 0, "NAME=VARIABLE", .help = "Send a header whose value is in the environment.",
     .apply = apply_header_from_environment},

    {"silent", 's', NULL, .help = "Say nothing about progress, waits or the outcome.",
     .topic = "Watching"},
    {"show-error", 'S', NULL, .help = "With -s, still say why a call did not succeed."},
    {"verbose", 'v', NULL, .help = "Show each attempt and its headers, with secrets hidden."},
    {"metrics", 0, "FILE", .help = "Write the group's metrics as Prometheus text."},
    {"spans", 0, "FILE",
     .help = "Append spans as lines of OTLP/JSON, and send a traceparent header."},
    {"traceparent", 0, "VALUE",
     .help = "Join this W3C trace. With --spans, TRACEPARENT is the default."},
    {"tracestate", 0, "VALUE",
     .help = "Pass on this trace state. With --spans, TRACESTATE is the default."},
    {0},
};

/* What the command line adds to a library option of the same name. */
static const struct flag option_extras[] = {
    {"user", 'u', .apply = apply_user},
    {"user-agent", 'A', .apply = NULL},
    {"cert", 'E', .apply = apply_cert},
    {"proxy", 'x', .apply = NULL},
    {"connect-timeout", .apply = apply_time_limit},
    {"retry-max-time", .apply = apply_time_limit},
    {"resolve", .apply = apply_resolve},
};

static void add_flag(struct flag_list *flag_list, const struct flag *flag)
{
    assert(flag_list->count < MAX_FLAGS);
    flag_list->flags[flag_list->count++] = *flag;
}

static void add_flags(struct flag_list *flag_list, const struct flag *flags)
{
    for (; flags && flags->name; flags++)
        add_flag(flag_list, flags);
}

/* Other users can read a command line, so each secret can also come from a file or a variable. */
static void add_secret_sources(struct flag_list *flag_list)
{
    static const struct flag sources[] = {
        {"file", 0, "FILE", .help = "a file", .apply = apply_from_file},
        {"env", 0, "VARIABLE", .help = "the environment", .apply = apply_from_environment},
    };
    const char *topic = "Secrets kept off the command line";
    for (size_t i = 0; i < steady_option_count(); i++) {
        for (size_t j = 0; steady_option_is_secret(i) && j < COUNT(sources); j++, topic = NULL) {
            struct flag_text *text = &flag_list->texts[flag_list->count];
            struct flag flag = sources[j];
            flag.option = steady_option_describe(i, STEADY_OPTION_NAME);
            (void)snprintf(text->name, sizeof text->name, "%s-%s", flag.option, flag.name);
            (void)snprintf(text->help, sizeof text->help, "Read --%s from %s.", flag.option,
                           flag.help);
            flag.name = text->name;
            flag.help = text->help;
            flag.topic = topic;
            add_flag(flag_list, &flag);
        }
    }
}

static void add_options(struct flag_list *flag_list)
{
    const char *previous_topic = "";
    for (size_t i = 0; i < steady_option_count(); i++) {
        const char *name = steady_option_describe(i, STEADY_OPTION_NAME);
        const char *topic = steady_option_describe(i, STEADY_OPTION_TOPIC);
        struct flag flag = {.name = name};
        for (size_t j = 0; j < COUNT(option_extras); j++)
            if (strcmp(option_extras[j].name, name) == 0)
                flag = option_extras[j];
        flag.option = name;
        flag.value = steady_option_describe(i, STEADY_OPTION_VALUE);
        if (flag.value && strcmp(flag.value, "auto|true|false") == 0)
            flag.value = NULL; /* a switch, which also takes =auto */
        flag.help = steady_option_describe(i, STEADY_OPTION_HELP);
        flag.initial = steady_option_describe(i, STEADY_OPTION_DEFAULT);
        flag.topic = strcmp(topic, previous_topic) == 0 ? NULL : topic;
        previous_topic = topic;
        add_flag(flag_list, &flag);
    }
}

void list_flags(struct flag_list *flag_list, const struct command *command)
{
    flag_list->count = 0;
    add_flags(flag_list, command->flags);
    if (command->shares >= SHARES_OPTIONS) {
        add_options(flag_list);
        add_flags(flag_list, policy_flags);
    }
    if (command->shares >= SHARES_SENDING) {
        add_flags(flag_list, sending_flags);
        add_secret_sources(flag_list);
    }
    add_flags(flag_list, help_flags);
}
