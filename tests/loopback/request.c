#include "loopback/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A new string without its line end, or NULL if no whole line came. */
static char *read_line(FILE *stream)
{
    char *buffer = malloc(HTTP_MAX_LINE_BYTES);
    char *line = NULL;
    if (buffer && fgets(buffer, HTTP_MAX_LINE_BYTES, stream) && strchr(buffer, '\n'))
        line = strndup(buffer, strcspn(buffer, "\r\n"));
    free(buffer);
    return line;
}

static bool read_request_line(struct http_request *request, FILE *stream)
{
    request->method = read_line(stream);
    char *gap = request->method ? strchr(request->method, ' ') : NULL;
    if (!gap || gap == strrchr(gap, ' '))
        return false;
    *strrchr(gap, ' ') = '\0';
    *gap = '\0';
    request->target = gap + 1;
    return true;
}

/* Reads up to the blank line that ends the headers, or the trailers of a chunked body. */
static bool read_fields(struct http_request *request, FILE *stream)
{
    while (request->header_count < HTTP_MAX_HEADERS) {
        char **headers = reallocarray(request->headers, request->header_count + 1, sizeof *headers);
        if (!headers)
            return false;
        request->headers = headers;
        char *line = read_line(stream);
        if (!line)
            return false;
        if (line[0] == '\0') {
            free(line);
            return true;
        }
        headers[request->header_count++] = line;
    }
    return false;
}

static bool read_bytes(struct http_request *request, FILE *stream, size_t length)
{
    if (length > HTTP_MAX_BODY_BYTES - request->body_length)
        return false;
    char *body = realloc(request->body, request->body_length + length + 1);
    if (!body)
        return false;
    const size_t received = fread(body + request->body_length, 1, length, stream);
    request->body = body;
    request->body_length += received;
    body[request->body_length] = '\0';
    return received == length;
}

static bool read_chunks(struct http_request *request, FILE *stream)
{
    for (;;) {
        char *line = read_line(stream);
        if (!line)
            return false;
        const size_t length = strtoul(line, NULL, 16);
        free(line);
        if (!read_bytes(request, stream, length))
            return false;
        if (length == 0)
            return read_fields(request, stream);
        free(read_line(stream)); /* the line end after the chunk */
    }
}

bool http_request_read(struct http_request *request, FILE *stream)
{
    if (!read_request_line(request, stream) || !read_fields(request, stream))
        return false;
    if (http_request_header(request, "Transfer-Encoding"))
        return read_chunks(request, stream);
    const char *length = http_request_header(request, "Content-Length");
    return read_bytes(request, stream, length ? strtoul(length, NULL, 10) : 0);
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = 0; i < request->header_count; i++) {
        const char *line = request->headers[i];
        if (strncasecmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return NULL;
}

void http_request_clear(struct http_request *request)
{
    for (size_t i = 0; i < request->header_count; i++)
        free(request->headers[i]);
    free(request->headers);
    free(request->method);
    free(request->body);
    *request = (struct http_request){0};
}
