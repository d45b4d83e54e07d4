#include "past/typed_time.h"

#include "input/cell.h"

#include <stdlib.h>

enum { FIRST_YEAR = 1970, LAST_YEAR = 2100 };

static const char PATTERN[] =
    "^(?:(\\d{4})[-/.年](\\d\\d?)[-/.月](\\d\\d?)日?(?:[T ]+|$|(?<=日)))?"
    "(?:(\\d\\d?):(\\d\\d)(?::(\\d\\d)(?:[.,](\\d{1,9}))?)?)? *(Z|UTC|(?:UTC)?[-+][\\d:]{1,5})?$";
enum { YEAR = 1, MONTH, DAY_OF_MONTH, HOUR, MINUTE, SECOND, FRACTION, ZONE };

GTimeZone *typed_zone(const char *text, GError **error)
{
    if (g_ascii_strcasecmp(text, "local") == 0)
        return g_time_zone_new_local();
    if (g_ascii_strcasecmp(text, "UTC") == 0 || g_ascii_strcasecmp(text, "Z") == 0)
        return g_time_zone_new_utc();
    /* GLib would read UTC+8 in the POSIX way, as eight hours behind, and CST as a zone in America. */
    const char *offset = g_ascii_strncasecmp(text, "UTC", 3) == 0 ? text + 3 : text;
    bool has_sign = *offset == '+' || *offset == '-';
    bool one_digit = has_sign && offset[1] && (!offset[2] || offset[2] == ':');
    g_autofree char *name = one_digit ? g_strdup_printf("%c0%s", *offset, offset + 1) : g_strdup(offset);
    GTimeZone *zone = has_sign || g_regex_match_simple("^[A-Za-z]+(/[-\\w]+)+$", name, 0, 0)
                          ? g_time_zone_new_identifier(name)
                          : NULL;
    if (!zone)
        fail(error, "no such time zone; give UTC, local, an offset such as +08:00, or a name such as Asia/Shanghai");
    return zone;
}

static int number_in(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text && *text ? (int)strtol(text, NULL, 10) : -1;
}

static Nanos fraction_of(const char *digits)
{
    Nanos nanos = 0;
    for (Nanos worth = NANOS_PER_SECOND / 10; digits && g_ascii_isdigit(*digits); worth /= 10)
        nanos += (*digits++ - '0') * worth;
    return nanos;
}

/* -1 if there is no such time. */
static Nanos time_on(const GMatchInfo *match, GTimeZone *zone, int year, int month, int day)
{
    g_autofree char *fraction = g_match_info_fetch(match, FRACTION);
    g_autoptr(GDateTime) time =
        year < FIRST_YEAR || year > LAST_YEAR
            ? NULL
            : g_date_time_new(zone, year, month, day, MAX(number_in(match, HOUR), 0), MAX(number_in(match, MINUTE), 0),
                              MAX(number_in(match, SECOND), 0));
    return time ? g_date_time_to_unix(time) * NANOS_PER_SECOND + fraction_of(fraction) : -1;
}

static Nanos end_of_day(Nanos start, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(start / NANOS_PER_SECOND);
    g_autoptr(GDateTime) day = g_date_time_to_timezone(utc, zone);
    g_autoptr(GDateTime) next = g_date_time_add_days(day, 1);
    return g_date_time_to_unix(next) * NANOS_PER_SECOND - 1;
}

/* The one within the run, or else the nearest. */
static bool time_of_day(const GMatchInfo *match, GTimeZone *zone, const TimeContext *context, Nanos *time,
                        GError **error)
{
    Nanos start = context->after ? context->after : context->start, least = NANOS_NEVER;
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(start / NANOS_PER_SECOND);
    g_autoptr(GDateTime) first = g_date_time_to_timezone(utc, zone);
    *time = -1;
    for (int days = -1; days <= 2; days++) {
        g_autoptr(GDateTime) day = g_date_time_add_days(first, days);
        Nanos found = time_on(match, zone, g_date_time_get_year(day), g_date_time_get_month(day),
                              g_date_time_get_day_of_month(day));
        Nanos distance = found < start ? start - found : MAX(found - context->end, 0);
        if (found < 0 || (context->after && found < start))
            continue;
        if (!distance && !least && !context->after)
            return fail(error, "the run passed that time on more than one day; give the date too");
        if (distance < least) {
            least = distance;
            *time = found;
        }
    }
    return true;
}

static bool span_from_an_end(const char *text, const TimeContext *context, Nanos *time)
{
    g_autoptr(Input) input = input_new();
    Nanos span = -1;
    if (!cell_seconds((Cell){input, NOWHERE, "", text + 1, false}, &span) || span < 0)
        return false;
    *time = *text == '+' ? context->start + span : MAX(context->end - span, 0);
    return true;
}

static bool seconds_since_1970(const char *text, Nanos *time)
{
    char *end;
    if (!g_regex_match_simple("^\\d+(\\.\\d*)?$", text, 0, 0))
        return false;
    uint64_t seconds = g_ascii_strtoull(text, &end, 10);
    *time =
        (Nanos)MIN(seconds, NANOS_NEVER / NANOS_PER_SECOND - 1) * NANOS_PER_SECOND + fraction_of(*end ? end + 1 : end);
    return true;
}

bool typed_time(const char *typed, const TimeContext *context, Nanos *time, GError **error)
{
    /* That turns the wide signs of an East Asian keyboard into plain ones. */
    g_autofree char *text =
        g_utf8_validate(typed, -1, NULL) ? g_strstrip(g_utf8_normalize(typed, -1, G_NORMALIZE_NFKC)) : g_strdup("");
    if ((*text == '@' && seconds_since_1970(text + 1, time)) ||
        ((*text == '+' || *text == '-') && span_from_an_end(text, context, time)))
        return true;
    g_autoptr(GRegex) pattern = g_regex_new(PATTERN, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match) || (number_in(match, YEAR) < 0 && number_in(match, HOUR) < 0))
        return fail(error, "write a time such as 03:12, '2027-03-01 03:12:30', +5min (after the run's start) or -30s "
                           "(before its end)");
    g_autofree char *zone_name = g_match_info_fetch(match, ZONE);
    g_autoptr(GTimeZone) zone = zone_name && *zone_name ? typed_zone(zone_name, error) : g_time_zone_ref(context->zone);
    if (!zone)
        return false;
    if (number_in(match, YEAR) >= 0)
        *time = time_on(match, zone, number_in(match, YEAR), number_in(match, MONTH), number_in(match, DAY_OF_MONTH));
    else if (!time_of_day(match, zone, context, time, error))
        return false;
    if (*time >= 0 && context->is_last && number_in(match, HOUR) < 0)
        *time = end_of_day(*time, zone);
    return *time >= 0 || fail(error, "there is no such date or time of day");
}
