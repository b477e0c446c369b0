#include "config.h"

#include "input.h"
#include "say.h"

#include <string.h>

static const char blanks[] = " \t";

/* curl drops what follows a blank, and so sends a part of the value. */
static bool end_value(char *value)
{
    if (has_typeset_quote(value))
        return complain("a value starts with a typeset quote; use the plain \"");
    char *rest = value + strcspn(value, blanks);
    if (*value == '"')
        rest = unquote(value);
    else if (*rest)
        *rest++ = '\0';
    if (!rest)
        return complain("a double quote is not closed");
    rest += strspn(rest, blanks);
    return !*rest || *rest == '#' ||
           complain("more follows a value; put one with blanks in double quotes, and each flag on "
                    "a line of its own");
}

bool config_split(char *line, struct config_line *parts)
{
    *parts = (struct config_line){0};
    if (!*line || strchr("#/*", *line))
        return true;
    const char *separators = *line == '-' ? blanks : " \t=:";
    char *end = line + strcspn(line, strncmp(line, "--", 2) == 0 ? " \t=" : separators);
    char *value = *end ? end + 1 + strspn(end + 1, separators) : end;
    *end = '\0';
    if (strncmp(line, "http", 4) == 0 && strncmp(value, "//", 2) == 0)
        return complain("a URL needs its flag, as in url = \"https://example.com/\"");
    const bool has_value = *value && *value != '#';
    *parts = (struct config_line){line, has_value ? value : NULL};
    return !has_value || end_value(value);
}
