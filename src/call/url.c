#include "url.h"

#include "../say.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FOLDER_MODE = 0750, /* as curl's */
    LOOPBACK_NETWORK = 127
};

char *url_part(const char *url, CURLUPart part)
{
    CURLU *parsed = curl_url();
    char *text = NULL;
    if (parsed && url && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK)
        curl_url_get(parsed, part, &text, CURLU_URLDECODE);
    curl_url_cleanup(parsed);
    return text;
}

char *url_resolve(const char *url, const char *reference)
{
    CURLU *parsed = curl_url();
    char *text = NULL;
    if (parsed && url && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
        (!reference || curl_url_set(parsed, CURLUPART_URL, reference,
                                    CURLU_NON_SUPPORT_SCHEME | CURLU_ALLOW_SPACE) == CURLUE_OK)) {
        curl_url_set(parsed, CURLUPART_USER, NULL, 0);
        curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0);
        curl_url_get(parsed, CURLUPART_URL, &text, 0);
    }
    curl_url_cleanup(parsed);
    return text;
}

bool has_scheme(const char *url)
{
    return strncmp(url + strcspn(url, ":/?#"), "://", 3) == 0;
}

const char *url_file_name(const char *url)
{
    const char *path = has_scheme(url) ? strstr(url, "://") + 3 : url;
    if (path != url)
        path += strcspn(path, "/?#");
    const char *name = path + strcspn(path, "?#");
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

/* Other brackets, as in filter[name]=x, are no glob. */
static bool check_glob(const char *url)
{
    static const char pattern[] =
        "\\{.*\\}|\\[([0-9]+-[0-9]+|[a-zA-Z]-[a-zA-Z])(:[0-9]+)?\\]|\\\\[][{}]";
    regex_t glob;
    if (!strpbrk(url, "{}[]"))
        return true;
    if (regcomp(&glob, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return complain_no_memory();
    const bool is_plain = regexec(&glob, url, 0, NULL, 0) == REG_NOMATCH;
    regfree(&glob);
    return is_plain || complain("curl would expand the braces or brackets in this URL; send them "
                                "as they are with -g, or make many calls with steady batch");
}

static bool is_loopback(const char *url)
{
    char *host = url_part(url, CURLUPART_HOST);
    unsigned char address[sizeof(struct in_addr)];
    const bool is_local =
        host && (strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                 fnmatch("*.localhost", host, FNM_CASEFOLD) == 0 ||
                 (inet_pton(AF_INET, host, address) == 1 && address[0] == LOOPBACK_NETWORK));
    curl_free(host);
    return is_local;
}

const char *choose_url(struct arguments *arguments)
{
    const char *url = flag_value(arguments, "url");
    if (!url)
        url = arguments->operands[0];
    if (!flag_is_on(arguments, "globoff") && !check_glob(url))
        return NULL;
    if (has_scheme(url) || steady_options_is_set(arguments->options, "base-url") ||
        steady_options_is_set(arguments->options, "endpoints") ||
        steady_options_is_set(arguments->options, "endpoints"))
        return url;
    const char *whole = keep_text(arguments, "http", "://", url);
    if (!whole || (*url != '/' && is_loopback(whole)))
        return whole;
    complain("start the URL with https:// or http://, or give --base-url; only a loopback host, "
             "such as localhost, may go without");
    return NULL;
}

/* The name is not decoded, so it holds no slash. curl also cuts it at a backslash. */
static char *remote_name(struct arguments *arguments, const char *url)
{
    char *name = keep_text(arguments, url_file_name(url), "", "");
    if (!name)
        return NULL;
    name[strcspn(name, "?#")] = '\0';
    if (strrchr(name, '\\'))
        name = strrchr(name, '\\') + 1;
    if (*name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
        return strcmp(name, "-") == 0 ? keep_text(arguments, ".", "/", name) : name;
    complain("-O needs a URL that ends in a file's name; name the file with -o FILE");
    return NULL;
}

static bool create_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, FOLDER_MODE) != 0 && errno != EEXIST)
            return complain_errno("cannot create the folder %s", path);
        *slash = '/';
    }
    return true;
}

bool choose_output(struct arguments *arguments, const char *url)
{
    const char *name = flag_value(arguments, "output");
    if (flag_is_on(arguments, "remote-name")) {
        if (name)
            return complain("-o and -O exclude each other");
        if (!(name = remote_name(arguments, url)))
            return false;
    }
    if (!name || !*name || strcmp(name, "-") == 0)
        return true;
    const char *folder = flag_value(arguments, "output-dir");
    if (folder && !*folder)
        return complain("--output-dir is empty");
    char *path = keep_text(arguments, folder ? folder : "", folder ? "/" : "", name);
    return path && (!flag_is_on(arguments, "create-dirs") || create_folders(path)) &&
           set_flag(arguments, "output", path);
}
