#include "transport/resolve.h"

#include "base/text.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

static bool is_address(const char *text, size_t length)
{
    const size_t brackets = length > 2 && text[0] == '[' && text[length - 1] == ']';
    char copy[INET6_ADDRSTRLEN];
    struct in6_addr address;
    return sy_copy_text(copy, sizeof copy, text + brackets, length - 2 * brackets) < sizeof copy &&
           (inet_pton(AF_INET, copy, &address) == 1 || inet_pton(AF_INET6, copy, &address) == 1);
}

/* libcurl would skip some bad entries, and so send the request to the name's real address. */
bool sy_resolve_is_valid(const char *text)
{
    do {
        text += strspn(text, " ");
        const size_t host_length = strcspn(text, ": ");
        if (host_length == 0 || *text == '-' || text[host_length] != ':')
            return false;
        text += host_length + 1;
        int64_t port = 0;
        if (!sy_read_integer(&text, &port) || port == 0 || port > UINT16_MAX || *text != ':')
            return false;
        do {
            const size_t length = strcspn(++text, ", ");
            if (!is_address(text, length))
                return false;
            text += length;
        } while (*text == ',');
    } while (text[strspn(text, " ")]);
    return true;
}

struct curl_slist *sy_resolve_list(const char *text)
{
    struct curl_slist *list = NULL;
    for (; *(text += strspn(text, " ")); text += strcspn(text, " ")) {
        char *entry = strndup(text, strcspn(text, " "));
        struct curl_slist *longer = entry ? curl_slist_append(list, entry) : NULL;
        free(entry);
        if (!longer) {
            curl_slist_free_all(list);
            return NULL;
        }
        list = longer;
    }
    return list;
}
