/* Reading what flags name: files, standard input ("-") and the environment. */
#ifndef COMMAND_INPUT_H
#define COMMAND_INPUT_H

#include <stdbool.h>
#include <stddef.h>

/* What to call a path in a message. */
const char *input_name(const char *path);

/* A descriptor for the caller to close, or -1 after a complaint. Standard input is given once. */
int open_input(const char *path);

/* Takes the next bytes of a file. False after a complaint. */
typedef bool piece_fn(const char *bytes, size_t length, void *user);

/* Hands over the rest of an open file in pieces, and closes it. False after a complaint, also for
 * a descriptor of -1. */
bool read_pieces(int fd, const char *path, piece_fn *take, void *user);

/* The length of the UTF-8 byte order mark that the bytes start with, or 0. */
size_t bom_length(const char *bytes, size_t length);

/* A text file of at most 1 MiB without its byte order mark, for the caller to free(). NULL after a
 * complaint. */
char *read_text(const char *path);

/* Cuts the first line off such a text, without the blanks around it. *rest is NULL after the last.
 */
char *next_line(char **rest);

/* Ends the word at *rest in place, and moves *rest to the next. A word in double quotes loses them,
 * and has curl's backslash escapes. Returns what is wrong with it, or NULL. */
const char *cut_word(char **rest);

/* Text that was copied from a web page often has one. Returns words that say so, or NULL. */
const char *no_break_space_in(const char *text);

/* A variable that a flag names, or NULL after a complaint if it is unset or empty. */
const char *read_variable(const char *flag_name, const char *name);

#endif
