#include "control/keywords.h"
#include "support/control_bench.h"
#include "support/made_up_event.h"
#include "support/suite.h"
#include "tui/view.h"

#include <math.h>

static ControlBench *bench;
static json_t *view;

static void start(void)
{
    bench = control_bench_new();
    view = json_object();
    g_autoptr(json_t) snapshot = live_state_snapshot(bench->live_state, 0);
    view_merge(view, snapshot);
}

/* Brings the view up to date as a console would, and demands that it then equals a fresh snapshot. */
static void follow(void)
{
    g_autoptr(json_t) changes = live_state_changes(bench->live_state, 0);
    live_state_forget_changes(bench->live_state);
    view_merge(view, changes);
    g_autoptr(json_t) snapshot = live_state_snapshot(bench->live_state, 0);
    static const char *const KEYS[] = {"run", "columns", "alarms", "questions", "failures", "actions"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        CU_ASSERT(json_equal(json_object_get(view, KEYS[i]), json_object_get(snapshot, KEYS[i])));
    CU_ASSERT(json_equal(view_satellites(view), view_satellites(snapshot)));
}

static void finish(void)
{
    json_decref(view);
    control_bench_free(bench);
}

#define APPLY(what, whose, ...) \
    live_state_apply(bench->live_state, &(Event){.kind = (what), .satellite = (whose), __VA_ARGS__})

static const json_t *satellite(size_t index)
{
    follow();
    return json_array_get(view_satellites(view), index);
}

static int64_t count(size_t index, const char *verdict)
{
    return message_number(json_object_get(satellite(index), "counts"), verdict);
}

static const json_t *alarms(void)
{
    follow();
    return view_alarms(view);
}

static void follows_a_satellite_through_its_steps(void)
{
    start();
    const Nanos at = INT64_C(1798765432123456789);
    APPLY(EVENT_PROGRESS, 1, .at = at, .progress.longest = 5, .progress.step.label = "s1",
          .progress.step.command = "ON", .progress.step.round = "2", .progress.activity = ACTIVITY_JUDGING,
          .progress.share = 0.25);
    APPLY(EVENT_HEARD, 1, .at = at);
    APPLY(EVENT_HEARD, 1, .at = at - 9);
    ASSERT_TEXT(message_text(satellite(1), "step"), "s1 ON (round 2)");
    ASSERT_TEXT(message_text(satellite(1), "until"), "1798765432123456794");
    ASSERT_TEXT(message_text(satellite(1), "heard"), "1798765432123456789");
    ASSERT_TEXT(message_text(satellite(0), "state"), "starting");
    APPLY(EVENT_FINISHED, 1, .finished.ending = ENDING_COMPLETE);
    CU_ASSERT(message_flag(satellite(1), "finished"));
    CU_ASSERT_FALSE(view_is_over(view));
    APPLY(EVENT_RUN_ENDED, NO_SATELLITE, .run_ended.ending = ENDING_STOPPED);
    follow();
    CU_ASSERT(view_is_over(view));
    finish();
}

static void a_satellite_that_is_not_safe_is_trouble(void)
{
    start();
    APPLY(EVENT_FINISHED, 1, .finished.ending = ENDING_UNSAFE);
    CU_ASSERT_EQUAL(view_satellite_tone(satellite(1)), TONE_TROUBLE);
    finish();
}

static void each_state_and_choice_can_be_translated(void)
{
    const char *const *const lists[] = {VERDICT_NAMES, LEVEL_NAMES, CHOICE_NAMES, ENDING_NAMES, ACTIVITY_NAMES};
    g_autoptr(json_t) words = keywords_json();
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *name = lists[i]; *name; name++)
            ASSERT_TEXT(message_text(words, *name), *name);
}

static void tells_only_what_changed(void)
{
    start();
    APPLY(EVENT_INTENT, 1, .intent.step.row = 1);
    CU_ASSERT_FALSE(live_state_has_changes(bench->live_state));
    APPLY(EVENT_HEARD, 1, .at = 5);
    g_autoptr(json_t) changes = live_state_changes(bench->live_state, 0);
    live_state_forget_changes(bench->live_state);
    CU_ASSERT_EQUAL(json_array_size(view_satellites(changes)), 1);
    CU_ASSERT_PTR_NULL(view_alarms(changes));
    CU_ASSERT_FALSE(live_state_has_changes(bench->live_state));
    finish();
}

static void a_later_pass_does_not_hide_a_failure_unless_it_replaces_it(void)
{
    start();
    APPLY(EVENT_RESULT, 0, .result.attempt = 1, .result.step.row = 1, .result.verdict = VERDICT_FAIL);
    APPLY(EVENT_RESULT, 0, .result.attempt = 2, .result.step.row = 1, .result.verdict = VERDICT_PASS);
    APPLY(EVENT_RESULT, 0, .result.attempt = 3, .result.step.row = 2, .result.verdict = VERDICT_ERROR,
          .result.reason = stated("no reply"));
    APPLY(EVENT_RESULT, 0, .result.attempt = 4, .result.step.row = 3, .result.verdict = VERDICT_FAIL,
          .result.step.action = ACTION_GUARD);
    ASSERT_TEXT(message_text(satellite(0), "cells"), "fef");
    APPLY(EVENT_RESULT, 0, .result.attempt = 5, .result.replaces = 3, .result.step.row = 2,
          .result.verdict = VERDICT_PASS);
    ASSERT_TEXT(message_text(satellite(0), "cells"), "fpf");
    CU_ASSERT(count(0, "pass") == 2 && count(0, "fail") == 2 && count(0, "error") == 0);
    ASSERT_TEXT(message_text(json_array_get(view_failures(view), 1), "reason"), "no reply");
    finish();
}

static void a_long_procedure_folds_and_keeps_its_one_failure(void)
{
    start();
    for (int row = 1; row <= 100000; row++)
        APPLY(EVENT_RESULT, 0, .result.attempt = row, .result.step.row = row,
              .result.verdict = row == 777 ? VERDICT_FAIL : VERDICT_PASS);
    const char *cells = message_text(satellite(0), "cells");
    int64_t rows = message_number(json_object_get(view, "columns"), "rows");
    CU_ASSERT_EQUAL(rows, 256);
    CU_ASSERT_EQUAL(strlen(cells), 391);
    CU_ASSERT_PTR_EQUAL(strchr(cells, 'f'), cells + 776 / rows);
    CU_ASSERT_PTR_EQUAL(strrchr(cells, 'f'), cells + 776 / rows);
    finish();
}

static void keeps_the_newest_failures(void)
{
    start();
    for (int i = 1; i <= LIVE_STATE_FAILURES + 5; i++)
        APPLY(EVENT_RESULT, 0, .at = i, .result.step.row = 1, .result.verdict = VERDICT_FAIL,
              .result.reason = stated("\xFF cut"));
    CU_ASSERT_EQUAL(count(0, "fail"), LIVE_STATE_FAILURES + 5);
    CU_ASSERT_EQUAL(json_array_size(view_failures(view)), LIVE_STATE_FAILURES);
    CU_ASSERT_EQUAL(message_number(json_array_get(view_failures(view), 0), "at"), LIVE_STATE_FAILURES + 5);
    ASSERT_TEXT(message_text(json_array_get(view_failures(view), 0), "reason"), "\uFFFD cut");
    finish();
}

static void an_alarm_stays_until_cleared_and_acknowledged(void)
{
    start();
    APPLY(EVENT_ALARM, 0, .alarm.name = "volts", .alarm.level = LEVEL_ALARM, .alarm.reason = stated("red"));
    APPLY(EVENT_ALARM, 0, .alarm.name = "volts", .alarm.level = LEVEL_WARNING, .alarm.reason = stated("yellow"));
    APPLY(EVENT_ALARM, 0, .alarm.name = "volts", .alarm.level = LEVEL_CLEARED);
    APPLY(EVENT_ORDER, 1, .order.kind = ORDER_ACKNOWLEDGE);
    APPLY(EVENT_ORDER, 0, .order.kind = ORDER_ACKNOWLEDGE, .order.subject = "amps");
    APPLY(EVENT_ORDER, 0, .order.kind = ORDER_PAUSE);
    ASSERT_TEXT(message_text(json_array_get(alarms(), 0), "text"), "red");
    CU_ASSERT_FALSE(message_flag(json_array_get(alarms(), 0), "active"));
    APPLY(EVENT_ORDER, 0, .order.kind = ORDER_ACKNOWLEDGE, .order.subject = "volts");
    CU_ASSERT_EQUAL(json_array_size(alarms()), 0);

    APPLY(EVENT_ALARM, 1, .alarm.name = "volts", .alarm.level = LEVEL_WARNING);
    APPLY(EVENT_ORDER, NO_SATELLITE, .order.kind = ORDER_ACKNOWLEDGE);
    CU_ASSERT(message_flag(json_array_get(alarms(), 0), "acknowledged"));
    APPLY(EVENT_ALARM, 1, .alarm.name = "volts", .alarm.level = LEVEL_ALARM);
    CU_ASSERT_FALSE(message_flag(json_array_get(alarms(), 0), "acknowledged"));
    finish();
}

static void an_alarm_clears_only_once_it_has_on_every_link(void)
{
    start();
    APPLY(EVENT_ALARM, 0, .alarm.link = "umbilical", .alarm.name = "volts", .alarm.level = LEVEL_ALARM);
    APPLY(EVENT_ALARM, 0, .alarm.link = "radio", .alarm.name = "volts", .alarm.level = LEVEL_ALARM);
    APPLY(EVENT_ORDER, 0, .order.kind = ORDER_ACKNOWLEDGE);
    APPLY(EVENT_ALARM, 0, .alarm.link = "radio", .alarm.name = "volts", .alarm.level = LEVEL_CLEARED);
    CU_ASSERT_EQUAL(json_array_size(alarms()), 1);
    APPLY(EVENT_ALARM, 0, .alarm.link = "umbilical", .alarm.name = "volts", .alarm.level = LEVEL_CLEARED);
    CU_ASSERT_EQUAL(json_array_size(alarms()), 0);
    finish();
}

static void a_flood_of_warnings_is_bounded_and_hides_no_alarm(void)
{
    start();
    for (int i = 0; i < 1000; i++) {
        g_autofree char *name = g_strdup_printf("p%d", i);
        APPLY(EVENT_ALARM, 0, .at = i, .alarm.name = name, .alarm.level = i == 500 ? LEVEL_ALARM : LEVEL_WARNING,
              .alarm.reason = stated(name));
    }
    CU_ASSERT_EQUAL(json_array_size(alarms()), LIVE_STATE_SATELLITE_ALARMS + 1);
    ASSERT_TEXT(message_text(json_array_get(alarms(), 0), "text"), "p500");
    finish();
}

static void a_reason_is_cut_only_between_words(void)
{
    start();
    g_autoptr(GString) text = g_string_new(NULL);
    for (int shift = 0; shift < 14; shift++) {
        g_string_printf(text, "%*s", shift, "");
        while (text->len < LIVE_STATE_LONGEST_REASON)
            g_string_append(text, "-3.14159e-05 ");
        APPLY(EVENT_RESULT, 0, .result.verdict = VERDICT_FAIL, .result.reason = stated(text->str));
        follow();
        CU_ASSERT(g_str_has_suffix(message_text(json_array_get(view_failures(view), 0), "reason"), " -3.14159e-05 …"));
    }
    finish();
}

static void an_alarm_has_its_worst_value_with_no_console_open(void)
{
    start();
    g_autoptr(GString) cold = reason_add(NULL, CAUSE_BELOW_RED, "3 V", "3.2 V");
    APPLY(EVENT_ALARM, 0, .at = 100, .alarm = {SOURCE_LIMIT, "volts", NULL, LEVEL_ALARM, reason_in(cold)});
    APPLY(EVENT_TREND, 0, .at = 10, .trend = {"volts", "V", 20, .low = 1, .high = 4, .last = 4});
    APPLY(EVENT_ALARM, 0, .at = 200, .alarm.name = "volts", .alarm.level = LEVEL_CLEARED);
    APPLY(EVENT_TREND, 0, .at = 90, .trend = {"volts", "V", 150, .low = 2.5, .high = 4, .last = 4});
    ASSERT_TEXT(message_text(json_array_get(alarms(), 0), "course"), "Lowest 2.5 V.");
    finish();
}

static void queues_questions_oldest_first(void)
{
    start();
    APPLY(EVENT_QUESTION, 1, .at = 10, .question.number = 1, .question.choices = OFFER(YES) | OFFER(NO));
    APPLY(EVENT_QUESTION, 0, .at = 20, .question.number = 1, .question.choices = OFFER(YES) | OFFER(NO));
    APPLY(EVENT_QUESTION, NO_SATELLITE, .at = 30, .question.number = 1, .question.choices = OFFER(YES) | OFFER(NO));
    ASSERT_TEXT(message_text(satellite(0), "state"), "asking");
    ASSERT_TEXT(view_whose(json_array_get(view_questions(view), 0)), "B");
    APPLY(EVENT_ANSWER, 1, .answer.question = 1, .answer.choice = CHOICE_WITHDRAWN);
    APPLY(EVENT_ANSWER, 0, .answer.question = 2, .answer.choice = CHOICE_YES);
    follow();
    CU_ASSERT_EQUAL(json_array_size(view_questions(view)), 2);
    ASSERT_TEXT(view_whose(json_array_get(view_questions(view), 1)), "Run");
    APPLY(EVENT_RUN_RESUMED, NO_SATELLITE, .run_resumed.user = "li");
    follow();
    CU_ASSERT_EQUAL(json_array_size(view_questions(view)), 0);
    finish();
}

static void a_spike_between_two_updates_survives(void)
{
    start();
    APPLY(EVENT_VALUE, 0, .value.parameter = "POWER.volts", .value.value = 9, .value.low = 1, .value.high = 99);
    APPLY(EVENT_VALUE, 0, .value.parameter = "POWER.volts", .value.value = NAN, .value.low = 2, .value.high = 3,
          .value.observed = "not a number");
    g_autoptr(json_t) changes = live_state_changes(bench->live_state, 0);
    const json_t *values = json_object_get(changes, "values"), *value = json_array_get(values, 0);
    CU_ASSERT_EQUAL(json_array_size(values), 1);
    CU_ASSERT(json_is_null(json_object_get(value, "value")));
    CU_ASSERT_EQUAL(json_real_value(json_object_get(value, "low")), 1);
    CU_ASSERT_EQUAL(json_real_value(json_object_get(value, "high")), 99);
    finish();
}

static void updates_add_up_to_the_snapshot(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    start();
    for (int i = 0; i < 5000; i++) {
        Event event = random_event(random, g_rand_int_range(random, 0, EVENT_VALUE));
        if (event.kind == EVENT_RESULT) {
            event.result.attempt = i;
            event.result.replaces = g_rand_int_range(random, MAX(i - 20, 0), i + 1);
            event.result.step.row = g_rand_int_range(random, 0, i + 1);
        } else if (event.kind == EVENT_PROGRESS) {
            event.progress.longest = i;
        }
        live_state_apply(bench->live_state, &event);
        if (i % 11 == 0)
            follow();
    }
    finish();
}

SUITE(TEST(follows_a_satellite_through_its_steps), TEST(tells_only_what_changed),
      TEST(a_satellite_that_is_not_safe_is_trouble), TEST(each_state_and_choice_can_be_translated),
      TEST(a_later_pass_does_not_hide_a_failure_unless_it_replaces_it),
      TEST(a_long_procedure_folds_and_keeps_its_one_failure), TEST(keeps_the_newest_failures),
      TEST(a_reason_is_cut_only_between_words), TEST(an_alarm_has_its_worst_value_with_no_console_open),
      TEST(an_alarm_stays_until_cleared_and_acknowledged), TEST(an_alarm_clears_only_once_it_has_on_every_link),
      TEST(a_flood_of_warnings_is_bounded_and_hides_no_alarm), TEST(queues_questions_oldest_first),
      TEST(a_spike_between_two_updates_survives), TEST(updates_add_up_to_the_snapshot))
