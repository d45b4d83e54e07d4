#include "past/typed_time.h"
#include "report/format.h"
#include "support/suite.h"

/* 2027-03-01 22:00 UTC. */
#define START (INT64_C(1803938400) * NANOS_PER_SECOND)
#define HOUR (3600 * NANOS_PER_SECOND)

static void assert_time(const char *text, const char *zone_name, Nanos hours, Nanos after, const char *wanted)
{
    g_autoptr(GTimeZone) zone = typed_zone(zone_name, NULL);
    g_autoptr(GError) error = NULL;
    Nanos time = 0;
    bool read = typed_time(text, &(TimeContext){zone, START, START + hours * HOUR, after, false}, &time, &error);
    Words utc = words_time(time);
    ASSERT_CONTAINS(read ? utc.text : error->message, wanted);
}

static void times_are_read_as_people_type_them(void)
{
    static const char *const TIMES[][2] = {
        {"03:12", "2027-03-02 03:12:00.000"},
        {"23:05:01,25", "2027-03-01 23:05:01.250"},
        {"21:59", "2027-03-01 21:59:00.000"},
        {"３：１２", "2027-03-02 03:12:00.000"},
        {"2027-03-02", "2027-03-02 00:00:00.000"},
        {"2027/3/2 3:12", "2027-03-02 03:12:00.000"},
        {"2027年3月2日 3:12", "2027-03-02 03:12:00.000"},
        {"2027-03-02T03:12:30.5Z", "2027-03-02 03:12:30.500"},
        {"2027-03-02T11:12+08:00", "2027-03-02 03:12:00.000"},
        {"11:12 UTC+8", "2027-03-02 03:12:00.000"},
        {"+90 min", "2027-03-01 23:30:00.000"},
        {"-30s", "2027-03-02 05:59:30.000"},
        {"@1803938400.125", "2027-03-01 22:00:00.125"},
        {"2027-02-30 03:12", "no such date"},
        {"25:00", "no such date or time"},
        {"9999-01-01", "no such date"},
        {"03:12 +99", "no such time zone"},
        {"03/02/2027", "write a time"},
        {"1803938400", "write a time"},
        {"", "write a time"},
        {"\xFF", "write a time"},
        {"-", "write a time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TIMES); i++)
        assert_time(TIMES[i][0], "UTC", 8, 0, TIMES[i][1]);
}

static void a_time_of_day_is_never_guessed_between_two_days(void)
{
    assert_time("03:12", "UTC", 30, 0, "give the date");
    assert_time("12:00", "UTC", 30, 0, "2027-03-02 12:00");
    assert_time("00:10", "UTC", 80, START + 25 * HOUR, "2027-03-03 00:10");
}

static void a_zone_holds_for_times_without_one(void)
{
    assert_time("11:12", "+08:00", 8, 0, "2027-03-02 03:12");
    assert_time("03:12Z", "+08:00", 8, 0, "2027-03-02 03:12");
    CU_ASSERT_PTR_NULL(typed_zone("CST", NULL));
    CU_ASSERT_PTR_NULL(typed_zone("/etc/localtime", NULL));
}

SUITE(TEST(times_are_read_as_people_type_them), TEST(a_time_of_day_is_never_guessed_between_two_days),
      TEST(a_zone_holds_for_times_without_one))
