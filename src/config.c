#include "config.h"

#include "input.h"
#include "say.h"

#include <string.h>

static const char blanks[] = " \t";

/* curl drops what follows a blank, and so sends a part of the value. */
static const char *end_value(const char *name, char *value)
{
    char *rest = value;
    const char *flaw = cut_word(&rest);
    if (!flaw && *rest && *rest != '#')
        return "more follows a value; put one with blanks in double quotes, and each flag on a "
               "line "
               "of its own";
    const bool is_header =
        strcmp(name, "-H") == 0 || strcmp(name + strspn(name, "-"), "header") == 0;
    return !flaw && is_header ? no_break_space_in(value) : flaw;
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
    const char *flaw = no_break_space_in(line);
    if (!flaw && has_value)
        flaw = end_value(line, value);
    return !flaw || complain("%s", flaw);
}
