/* What a subcommand declares. Parsing, --help, the man page and completion all read it. */
#ifndef COMMAND_COMMAND_H
#define COMMAND_COMMAND_H

#include "flags.h"

enum exit_status {
    EXIT_SUCCEEDED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* nothing was sent */
    EXIT_UNKNOWN = 3
};

/* The flags that a command takes besides its own. Each kind includes the one before. */
enum shared_flags {
    SHARES_HELP,
    SHARES_OPTIONS, /* every library option, -m and --retry */
    SHARES_SENDING  /* -H, -s, -v, secrets, --metrics and tracing: see session.h */
};

struct command {
    const char *name;     /* NULL for the single call */
    const char *operands; /* for the usage line: "FILE" */
    size_t min_operands;  /* checked before run is called */
    size_t max_operands;
    const char *summary;     /* one sentence */
    const char *description; /* paragraphs, a line each; one that starts with a space is verbatim */
    const char *words;       /* what completion offers as operands, "a b c"; NULL for files */
    const struct flag *flags; /* ends with {0}, or NULL */
    enum shared_flags shares;
    int (*run)(struct arguments *arguments); /* returns an exit status */
};

/* The single call, then the subcommands, then NULL. */
extern const struct command *const commands[];

extern const struct command batch_command;
extern const struct command call_command;
extern const struct command completion_command;
extern const struct command journal_command;
extern const struct command manual_command;
extern const struct command simulate_command;
extern const struct command status_command;
extern const struct command worker_command;

#endif
