/* steady manual: the man page, made from the same tables as the parser. */
#include "help.h"
#include "output.h"

#include <stdio.h>
#include <string.h>

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B http_proxy, https_proxy, all_proxy, no_proxy\n"
    "The proxy, as in curl, unless \\-\\-proxy is given.\n"
    ".TP\n.B CURL_CA_BUNDLE, SSL_CERT_FILE\n"
    "The certificate authorities to trust, unless \\-\\-cacert is given.\n"
    ".TP\n.B HOME, NETRC\n"
    "The folder of .netrc, or the file to read in its place, under \\-n.\n"
    ".TP\n.B TMPDIR\n"
    "Where a large reply is kept until it is whole, and a large body from a pipe.\n"
    ".TP\n.B TRACEPARENT, TRACESTATE, OTEL_SERVICE_NAME\n"
    "With \\-\\-spans: the trace to join, and the name of the service in the spans.\n"
    ".SH SEE ALSO\n"
    ".BR curl (1)\n";

/* Prints one line of text so that roff takes none of it for markup, and returns what follows. */
static const char *print_line(const char *text)
{
    static const char special[] = "\\-'\"`~^";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                          "\\(ga", "\\(ti", "\\(ha"};
    printf("\\&");
    for (; *text && *text != '\n'; text++) {
        const char *found = strchr(special, *text);
        if (found)
            printf("%s", escapes[found - special]);
        else
            putchar(*text);
    }
    putchar('\n');
    return *text ? text + 1 : text;
}

static void print_paragraphs(const struct command *command)
{
    print_line(command->summary);
    for (const char *text = command->description ? command->description : ""; *text;) {
        puts(".PP");
        if (*text != ' ') {
            text = print_line(text);
            continue;
        }
        puts(".EX");
        while (*text == ' ')
            text = print_line(text);
        puts(".EE");
    }
}

static void print_flag(const struct flag *flag)
{
    char text[FLAG_TEXT_SIZE];
    format_flag(flag, text);
    printf(".TP\n.B ");
    print_line(text);
    explain_flag(flag, text);
    print_line(text);
}

static void print_subcommand(const struct command *command)
{
    static const char *const shared[] = {
        [SHARES_HELP] = "",
        [SHARES_OPTIONS] =
            ".PP\nIt takes the flags from Retries to Connections, \\-m and \\-\\-retry.\n",
        [SHARES_SENDING] = ".PP\nIt takes the flags from Retries on.\n",
    };
    printf(".SS steady %s\n", command->name);
    print_paragraphs(command);
    printf("%s", shared[command->shares]);
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        print_flag(flag);
}

static int run(struct arguments *arguments)
{
    (void)arguments;
    printf(".TH STEADY 1 \"\" \"libsteady %s\" \"User Commands\"\n.nh\n.ad l\n", steady_version());
    puts(".SH NAME\nsteady \\- make HTTP calls that are retried only when that is safe");
    puts(".SH SYNOPSIS\n.nf");
    for (size_t i = 0; commands[i]; i++) {
        char usage[FLAG_TEXT_SIZE];
        format_usage(commands[i], usage);
        print_line(usage);
    }
    puts(".fi\n.SH DESCRIPTION");
    print_paragraphs(&call_command);
    puts(".SH OPTIONS");
    struct flag_list flag_list;
    list_flags(&flag_list, &call_command);
    for (size_t i = 0; i < flag_list.count; i++) {
        if (flag_list.flags[i].topic)
            printf(".SS %s\n", flag_list.flags[i].topic);
        print_flag(&flag_list.flags[i]);
    }
    puts(".SH SUBCOMMANDS");
    for (size_t i = 1; commands[i]; i++)
        print_subcommand(commands[i]);
    printf("%s", closing);
    return finish_printing();
}

const struct command manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "Print the man page, as roff.",
    .run = run,
};
