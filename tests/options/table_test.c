#include "options/table.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef OPTIONS_MANUAL
#define OPTIONS_MANUAL "doc/options.md"
#endif

static const char *fact(size_t index, steady_option_field field)
{
    return steady_option_describe(index, field);
}

TEST(every_option_is_described_and_found_by_its_name)
{
    for (size_t i = 0; i < steady_option_count(); i++) {
        ck_assert_ptr_eq(sy_option_find(fact(i, STEADY_OPTION_NAME)),
                         sy_option_at(SY_ROW_FIRST_NAMED + i));
        ck_assert_ptr_nonnull(fact(i, STEADY_OPTION_HELP));
        ck_assert_ptr_nonnull(fact(i, STEADY_OPTION_TOPIC));
    }
    ck_assert_ptr_null(fact(steady_option_count(), STEADY_OPTION_NAME));
}

TEST(every_default_is_the_value_in_force)
{
    for (size_t row_index = SY_ROW_FIRST_NAMED; sy_option_at(row_index); row_index++) {
        const struct sy_option *option = sy_option_at(row_index);
        char text[64];
        steady_options_get(NULL, option->name, text, sizeof text);
        ck_assert_str_eq(text, option->initial ? option->initial : "");
    }
}

TEST(no_two_options_share_a_field)
{
    for (size_t i = 0; sy_option_at(i); i++)
        for (size_t j = 0; j < i; j++) {
            const struct sy_option *a = sy_option_at(i);
            const struct sy_option *b = sy_option_at(j);
            ck_assert_msg(a->offset >= b->offset + b->size || b->offset >= a->offset + a->size,
                          "%s overlaps %s", a->name, b->name);
        }
}

static void write_cell(FILE *stream, const char *text, const char *quote)
{
    (void)fprintf(stream, " %s", quote);
    for (; *text; text++)
        (void)fprintf(stream, "%s%c", strchr(*quote ? "|" : "|*", *text) ? "\\" : "", *text);
    (void)fprintf(stream, "%s |", quote);
}

static void write_reference(FILE *stream)
{
    for (size_t i = 0; i < steady_option_count(); i++) {
        const char *topic = fact(i, STEADY_OPTION_TOPIC);
        if (i == 0 || topic != fact(i - 1, STEADY_OPTION_TOPIC))
            (void)fprintf(stream, "\n### %s\n\n| Name | Takes | Default | Meaning |\n%s", topic,
                          "|---|---|---|---|\n");
        const char *value = fact(i, STEADY_OPTION_VALUE);
        (void)fputs("|", stream);
        write_cell(stream, fact(i, STEADY_OPTION_NAME), "`");
        write_cell(stream, value ? value : "true|false", "`");
        write_cell(stream, fact(i, STEADY_OPTION_DEFAULT), "");
        write_cell(stream, fact(i, STEADY_OPTION_HELP), "");
        (void)fputs("\n", stream);
    }
}

TEST(the_manual_ends_with_the_table)
{
    static const char heading[] = "\n## Reference\n";
    char *wanted = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&wanted, &size);
    write_reference(stream);
    ck_assert_int_eq(fclose(stream), 0);

    char *manual = NULL;
    stream = fopen(OPTIONS_MANUAL, "re");
    ck_assert_ptr_nonnull(stream);
    ck_assert_int_gt(getdelim(&manual, &size, '\0', stream), 0);
    ck_assert_int_eq(fclose(stream), 0);
    const char *reference = strstr(manual, heading);
    const bool is_current = reference && strcmp(reference + strlen(heading), wanted) == 0;
    if (!is_current)
        (void)fprintf(stderr, "%s%s\n", heading, wanted);
    ck_assert_msg(is_current, "doc/options.md has drifted; it should end as printed above");
    free(manual);
    free(wanted);
}
