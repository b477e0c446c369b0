/* Linking this in lets the allocations of libcurl, jansson and SQLite fail too. */
#include "../support/scarcity.h"

#include <curl/curl.h>
#include <jansson.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#define PARSER(name) \
    json_t *name(const char *text, size_t length, size_t flags, json_error_t *error)

PARSER(real_loadb) __asm__("__real_json_loadb");
PARSER(watched_loadb) __asm__("__wrap_json_loadb");
json_t *watched_loads(const char *text, size_t flags,
                      json_error_t *error) __asm__("__wrap_json_loads");

static sqlite3_mem_methods plain;
static _Thread_local bool spares_token_buffer;

/* jansson cannot survive the failure to double its parser's token buffer: see doc/limits.md. */
static void *jansson_malloc(size_t size)
{
    const bool had_own_memory = has_own_memory;
    has_own_memory =
        had_own_memory || (spares_token_buffer && size >= 32 && (size & (size - 1)) == 0);
    void *block = failing_malloc(size);
    has_own_memory = had_own_memory;
    return block;
}

/* A program that has put its own allocator in front of ours is spared nothing. */
PARSER(watched_loadb)
{
    json_malloc_t in_use = NULL;
    json_get_alloc_funcs(&in_use, NULL);
    spares_token_buffer = in_use == jansson_malloc;
    json_t *value = real_loadb(text, length, flags, error);
    spares_token_buffer = false;
    return value;
}

json_t *watched_loads(const char *text, size_t flags, json_error_t *error)
{
    return watched_loadb(text, text ? strlen(text) : 0, flags, error);
}

static void *sqlite_malloc(int size)
{
    return allocation_fails() ? NULL : plain.xMalloc(size);
}

static void *sqlite_realloc(void *old, int size)
{
    return allocation_fails() ? NULL : plain.xRealloc(old, size);
}

/* Before environment.c starts a shortage. */
__attribute__((constructor(101))) static void hook_libraries(void)
{
    json_set_alloc_funcs(jansson_malloc, free);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain);
    sqlite3_mem_methods failing = plain;
    failing.xMalloc = sqlite_malloc;
    failing.xRealloc = sqlite_realloc;
    if (sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) != SQLITE_OK ||
        curl_global_init_mem(CURL_GLOBAL_DEFAULT, failing_malloc, free, failing_realloc,
                             failing_strdup, failing_calloc) != CURLE_OK)
        abort();
}
