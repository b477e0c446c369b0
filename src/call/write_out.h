/* -w: facts about a finished call, in curl's notation. */
#ifndef COMMAND_WRITE_OUT_H
#define COMMAND_WRITE_OUT_H

#include "../flags.h"
#include "variables.h"

/* Sets *format to that of -w, or to NULL, once its variables are checked. False after a complaint.
 */
bool write_out_prepare(struct arguments *arguments, const char **format);

/* False after a complaint. */
bool write_out(const char *format, const steady_result *result, const struct transfer *transfer);

#endif
