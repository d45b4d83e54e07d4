/* The value and the bounds that a criterion reports. */
#include "support/scripted_run.h"
#include "support/suite.h"

#define CHECK "action,parameter,method,value,when,tolerance,timeout_s\ncheck,"
/* `level` is 20, but for a moment it is 44, and then 7. */
#define SPIKES "0 set level=20; 0.3 set level=44; 0.5 set level=7; 0.7 set level=20"

static void list_finding(void *list, const Event *event)
{
    if (event->kind == EVENT_FINDING)
        g_string_append_printf(list, " %s in %g..%g", event->finding.observed, event->finding.low, event->finding.high);
}

/* The verdicts, and then the findings. It lasts until the next call. */
static const char *findings(const char *commands, const char *procedure, const char *script)
{
    static char text[256];
    g_autoptr(GString) list = g_string_new(NULL);
    const ScriptedResult *result = RUN_SCRIPT(commands, procedure, script, .events = {list_finding, list});
    g_snprintf(text, sizeof text, "%s:%s", result->verdicts->str, list->str);
    return text;
}

static void what_must_hold_throughout_gives_its_worst_value(void)
{
    ASSERT_TEXT(findings(NULL, CHECK "level,lt,45,always,,1", SPIKES), "pass: 44 in nan..45");
    ASSERT_TEXT(findings(NULL, CHECK "level,between,5|50,always,,1", SPIKES), "pass: 7 in 5..50");
    ASSERT_TEXT(findings(NULL, CHECK "@level*2,lt,90,always,,1", SPIKES), "pass: 88 in nan..90");
    ASSERT_TEXT(findings(NULL, CHECK "level,lt,@mode,always,,1", "0 set mode=50; 0.3 set mode=2; 0.5 set mode=50"),
                "pass: 0 in nan..2");
    ASSERT_TEXT(findings(NULL, CHECK "level,gt,10,always,,1", SPIKES), "fail: 7 in 10..nan");
}

static void bounds_are_those_of_what_passes(void)
{
    ASSERT_TEXT(findings(NULL, CHECK "level,gt,50,never,,1", SPIKES), "pass: 44 in nan..50");
    ASSERT_TEXT(findings(NULL, CHECK "level,lt,10,never,,1", SPIKES), "fail: 7 in 10..nan");
    ASSERT_TEXT(findings(NULL, CHECK "level,ne,25,never,20,1", SPIKES), "pass: 44 in 5..45");
    ASSERT_TEXT(findings(NULL, CHECK "level,between,50|60,never,,1", SPIKES), "pass: 20 in nan..nan");
    ASSERT_TEXT(findings(NULL, CHECK "level,ne,5,,1,1", SPIKES), "pass: 20 in nan..nan");
    ASSERT_TEXT(findings(NULL, CHECK "level,gt,10,never,,1\nand,temp,gt,10,never", SPIKES),
                "pass: 20 in nan..nan 0 in nan..nan");
}

static void a_failure_keeps_the_thresholds_for_its_plot(void)
{
    ASSERT_TEXT(findings(NULL, CHECK "level,ne,20,,1,1", "0 set level=20"), "fail: 20 in 19..21");
    ASSERT_TEXT(findings(NULL, CHECK "level,eq,44,never,,1", SPIKES), "fail: 44 in 44..44");
    ASSERT_TEXT(findings(NULL, CHECK "level,between,40|60,never,,1", SPIKES), "fail: 44 in 40..60");
    ASSERT_TEXT(findings(NULL, CHECK "level,gt,30,never,,1\nand,temp,lt,10,never", SPIKES),
                "fail: 44 in nan..30 0 in 10..nan");
}

static void a_counters_bounds_wrap_with_it(void)
{
#define GO "action,command,delay_s\nwait,,0.2\nsend,GO"
    ASSERT_TEXT(findings("GO,accepted,inc,1", GO, "0 set accepted=255; GO set accepted=0"), "pass: 0 in 0..0");
    ASSERT_TEXT(findings("GO,accepted,inc,1", GO, "0 set accepted=255"), "fail: 255 in 0..0");
    ASSERT_TEXT(findings("GO,accepted,inc_min,10", GO, "0 set accepted=250; GO set accepted=6"), "pass: 6 in 4..nan");
    ASSERT_TEXT(findings("GO,accepted,dec,1", GO, "GO set accepted=255"), "pass: 255 in 255..255");
#undef GO
}

SUITE(TEST(a_failure_keeps_the_thresholds_for_its_plot), TEST(what_must_hold_throughout_gives_its_worst_value),
      TEST(bounds_are_those_of_what_passes), TEST(a_counters_bounds_wrap_with_it))
