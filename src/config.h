/* The lines of a file of flags, in the format of curl's -K. */
#ifndef COMMAND_CONFIG_H
#define COMMAND_CONFIG_H

#include <stdbool.h>

struct config_line {
    const char *name;  /* "header", "--header" or "-H"; NULL for a comment or an empty line */
    const char *value; /* or NULL */
};

/* Cuts a line without blanks around it into its parts. False after a complaint, which never shows
 * the value. */
bool config_split(char *line, struct config_line *parts);

#endif
