#include "policy/http_date.h"

#include "base/text.h"

#include <string.h>

enum {
    DAY_S = 24 * 60 * 60,
    MEAN_YEAR_S = 31556952
};

struct date {
    int64_t year, month, day, hour, minute, second; /* January is 0 */
    bool lacks_century;
};

/* w and W are a short and a full weekday and b is a month. Y, y, n, d, h, m and s are numbers, with
 * y a year of two digits and n a month. A space stands for one or more, and the rest for itself. */
static const char *const forms[] = {
    "w, d b Y h:m:s GMT", /* IMF-fixdate */
    "W, d-b-y h:m:s GMT", /* RFC 850 */
    "w b d h:m:s Y",      /* asctime */
};

static const char *const short_weekdays[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", NULL};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
                                     "Aug", "Sep", "Oct", "Nov", "Dec", NULL};

static bool read_name(const char **text, const char *const *names, int64_t *index)
{
    for (*index = 0; names[*index]; ++*index)
        if (sy_has_prefix(*text, names[*index])) {
            *text += strlen(names[*index]);
            return true;
        }
    return false;
}

static bool read_number(const char **text, ptrdiff_t least_digits, int64_t most, int64_t *value)
{
    const char *start = *text;
    return sy_read_integer(text, value) && *text - start >= least_digits && *value <= most;
}

static bool read_field(const char **text, char field, struct date *date)
{
    int64_t weekday = 0; /* it adds nothing to the date, so a wrong one is forgiven */
    switch (field) {
    case 'w':
        return read_name(text, short_weekdays, &weekday);
    case 'W':
        return read_name(text, weekdays, &weekday);
    case 'b':
        return read_name(text, months, &date->month);
    case 'Y':
        return read_number(text, 4, 9999, &date->year);
    case 'y':
        date->lacks_century = true;
        return read_number(text, 2, 99, &date->year);
    case 'n':
        return read_number(text, 2, 12, &date->month) && date->month-- > 0;
    case 'd':
        return read_number(text, 1, 31, &date->day);
    case 'h':
        return read_number(text, 2, 23, &date->hour);
    case 'm':
        return read_number(text, 2, 59, &date->minute);
    case 's':
        return read_number(text, 2, 60, &date->second);
    default:
        if (!sy_has_prefix(*text, (const char[]){field, '\0'}))
            return false;
        *text += field == ' ' ? strspn(*text, " ") : 1;
        return true;
    }
}

static bool read_form(const char **text, const char *form, struct date *date)
{
    for (; *form; form++)
        if (!read_field(text, *form, date))
            return false;
    return true;
}

/* Days from 1970 to the first of a month, which may be 12 for the next January. Years are counted
 * from March, so that a leap day ends one, and from -400, so that no division meets a negative. */
static int64_t month_start_days(int64_t year, int64_t month)
{
    const int64_t month_count = (year + 400) * 12 + month - 2;
    const int64_t years = month_count / 12;
    const int64_t leap_days = years / 4 - years / 100 + years / 400;
    return years * 365 + leap_days + (month_count % 12 * 153 + 2) / 5 - 865565;
}

/* The latest year with these two digits that is at most 50 years ahead. */
static int64_t full_year(int64_t two_digits, int64_t now_s)
{
    const int64_t latest = 1970 + sy_min(sy_max(now_s, 0) / MEAN_YEAR_S, 9999) + 50;
    return latest - (latest - two_digits) % 100;
}

static bool to_seconds(const struct date *date, int64_t *seconds)
{
    const int64_t days = month_start_days(date->year, date->month) + date->day - 1;
    if (date->day == 0 || days >= month_start_days(date->year, date->month + 1))
        return false;
    *seconds = days * DAY_S + (date->hour * 60 + date->minute) * 60 + date->second;
    return true;
}

bool sy_http_date_parse(const char *text, int64_t now_s, int64_t *seconds)
{
    for (size_t form = 0; form < SY_COUNT(forms); form++) {
        struct date date = {0};
        const char *rest = text;
        if (!read_form(&rest, forms[form], &date) || *rest)
            continue;
        if (date.lacks_century)
            date.year = full_year(date.year, now_s);
        return to_seconds(&date, seconds);
    }
    return false;
}

bool sy_rfc3339_parse(const char *text, int64_t *time_us)
{
    struct date date = {0};
    struct date offset = {0};
    int64_t minute_s = 0;
    int64_t second_us = 0;
    if (!read_form(&text, "Y-n-dTh:m:", &date) || !to_seconds(&date, &minute_s) ||
        !sy_read_decimal(&text, SY_SECOND, &second_us) || second_us > 61 * SY_SECOND)
        return false;
    const bool is_west = *text == '-';
    const char *zone = is_west ? "-h:m" : *text == '+' ? "+h:m" : "Z";
    if (!read_form(&text, zone, &offset) || *text)
        return false;
    const int64_t offset_s = (offset.hour * 60 + offset.minute) * 60;
    *time_us = (minute_s + (is_west ? offset_s : -offset_s)) * SY_SECOND + second_us;
    return true;
}
