/* Request bodies, and where a reply's body goes. A new kind of body replaces the old one. */
#ifndef STEADY_BODY_H
#define STEADY_BODY_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* Sends these bytes. A NULL content type, here and below, leaves that header as it is. */
void steady_request_set_body(steady_request *request, const char *content_type, const void *bytes,
                             size_t length);

/* Sends a jansson value as application/json, each real in the fewest digits that read back the
 * same: 19.99 goes out as 19.99. The caller keeps its reference. */
void steady_request_set_json(steady_request *request, const struct json_t *value);

/* Appends a field to an application/x-www-form-urlencoded body, escaped. */
void steady_request_add_form(steady_request *request, const char *name, const char *value);

/* Appends a jansson value to the form, nested as name[key][0]. With a NULL name the value is an
 * object whose members are the fields. A key that holds a bracket is an error. */
void steady_request_add_form_json(steady_request *request, const char *name,
                                  const struct json_t *value);

/* Appends a part to a multipart/form-data body. The file name and content type may be NULL. */
void steady_request_add_part(steady_request *request, const char *name, const char *filename,
                             const char *content_type, const void *bytes, size_t length);

/* Appends a part that streams from a regular file. A NULL file name means the path's last part. */
void steady_request_add_part_file(steady_request *request, const char *name, const char *filename,
                                  const char *content_type, const char *path);

/* Streams the body from a regular file, opened now. A file that changes fails the call, so every
 * attempt sends the same bytes. */
void steady_request_set_body_file(steady_request *request, const char *content_type,
                                  const char *path);

/* As steady_request_set_body_file, from the whole of an open file. The descriptor is duplicated. */
void steady_request_set_body_fd(steady_request *request, const char *content_type, int fd);

/* Fills buffer with up to size bytes. Returns how many, 0 at the end, -1 to fail the call, or
 * STEADY_READ_PAUSE. */
typedef ptrdiff_t steady_read_fn(void *buffer, size_t size, void *user);

/* Goes back to the body's first byte. False if it cannot. */
typedef bool steady_rewind_fn(void *user);

/* Streams the body from a callback, which must end after length bytes; -1 is any length. Once any
 * of it has been read, it is sent again only after a rewind, so with a NULL rewind never. Use it in
 * one call at a time. */
void steady_request_set_body_reader(steady_request *request, const char *content_type,
                                    int64_t length, steady_read_fn *read, steady_rewind_fn *rewind,
                                    void *user);

/* The body, if it is held in memory; "" if there is none; NULL if it streams. */
const char *steady_request_body(const steady_request *request, size_t *length);

/* Takes the next bytes of a download. False fails the call. */
typedef bool steady_write_fn(const void *bytes, size_t length, void *user);

/* Streams a 2xx reply's body to a callback, without the size limit. No byte is delivered twice: a
 * retry resumes under a strong ETag, or does not happen. Other replies stay in the result. */
void steady_request_set_output(steady_request *request, steady_write_fn *write, void *user);

/* Lets a retry start over where it cannot resume. The function gets the output's user, and discards
 * all that the output has taken. */
void steady_request_set_output_rewind(steady_request *request, steady_rewind_fn *rewind);

/* Streams a 2xx reply's body to a file. A regular file is replaced only on success, keeping its
 * mode and links; a device or pipe is written to like a callback. */
void steady_request_set_output_file(steady_request *request, const char *path);

/* A reply's status line and headers, lent until the function that is given them returns. */
typedef struct steady_head steady_head;

/* Sees the head of every reply before its body: of each attempt, and each redirect. False fails the
 * call. */
typedef bool steady_head_fn(const steady_head *head, void *user);

/* Sets the head callback. */
void steady_request_set_head_callback(steady_request *request, steady_head_fn *see, void *user);

/* The reply's status. */
int steady_head_status(const steady_head *head);

/* Its status line, such as "HTTP/1.1 200 OK". */
const char *steady_head_status_line(const steady_head *head);

/* Its headers. */
const steady_headers *steady_head_headers(const steady_head *head);

/* The URL that it answers, not redacted. */
const char *steady_head_url(const steady_head *head);

/* How many redirects its attempt had followed before it. */
size_t steady_head_redirects(const steady_head *head);

/* The time that the call's deadline leaves for a streamed body, or INT64_MAX if there is no limit.
 * An output callback cannot be interrupted, so it should not block for longer. */
int64_t steady_head_remaining_ms(const steady_head *head);

/* A text that identifies the body of a 200, to store beside its bytes for
 * steady_request_set_resume. It holds no part of the URL. Writes like snprintf and returns the
 * whole length; 0 if the body could not be resumed. */
size_t steady_head_version(const steady_head *head, char *text, size_t size);

/* Says that the output callback already has the first length bytes of that version, from an earlier
 * call. Only the rest is then delivered, if the server proves that it is the same. Otherwise the
 * output is rewound, or the call fails. */
void steady_request_set_resume(steady_request *request, int64_t length, const char *version);

/* Bytes moved so far in one direction; total is -1 if unknown. A retry may set done back. */
typedef void steady_progress_fn(bool uploading, int64_t done, int64_t total, void *user);

/* Reports the progress of streamed uploads and downloads. */
void steady_request_set_progress(steady_request *request, steady_progress_fn *progress, void *user);

STEADY_END_DECLS

#endif
