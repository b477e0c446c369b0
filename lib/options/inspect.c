/* Asking a set of options what has been set in it. */
#include "options/options.h"
#include "options/table.h"

#include <steady/error.h>
#include <string.h>

const steady_options sy_options_no_memory = {0};

bool sy_options_exist(const steady_options *options)
{
    return options && options != &sy_options_no_memory;
}

const char *steady_options_error(const steady_options *options)
{
    if (options == &sy_options_no_memory)
        return "out of memory";
    return options && options->error ? steady_error_message(options->error) : NULL;
}

bool steady_options_is_set(const steady_options *options, const char *name)
{
    const struct sy_option *option = sy_option_find(name);
    return sy_options_exist(options) && option && options->is_set[sy_option_row(option)];
}

const struct sy_option *sy_options_next(const steady_options *options,
                                        const struct sy_option *after)
{
    const size_t row = after ? sy_option_row(after) + 1 : 0;
    const bool *found = sy_options_exist(options)
                            ? memchr(options->is_set + row, 1, sy_option_row_count() - row)
                            : NULL;
    return found ? sy_option_at((size_t)(found - options->is_set)) : NULL;
}

const char *sy_options_client_only(const steady_options *options)
{
    SY_EACH_SET(option, options)
        if (option->traits & SY_IS_CLIENT_ONLY)
            return option->name;
    return NULL;
}

const steady_headers *steady_options_headers(const steady_options *options)
{
    return options ? &options->headers : NULL;
}
