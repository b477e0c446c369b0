/* What the single call takes, and how --help and the man page describe it. */
#include "../command.h"
#include "call.h"

static const struct flag flags[] = {
    {"request", 'X', "METHOD", .help = "The method, instead of the one that the body implies.",
     .topic = "The request"},
    {"url", 0, "URL", .help = "The URL, as a flag."},
    {"data", 'd', "DATA|@FILE",
     .help = "POST form data. Pieces are joined with &, and a file loses its line breaks."},
    {"data-ascii", 0, "DATA|@FILE", .help = "The same as --data."},
    {"data-binary", 0, "DATA|@FILE", .help = "As --data, with a file sent exactly as it is."},
    {"data-raw", 0, "DATA", .help = "As --data, with no meaning for @."},
    {"data-urlencode", 0, "[NAME]=TEXT|[NAME]@FILE", .help = "As --data, with the text escaped."},
    {"json", 0, "DATA|@FILE", .help = "POST JSON, and ask for JSON back."},
    {"form", 'F', "NAME=TEXT|@FILE|<FILE",
     .help = "POST a multipart field: text, an attached file, or a file's text. ;type= and "
             ";filename= may follow."},
    {"form-string", 0, "NAME=TEXT", .help = "As --form, with no meaning for @, < or ;."},
    {"upload-file", 'T', "FILE",
     .help = "PUT a file. Its name is appended to a URL that ends in a slash."},
    {"get", 'G', NULL, .help = "Put the data in the query, and send a GET."},
    {"url-query", 0, "[NAME]=TEXT|[NAME]@FILE",
     .help = "Append to the query, escaped unless it starts with +."},
    {"head", 'I', NULL, .help = "Send a HEAD, and print the reply's headers."},
    {"range", 'r', "FIRST-LAST", .help = "Ask for these bytes only."},
    {"globoff", 'g', NULL,
     .help = "Send braces and ranges in the URL as they are. Without it, such a URL is refused."},
    {"netrc", 'n', NULL, .help = "Take the login for the URL's host from ~/.netrc."},
    {"netrc-optional", 0, NULL, .help = "As --netrc, if that file exists."},
    {"netrc-file", 0, "FILE", .help = "As --netrc, from this file."},
    {"idempotency-key", 0, "KEY",
     .help = "Send this key instead of a random one. It is your word that the server honours it, "
             "so the write may be repeated."},
    {"first-sent", 0, "UNIX-TIME",
     .help = "Repeat a write that was first sent then and ended unknown. It stays unknown until "
             "the server settles it, and is not sent once its key is older than --key-retention."},

    {"output", 'o', "FILE",
     .help = "Stream a successful reply's body here, with no size limit. A regular file is "
             "replaced only on success.",
     .topic = "The reply"},
    {"remote-name", 'O', NULL, .help = "As --output, to a file named like the URL's last part."},
    {"output-dir", 0, "PATH", .help = "The folder for the file of -o or -O."},
    {"create-dirs", 0, NULL, .help = "Create the folders that lead to that file."},
    {"continue-at", 'C', "-",
     .help = "Keep what a broken download brought, and go on from it next time if the server "
             "proves that it is the same file."},
    {"remove-on-error", 0, NULL, .help = "Does nothing: no part of a failed download is left."},
    {"no-buffer", 'N', NULL, .help = "Print the body as it arrives, not once it is whole."},
    {"events", 0, NULL,
     .help = "Print a JSON line for each server-sent event, with event, id and data. A GET "
             "reconnects until the server answers 204."},
    {"include", 'i', NULL, .help = "Put the reply's headers before its body."},
    {"show-headers", 0, NULL, .help = "The same as --include."},
    {"dump-header", 'D', "FILE", .help = "Write the reply's headers here."},
    {"fail", 'f', NULL, .help = "Print no body unless the call succeeded."},
    {"fail-with-body", 0, NULL, .help = "Save the body of an error to the file of -o too."},
    {"write-out", 'w', "FORMAT|@FILE",
     .help = "Print this afterwards, filling in variables such as %{http_code}, %{time_total}, "
             "%{outcome} and %header{name}. %{json} shows them all."},
    {"report", 0, "FILE",
     .help = "Write the outcome, the key and each attempt as one JSON object."},
    {"progress-bar", '#', NULL, .help = "Does nothing: a terminal shows progress on one line."},
    {"no-progress-meter", 0, NULL, .help = "Show no progress on a terminal."},
    {"paginate", 0, NULL, .help = "Follow Link: rel=next, and print each page."},
    {"page-cursor", 0, "NAME=MEMBER",
     .help = "Paginate by copying a member of each JSON page, such as meta.next or data.-1.id, "
             "to this query parameter."},
    {"page-link", 0, "MEMBER",
     .help =
         "Paginate by following the URL in a member of each JSON page, such as @odata.nextLink."},
    {"page-while", 0, "MEMBER", .help = "Go on only while this member, such as has_more, is true."},
    {"max-pages", 0, "N", .help = "Stop after this many pages."},
    {0},
};

const struct command call_command = {
    .operands = "URL",
    .max_operands = 1,
    .summary = "Make an HTTP call, and repeat it only when that is useful, safe, in time and "
               "affordable.",
    .description =
        "Standard output gets the body of the last complete reply. The exit status is:\n"
        "  0  succeeded\n"
        "  1  failed: nothing changed on the server\n"
        "  2  bad usage or input: nothing was sent\n"
        "  3  unknown: a write may have been applied, so find out before sending it again\n"
        "A write that succeeded, but whose reply or report could not be saved, also gives 3.\n"
        "A POST or PATCH whose reply was lost is repeated only under --server-dedupes, a "
        "--profile or your own --idempotency-key:\n"
        "  steady --idempotency-key order-7 --json @order.json URL\n"
        "A DURATION is like 250ms, 1.5s or 2m, and a bare number is seconds. A SIZE takes k, M or "
        "G. A file to send or to save to may be -, for standard input or output.\n",
    .flags = flags,
    .shares = SHARES_SENDING,
    .run = run_call,
};
