/* --help and --version. Each returns an exit status. */
#ifndef COMMAND_HELP_H
#define COMMAND_HELP_H

#include "command.h"

int print_help(const struct command *command);
int print_version(void);

enum {
    FLAG_TEXT_SIZE = 512
};

/* "-o, --output FILE", or "--[no-]breaker". */
void format_flag(const struct flag *flag, char text[FLAG_TEXT_SIZE]);

/* The flag's help, with its default. */
void explain_flag(const struct flag *flag, char text[FLAG_TEXT_SIZE]);

/* "steady batch [flags] FILE". */
void format_usage(const struct command *command, char text[FLAG_TEXT_SIZE]);

#endif
