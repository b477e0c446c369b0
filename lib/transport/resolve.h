/* The resolve option: entries like "HOST:PORT:ADDRESS,ADDRESS", with spaces between. */
#ifndef SY_TRANSPORT_RESOLVE_H
#define SY_TRANSPORT_RESOLVE_H

#include <stdbool.h>

struct curl_slist;

bool sy_resolve_is_valid(const char *text);

/* A new list of the entries, of which there is at least one. NULL without memory. */
struct curl_slist *sy_resolve_list(const char *text);

#endif
