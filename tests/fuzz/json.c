/* The input is a path, and after a line break a JSON text. jansson is the second opinion. */
#include "content/json.h"

#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static void check_member(steady_json whole, const char *path)
{
    const steady_json member = steady_json_member(whole, path);
    if (member.type == STEADY_JSON_NONE)
        return;
    require(member.start > whole.start &&
            member.start + member.length < whole.start + whole.length);
    const steady_json alone = steady_json_read(member.start, member.length, NULL);
    require(alone.type == member.type && alone.length == member.length);
    require(steady_json_text(member, NULL, 0) <= member.length);
}

static void check_round_trip(const json_t *value)
{
    size_t length = 0;
    char *text = steady_json_dump(value, &length);
    json_t *again = text ? sy_json_load(steady_json_read(text, length, NULL), NULL) : NULL;
    /* jansson compares names only up to a NUL, so the texts are compared. */
    char *text_again = steady_json_dump(again, NULL);
    require(!text || strcmp(text, text_again) == 0);
    free(text_again);
    json_decref(again);
    free(text);
}

void fuzz_json(struct input input)
{
    const char *text = input.text;
    char *path = fuzz_take_line(&text);
    const size_t length = input.size - (size_t)(text - input.text);
    const steady_json whole = steady_json_read(text, length, NULL);
    json_t *ours = whole.type != STEADY_JSON_NONE ? sy_json_load(whole, NULL) : NULL;
    /* jansson passes over a NUL that follows a number or a word. */
    json_t *theirs = memchr(text, '\0', length)
                         ? NULL
                         : json_loadb(text, length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    require(!theirs || json_equal(ours, theirs));
    check_member(whole, path);
    check_round_trip(ours);
    json_decref(theirs);
    json_decref(ours);
    free(path);
}
