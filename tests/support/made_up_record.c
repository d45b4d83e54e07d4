#include "support/made_up_record.h"

#include "support/made_up_event.h"
#include "support/suite.h"

#include <math.h>

static const Sitting SITTING = {
    .command_line = "satrun run campaign.yaml power.csv",
    .campaign = "campaign.yaml",
    .procedure = "power.csv",
    .inputs = &(const RecordedInput){.path = "power.csv", .bytes = {(const uint8_t *)"abc", 3}},
    .input_count = 1,
};

MadeUpRecord made_up_record_begin(const char *name, int satellites)
{
    static const char *const COMMANDS[] = {"ON", "OFF", "PING", "BURN", NULL};
    MadeUpRecord made_up = {.folder = scratch_path(name), .satellites = satellites, .now = MADE_UP_RECORD_START};
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree RecordedSatellite *list = g_new(RecordedSatellite, satellites);
    for (int i = 0; i < satellites; i++) {
        g_ptr_array_add(ids, g_strdup_printf("SAT-%d", i));
        list[i] = (RecordedSatellite){ids->pdata[i], .commands = COMMANDS};
    }
    g_mkdir_with_parents(made_up.folder, 0777);
    made_up.writer =
        record_create(made_up.folder, &(RunFacts){.satellites = list, .satellite_count = satellites}, &SITTING, NULL);
    g_assert_nonnull(made_up.writer);
    made_up_record_add(&made_up, (Event){EVENT_RUN_STARTED, NO_SATELLITE, .run_started = {"tester"}});
    return made_up;
}

void made_up_record_add(MadeUpRecord *made_up, Event event)
{
    event.at = event.at ? event.at : made_up->now;
    made_up->now += NANOS_PER_MILLI;
    record_append(made_up->writer, &event);
}

int64_t made_up_record_step(MadeUpRecord *made_up, MadeUpStep step)
{
    g_autofree char *label = g_strdup_printf("step %d", step.row);
    g_autofree char *observed = g_strdup_printf("%g V", step.volts);
    bool ran = step.verdict != VERDICT_NOT_RUN, sent = ran && step.command;
    g_autofree char *place = g_strdup_printf("power.csv:%d", step.row + 1);
    int64_t attempt = ++made_up->attempts;
    Nanos elapsed = step.seconds * NANOS_PER_SECOND;
    StepRef ref = {step.row,           place, label, step.command ? ACTION_SEND : ACTION_CHECK, step.command,
                   .link = "umbilical"};
    Intent intent = {attempt, ref, .bytes = {(const uint8_t *)"\xEB\x90\0\0\0\0\0\0\0\0\0\x07", 12}};
    if (sent)
        made_up_record_add(made_up, (Event){EVENT_INTENT, step.satellite, .intent = intent});
    Finding finding = {attempt,
                       "POWER.volts",
                       step.verdict == VERDICT_FAIL ? TRUTH_FALSE : TRUTH_TRUE,
                       stated("20 to 30 V"),
                       "0.02 V",
                       observed,
                       "V",
                       0.02,
                       step.volts,
                       .low = 20,
                       .high = 30,
                       .delay = elapsed,
                       .comparable = !step.incomparable,
                       .met_after = NAN,
                       .movement = NAN,
                       .resolution = NAN};
    if (ran)
        made_up_record_add(made_up, (Event){EVENT_FINDING, step.satellite, .finding = finding});
    const SeriesPoint points[] = {{-0.1, 0.02}, {step.seconds / 2, step.volts}, {step.seconds, step.volts}};
    if (step.verdict == VERDICT_FAIL)
        made_up_record_add(
            made_up, (Event){EVENT_SERIES, step.satellite,
                             .series = {attempt, "POWER.volts", "V", {(const uint8_t *)points, sizeof points}, NULL}});
    Result result = {attempt,
                     ref,
                     .verdict = step.verdict,
                     .delivery = sent ? DELIVERY_ACCEPTED : DELIVERY_NOT_SENT,
                     .reason = stated(step.reason),
                     .elapsed = elapsed,
                     .replaces = step.replaces,
                     .packet_interval = step.blind * NANOS_PER_SECOND};
    made_up_record_add(made_up, (Event){EVENT_RESULT, step.satellite, .result = result});
    return attempt;
}

void made_up_record_break_off(MadeUpRecord *made_up)
{
    g_assert_true(record_close(g_steal_pointer(&made_up->writer), NULL));
}

void made_up_record_resume(MadeUpRecord *made_up)
{
    made_up->writer = record_continue(made_up->folder, &SITTING, NULL);
    g_assert_nonnull(made_up->writer);
    made_up_record_add(made_up, (Event){EVENT_RUN_RESUMED, NO_SATELLITE, .run_started = {"tester"}});
}

void made_up_record_end(MadeUpRecord *made_up)
{
    for (int i = 0; i < made_up->satellites; i++)
        made_up_record_add(made_up, (Event){EVENT_FINISHED, i, .finished = {.ending = ENDING_COMPLETE}});
    made_up_record_add(made_up, (Event){EVENT_RUN_ENDED, NO_SATELLITE, .run_ended.ending = ENDING_COMPLETE});
    made_up_record_break_off(made_up);
}
