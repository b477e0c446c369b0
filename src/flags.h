/* Reading a command line. */
#ifndef COMMAND_FLAGS_H
#define COMMAND_FLAGS_H

#include <steady/steady.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct arguments;
struct command;

/* Most flags are like {"report", 0, "FILE", .help = "..."}, and read with flag_value or flag_is_on.
 */
struct flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what it takes: "FILE", "a|b"; NULL for a switch, which has a --no- form */
    const char *help;
    const char *option; /* the library option that it sets */
    const char *preset; /* for a switch: what it sets that option to, instead of true or false */
    bool (*apply)(struct arguments *arguments, const struct flag *flag, char *value);
    const char *topic;   /* starts a new heading */
    const char *initial; /* the default, for help */
};

enum {
    MAX_FLAGS = 256,
    FLAG_NAME_SIZE = 48
};

/* Every flag of one command: its own, the shared ones, and the library's options. */
struct flag_list {
    struct flag flags[MAX_FLAGS];
    size_t count;
    struct flag_text {
        char name[FLAG_NAME_SIZE];
        char help[2 * FLAG_NAME_SIZE];
    } texts[MAX_FLAGS]; /* of the flags that are in no table */
};

struct given_flag {
    const char *name;
    const char *value; /* "true" or "false" for a switch */
};

struct header {
    char *name;
    const char *value; /* NULL removes the header */
};

struct arguments {
    steady_options *options;  /* as the flags set them; a command may set more */
    struct given_flag *given; /* the flags with neither option nor apply, in order */
    size_t given_count;
    const char **operands;
    size_t operand_count;
    struct header *headers; /* from -H and its kin, in order */
    size_t header_count;
    struct kept_text *kept;
};

void list_flags(struct flag_list *flag_list, const struct command *command);

/* Whether --no-NAME exists too. */
bool flag_is_negatable(const struct flag *flag);

/* False after a complaint. Free the arguments either way. */
bool arguments_parse(struct arguments *arguments, const struct command *command, int argc,
                     char **argv);
void arguments_free(struct arguments *arguments);

/* The last value given to a flag, or NULL. */
const char *flag_value(const struct arguments *arguments, const char *name);

/* How often a flag was given. */
size_t flag_count(const struct arguments *arguments, const char *name);

/* Whether a switch was given, and not turned off again. */
bool flag_is_on(const struct arguments *arguments, const char *name);

/* Reads a flag as a whole number, leaving *number alone if it is absent. False after a complaint.
 */
bool flag_number(const struct arguments *arguments, const char *name, int64_t min, int64_t max,
                 int64_t *number);

/* Whether a word is in a list with blanks between its entries. "a*" stands for all that start so.
 */
bool is_listed(const char *list, const char *word, size_t length);

/* Whether a number such as 0 or 0.0 is written there. */
bool is_zero(const char *text);

/* As flag_number, for the text that a flag was given. */
bool parse_number(const char *name, const char *text, int64_t min, int64_t max, int64_t *number);

/* Sets a library option. False after a complaint. */
bool set_option(struct arguments *arguments, const char *name, const char *value);

bool option_is_on(const struct arguments *arguments, const char *option);

/* As set_option, unless the option has been set. */
bool imply_option(struct arguments *arguments, const char *name, const char *value);

/* Records a flag as if it had been given last. The texts are not copied. False after a complaint.
 */
bool set_flag(struct arguments *arguments, const char *name, const char *value);

/* Three texts joined, which live as long as the arguments. NULL after a complaint. */
char *keep_text(struct arguments *arguments, const char *first, const char *separator,
                const char *second);

/* Overwrites an argument, to take it out of the process list. */
void hide_argument(char *argument);

#endif
