#include "split.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct split {
    struct splitter *splitter;
    char *at; /* the free part of the room */
    steady_json id;
    steady_json json;
    steady_json meta;
    steady_json scope;
    bool names_a_queue;
};

void splitter_start(struct splitter *splitter, steady_client *client)
{
    const steady_options *options = steady_client_options(client);
    *splitter = (struct splitter){
        .client = client,
        .has_content_type = steady_headers_get(steady_options_headers(options), "Content-Type")};
    steady_options_get(options, "key-header", splitter->key_header, sizeof splitter->key_header);
}

static void write_text(struct split *split, const char *text, size_t length)
{
    split->at = mempcpy(split->at, text, length);
}

static char *end_part(struct split *split, char *start)
{
    *split->at++ = '\0';
    return start;
}

static char *add_typed(struct split *split, steady_json value)
{
    char *start = split->at;
    write_text(split, value.start, value.length);
    return end_part(split, start);
}

static char *add_decoded(struct split *split, steady_json value)
{
    char *start = split->at;
    split->at += steady_json_text(value, start, value.length + 1);
    return end_part(split, start);
}

/* What stands in the head for a member, or NULL if that is the member as it is. */
static const char *stand_in(struct split *split, const char *name, steady_json value)
{
    const bool is_json = strcmp(name, "json") == 0;
    const bool is_form = strcmp(name, "form") == 0;
    if (strcmp(name, "meta") == 0) {
        split->meta = value;
        return "";
    }
    if (value.type == STEADY_JSON_NULL)
        return "";
    if (strcmp(name, "id") == 0) {
        split->id = value;
        return "";
    }
    split->names_a_queue |= strcmp(name, "queue") == 0;
    if (strcmp(name, "scope") == 0)
        split->scope = value;
    if (is_json)
        split->json = value;
    if ((is_json || is_form) && !split->splitter->has_content_type)
        return is_json ? "\"json\":0," : "\"form\":{},";
    return is_json || is_form || strcmp(name, "body") == 0 ? "\"body\":\"\"," : NULL;
}

static char *add_head(struct split *split, steady_json object)
{
    char *start = split->at;
    steady_json name;
    steady_json value;
    write_text(split, "{", 1);
    for (size_t cursor = 0; steady_json_next(object, &cursor, &name, &value);) {
        char word[16];
        steady_json_text(name, word, sizeof word);
        const char *other = stand_in(split, word, value);
        if (other) {
            write_text(split, other, strlen(other));
        } else {
            write_text(split, name.start, (size_t)(value.start + value.length - name.start));
            write_text(split, ",", 1);
        }
    }
    split->at[-1] = '}';
    return end_part(split, start);
}

/* Without a login or the scheme's own port, and in lower case. */
static char *add_origin(struct split *split, const char *url)
{
    const char *authority = strstr(url, "//") + 2;
    const char *end = authority + strcspn(authority, "/?#");
    const char *login_end = memrchr(authority, '@', (size_t)(end - authority));
    const char *host = login_end ? login_end + 1 : authority;
    const char *usual_port = strncmp(url, "https", 5) == 0 ? ":443" : ":80";
    if (strncmp(end - strlen(usual_port), usual_port, strlen(usual_port)) == 0)
        end -= strlen(usual_port);
    char *start = split->at;
    write_text(split, url, (size_t)(authority - url));
    for (; host < end && split->at - start < ORIGIN_SIZE - 1; host++)
        *split->at++ = (char)tolower((unsigned char)*host);
    return end_part(split, start);
}

/* Returns what is wrong with the id, or NULL. */
static const char *add_id(struct split *split, struct row *row)
{
    const steady_json id = split->id;
    row->typed_id = id.type ? add_typed(split, id) : "null";
    if (!id.type)
        return NULL;
    if (id.type != STEADY_JSON_STRING && id.type != STEADY_JSON_NUMBER)
        return "\"id\" must be a string or a number";
    char *text = add_decoded(split, id);
    row->id = text;
    if (text + strlen(text) + 1 != split->at)
        return "\"id\" holds a NUL character";
    if (id.type == STEADY_JSON_STRING)
        return *text ? NULL : "\"id\" is empty";
    if (strpbrk(text, "eE"))
        return "\"id\" has an exponent, so digits may be lost; write it as a string";
    /* A program that rewrites the file may turn 7 into 7.0, which must not make it a new order. */
    for (char *last = split->at - 2; strchr(text, '.') && strchr("0.", *last);)
        *last-- = '\0';
    return NULL;
}

/* A provider's profile may be chosen by the host. */
static const char *key_field(struct splitter *splitter, const char *origin, const char *url)
{
    if (strcmp(splitter->key_field_origin, origin) != 0) {
        memcpy(splitter->key_field_origin, origin, strlen(origin) + 1);
        steady_options_get_for_url(steady_client_options(splitter->client), NULL, url, "key-field",
                                   splitter->key_field, sizeof splitter->key_field);
    }
    return splitter->key_field;
}

static const char *find_key(struct split *split, const steady_request *request, const char *origin,
                            const char *url)
{
    const char *key = steady_request_idempotency_key(request);
    const char *name = NULL;
    const char *value = NULL;
    for (size_t at = 0;
         !key && steady_headers_next(steady_request_headers(request), &at, &name, &value);)
        if (steady_name_is_key(name) || strcasecmp(name, split->splitter->key_header) == 0)
            key = value;
    if (key || !split->json.type || !*key_field(split->splitter, origin, url))
        return key;
    const steady_json member = steady_json_member(split->json, split->splitter->key_field);
    return member.type == STEADY_JSON_STRING ? add_decoded(split, member) : NULL;
}

/* A carriage return between its tokens would end the result's line for some readers. */
static const char *add_meta(struct split *split)
{
    char *meta = add_typed(split, split->meta);
    for (char *at = meta; (at = strchr(at, '\r'));)
        *at = ' ';
    return meta;
}

steady_request *split_row(struct splitter *splitter, const char *line, size_t length,
                          struct row *row, steady_error **error)
{
    steady_request *request = steady_request_from_json(line, length, error);
    char *url = request ? steady_client_check(splitter->client, request, error) : NULL;
    if (url) {
        struct split split = {.splitter = splitter, .at = splitter->room};
        const char *brace = memchr(line, '{', length);
        *row = (struct row){.is_write = steady_request_is_write(request)};
        row->body = steady_request_body(request, &row->body_length);
        row->head = add_head(
            &split, (steady_json){STEADY_JSON_OBJECT, brace, (size_t)(line + length - brace)});
        row->origin = add_origin(&split, url);
        row->scope = add_decoded(&split, split.scope);
        row->key = find_key(&split, request, row->origin, url);
        row->meta = split.meta.type ? add_meta(&split) : NULL;
        const char *flaw = split.names_a_queue ? "\"queue\" is for a worker's rows, not a batch's"
                                               : add_id(&split, row);
        free(url);
        if (!flaw)
            return request;
        *error = steady_error_new(STEADY_FAULT_INVALID, flaw);
    }
    steady_request_free(request);
    return NULL;
}
