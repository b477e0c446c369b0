/* -F and --form-string, in curl's notation. */
#include "../say.h"
#include "../spool.h"
#include "data.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct part {
    const char *name;
    char source;         /* '@' attaches a file, '<' takes the text from one, 0 has it inline */
    const char *content; /* or the file's path */
    const char *filename;
    const char *type;
};

static const char *guess_type(const char *filename, const char *otherwise)
{
    static const char *const types[][2] = {
        {".csv", "text/csv"},          {".gif", "image/gif"},       {".htm", "text/html"},
        {".html", "text/html"},        {".jpeg", "image/jpeg"},     {".jpg", "image/jpeg"},
        {".json", "application/json"}, {".pdf", "application/pdf"}, {".png", "image/png"},
        {".svg", "image/svg+xml"},     {".txt", "text/plain"},      {".xml", "application/xml"},
    };
    const char *extension = strrchr(filename, '.');
    for (size_t i = 0; extension && i < COUNT(types); i++)
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return otherwise;
}

/* Ends the word at *rest, which runs to a semicolon or is in double quotes, and moves *rest to the
 * next word, or to NULL. */
static char *take_word(char **rest)
{
    char *word = *rest;
    char *end = word + 1;
    while (*word == '"' && *end && *end != '"')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    if (*word != '"' || !*end || (end[1] && end[1] != ';'))
        return strsep(rest, ";");
    *rest = end[1] ? end + 2 : NULL;
    char *out = word;
    for (const char *in = word + 1; in < end; in++) {
        if (in[0] == '\\' && (in[1] == '"' || in[1] == '\\'))
            in++;
        *out++ = *in;
    }
    *out = '\0';
    return word;
}

static bool skip_prefix(char **text, const char *prefix)
{
    char *start = *text + strspn(*text, " ");
    if (strncasecmp(start, prefix, strlen(prefix)) != 0)
        return false;
    *text = start + strlen(prefix);
    return true;
}

/* curl drops what follows a semicolon that it cannot read, which loses part of a value. */
static bool parse_value(char *rest, struct part *part)
{
    if (*rest == '@' || *rest == '<')
        part->source = *rest++;
    part->content = take_word(&rest);
    for (bool follows_type = false; rest;) {
        if (skip_prefix(&rest, "filename=")) {
            part->filename = take_word(&rest);
            follows_type = false;
        } else if (skip_prefix(&rest, "type=")) {
            part->type = strsep(&rest, ";");
            follows_type = true;
        } else if (follows_type && !skip_prefix(&rest, "headers=") &&
                   !skip_prefix(&rest, "encoder=")) {
            rest[-1] = ';'; /* a parameter of the type, such as its charset */
            strsep(&rest, ";");
        } else {
            return complain("-F %s: only type= and filename= may follow a semicolon; quote the "
                            "value, or use --form-string",
                            part->name);
        }
    }
    return true;
}

static bool add_file_part(struct part *part, steady_request *request)
{
    const bool is_attached = part->source == '@';
    if (is_attached && !part->filename)
        part->filename = basename(part->content);
    if (is_attached && !part->type)
        part->type =
            guess_type(part->filename, guess_type(part->content, "application/octet-stream"));
    struct spool spool = {0};
    bool is_good = spool_from_file(&spool, part->content);
    if (is_good && is_attached && spool.is_in_file) {
        char path[32];
        (void)snprintf(path, sizeof path, "/dev/fd/%d", spool.fd);
        steady_request_add_part_file(request, part->name, part->filename, part->type, path);
    } else if (is_good) {
        const char *bytes = spool_in_memory(&spool, "a field read with <, unlike one with @,");
        is_good = bytes != NULL;
        if (is_good)
            steady_request_add_part(request, part->name, part->filename, part->type, bytes,
                                    spool.length);
    }
    spool_free(&spool);
    return is_good;
}

static bool add_part(char *text, bool is_literal, steady_request *request)
{
    struct part part = {.name = strsep(&text, "=")};
    if (!text)
        return complain("-F and --form-string take NAME=VALUE");
    part.content = text;
    if (!is_literal && !parse_value(text, &part))
        return false;
    if (part.source)
        return add_file_part(&part, request);
    steady_request_add_part(request, part.name, part.filename, part.type, part.content,
                            strlen(part.content));
    return true;
}

bool set_multipart_body(const struct arguments *arguments, steady_request *request)
{
    bool is_good = true;
    for (size_t i = 0; is_good && i < arguments->given_count; i++) {
        const struct given_flag *given = &arguments->given[i];
        const bool is_literal = strcmp(given->name, "form-string") == 0;
        if (!is_literal && strcmp(given->name, "form") != 0)
            continue;
        char *text = strdup(given->value);
        is_good = text ? add_part(text, is_literal, request) : complain_no_memory();
        free(text);
    }
    return is_good;
}
