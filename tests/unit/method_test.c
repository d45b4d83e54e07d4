/* Each built-in method below, at and above its threshold. */
#include "support/scripted_run.h"
#include "support/suite.h"

/* `criterion` is parameter,method,value,when,tolerance. Each of `afters` is what a command sets. */
static void expect(const char *criterion, const char *before, const char *afters, const char *verdicts)
{
    g_autofree char *commands = g_strconcat("GO,", criterion, NULL);
    g_autoptr(GString) got = g_string_new(criterion);
    g_autofree char *wanted = g_strconcat(criterion, " ", verdicts, NULL);
    g_auto(GStrv) values = g_strsplit(afters, " ", -1);
    for (char **value = values; *value; value++) {
        g_autofree char *script =
            g_strdup_printf("0 set %s; GO set %.*s=%s", before, (int)strcspn(before, "="), before, *value);
        g_string_append_printf(got, " %s", RUN_SCRIPT(commands, "command\nGO", script)->verdicts->str);
    }
    ASSERT_TEXT(got->str, wanted);
}

static void comparisons(void)
{
    expect("temp,eq,-5", "temp=50", "-6 -5 -4", "fail pass fail");
    expect("temp,ne,-5", "temp=-5", "-6 -5 -4", "pass fail pass");
    expect("temp,gt,-5", "temp=-50", "-6 -5 -4", "fail fail pass");
    expect("temp,ge,-5", "temp=-50", "-6 -5 -4", "fail pass pass");
    expect("temp,lt,-5", "temp=50", "-6 -5 -4", "pass fail fail");
    expect("temp,le,-5", "temp=50", "-6 -5 -4", "pass pass fail");
    expect("temp,between,-5|5", "temp=50", "-6 -5 0 5 6", "fail pass pass pass fail");
}

static void tolerance_includes_its_bounds(void)
{
    expect("volts,eq,3.25,,0.05", "volts=0", "319 320 330 331", "fail pass pass fail");
    expect("volts,ne,3.25,,0.05", "volts=325", "319 320 330 331", "pass fail fail pass");
    expect("volts,inc,0.3,,0.1", "volts=110", "129 130 150 151", "fail pass pass fail");
    expect("volts,dec,0.3,,0.1", "volts=110", "91 90 70 69", "fail pass pass fail");
}

static void moves(void)
{
    expect("level,inc,5", "level=100", "95 104 105 106", "fail fail pass fail");
    expect("level,dec,5", "level=100", "94 95 96 105", "fail pass fail fail");
    expect("level,inc_min,5", "level=100", "104 105 106", "fail pass pass");
    expect("level,dec_min,5", "level=100", "94 95 96", "pass pass fail");
    expect("level,changed", "level=100", "99 100 101", "pass fail pass");
    expect("level,unchanged", "level=100", "99 100 101", "fail unproven fail");
}

static void counters_wrap(void)
{
    expect("accepted,inc,2", "accepted=255", "0 1 2", "fail pass fail");
    expect("accepted,dec,2", "accepted=0", "253 254 255", "fail pass fail");
    expect("accepted,inc_min,2", "accepted=200", "201 202 71 72 199", "fail pass pass fail fail");
    expect("accepted,dec_min,2", "accepted=1", "0 255 130 129 2", "fail pass pass fail fail");
    expect("level,inc,1", "level=255", "0", "fail");
    ASSERT_CONTAINS(RUN_SCRIPT("GO,level,inc,1", "command\nGO", "0 set level=255; GO set level=0")->log->str,
                    "give it the type `counter`");
}

static void values_are_exact(void)
{
    expect("ticks,eq,18446744073709551614", "ticks=0", "18446744073709551613 18446744073709551614 18446744073709551615",
           "fail pass fail");
    expect("ticks,inc,1", "ticks=9007199254740992", "9007199254740993 9007199254740994", "pass fail");
    expect("volts,gt,3.3", "volts=0", "330 331", "fail pass");
    expect("rate,eq,0.1", "rate=0", "0.1 0.10000001", "pass fail");
}

static void labels_and_text(void)
{
    expect("heater,eq,ON", "heater=0", "0 1 2", "fail pass fail");
    expect("heater,ne,OFF", "heater=0", "0 1 2", "fail pass pass");
    expect("heater,eq,1", "heater=0", "0 1", "fail pass");
    expect("name,eq,SAFE", "name=BOOT", "SAF SAFE safe", "fail pass fail");
    expect("name,changed", "name=BOOT", "BOOT BOOM", "fail pass");
}

static void not_a_number_satisfies_nothing(void)
{
    expect("rate,ne,5", "rate=5", "nan", "fail");
    expect("rate,le,5", "rate=6", "nan", "fail");
    expect("rate,changed", "rate=5", "nan", "fail");
    expect("rate,eq,1,never", "rate=5", "nan 5", "fail unproven");
}

static void another_parameter_as_the_value(void)
{
    expect("level,eq,@mode", "level=0 mode=5", "4 5 6", "fail pass fail");
    expect("level,between,@mode|9", "level=0 mode=5", "4 5 9 10", "fail pass pass fail");
}

SUITE(TEST(comparisons), TEST(tolerance_includes_its_bounds), TEST(moves), TEST(counters_wrap), TEST(values_are_exact),
      TEST(labels_and_text), TEST(not_a_number_satisfies_nothing), TEST(another_parameter_as_the_value))
