/* Lines for a person, on standard error. Control characters in them are replaced. */
#ifndef COMMAND_SAY_H
#define COMMAND_SAY_H

#include <stdio.h>
#include <steady/steady.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Writes the line as it is. */
void say(const char *format, ...) PRINTF_LIKE;

/* Each writes "steady: " and the line, and returns false for the caller to pass on. */
bool complain(const char *format, ...) PRINTF_LIKE;
bool complain_errno(const char *format, ...) PRINTF_LIKE; /* adds the words for errno */
bool complain_no_memory(void);
bool complain_of(steady_error *error); /* and frees it */

/* Puts all further lines in a stream, for one who must not block; NULL is standard error again. */
void say_into(FILE *stream);

/* From now on each line names this place, such as a file's line, until it is NULL. The text is not
 * copied. Returns the place before. */
const char *complain_at(const char *place);

/* For a terminal: a line that the next one overwrites. */
void say_in_passing(const char *format, ...) PRINTF_LIKE;

/* Erases that line, if it is showing. */
void say_no_more(void);

#endif
