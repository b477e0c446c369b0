/* Reading parts of a JSON text in place. Numbers keep the digits that were typed, however many. */
#ifndef STEADY_JSON_H
#define STEADY_JSON_H

#include <steady/types.h>

STEADY_BEGIN_DECLS

/* What a value is. */
typedef enum {
    STEADY_JSON_NONE, /* there is no such value */
    STEADY_JSON_NULL,
    STEADY_JSON_FALSE,
    STEADY_JSON_TRUE,
    STEADY_JSON_NUMBER,
    STEADY_JSON_STRING,
    STEADY_JSON_ARRAY,
    STEADY_JSON_OBJECT
} steady_json_type;

/* A value as it was typed, with its quotes or brackets. It points into the text that was read. */
typedef struct {
    steady_json_type type;
    const char *start;
    size_t length;
} steady_json;

/* The value that a text holds, after any byte-order mark. If it is not JSON, or nests deeper than
 * 2,048 levels, the type is STEADY_JSON_NONE and *error is set. What a string holds is not
 * checked. */
steady_json steady_json_read(const char *text, size_t length, steady_error **error);

/* The value at a path such as "data.-1.id", where a negative index counts from the end. A name may
 * contain dots, as "@odata.nextLink" does. Of two members with one name, the last counts. */
steady_json steady_json_member(steady_json value, const char *path);

/* The next member of an object or element of an array; false after the last. Start with *cursor at
 * 0. name may be NULL; for an array its type is STEADY_JSON_NONE. */
bool steady_json_next(steady_json container, size_t *cursor, steady_json *name, steady_json *value);

/* A string without its quotes and escapes, or any other value as typed. Half a surrogate pair
 * becomes U+FFFD. Writes like snprintf and returns the whole length, at most value.length. */
size_t steady_json_text(steady_json value, char *text, size_t size);

/* Bytes as a JSON string, with its quotes, for the caller to free(). NULL without memory. A byte
 * that is not UTF-8 becomes U+FFFD and makes *is_exact false; is_exact may be NULL. */
char *steady_json_quote(const char *bytes, size_t length, bool *is_exact);

/* The text of the member at a path in a result's body, for the caller to free(). NULL if it is
 * absent or null. NULL with *error set if the body is not JSON, or without memory. */
char *steady_result_member(const steady_result *result, const char *path, steady_error **error);

STEADY_END_DECLS

#endif
