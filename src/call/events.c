#include "events.h"

#include "../output.h"
#include "../say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool events_check_flags(const struct arguments *arguments, bool has_pages)
{
    const char *path = flag_value(arguments, "output");
    if (path && !is_standard_output(path))
        return complain("--events prints to standard output; save it with > FILE");
    if (flag_is_on(arguments, "include") || flag_is_on(arguments, "show-headers") ||
        flag_is_on(arguments, "head"))
        return complain("--events prints no headers; -D FILE saves them");
    return !has_pages || complain("--events reads one stream, not pages");
}

char *events_line(const char *type, const char *id, const char *data, size_t length)
{
    char *quoted_type = steady_json_quote(type, strlen(type), NULL);
    char *quoted_id = *id ? steady_json_quote(id, strlen(id), NULL) : strdup("null");
    char *quoted_data = steady_json_quote(data, length, NULL);
    char *line = NULL;
    if (!quoted_type || !quoted_id || !quoted_data ||
        asprintf(&line, "{\"event\":%s,\"id\":%s,\"data\":%s}\n", quoted_type, quoted_id,
                 quoted_data) < 0) {
        line = NULL;
        complain_no_memory();
    }
    free(quoted_type);
    free(quoted_id);
    free(quoted_data);
    return line;
}
