#include "support/made_up_record.h"

#include "support/suite.h"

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
    made_up_record_add(&made_up, (Event){EVENT_RUN_STARTED, NO_SATELLITE, .name = "tester"});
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
    Event event = {EVENT_INTENT,
                   step.satellite,
                   .attempt = ++made_up->attempts,
                   .row = step.row,
                   .place = "power.csv:2",
                   .step = label,
                   .action = step.command ? "send" : "check",
                   .command = step.command,
                   .link = "umbilical",
                   .data = {(const uint8_t *)"\xEB\x90\0\0\0\0\0\0\0\0\0\x07", 12}};
    if (sent)
        made_up_record_add(made_up, event);
    event.data = (Bytes){0};
    event.elapsed = step.seconds * NANOS_PER_SECOND;
    if (ran)
        made_up_record_add(made_up,
                           (Event){EVENT_FINDING, step.satellite, .elapsed = event.elapsed, .attempt = event.attempt,
                                   .number = step.incomparable, .name = "POWER.volts",
                                   .status = step.verdict == VERDICT_FAIL ? "unmet" : "met", .expected = "20 to 30 V",
                                   .baseline = "0.02 V", .observed = observed, .unit = "V", .value = step.volts,
                                   .low = 20, .high = 30});
    const SeriesPoint points[] = {{-0.1, 0.02}, {step.seconds / 2, step.volts}, {step.seconds, step.volts}};
    if (step.verdict == VERDICT_FAIL)
        made_up_record_add(made_up,
                           (Event){EVENT_SERIES, step.satellite, .attempt = event.attempt, .name = "POWER.volts",
                                   .unit = "V", .data = {(const uint8_t *)points, sizeof points}});
    event.kind = EVENT_RESULT;
    event.status = verdict_name(step.verdict);
    event.delivery = delivery_name(sent ? DELIVERY_ACCEPTED : DELIVERY_NOT_SENT);
    event.text = step.reason;
    event.number = step.replaces;
    event.value = step.blind;
    made_up_record_add(made_up, event);
    return event.attempt;
}

void made_up_record_break_off(MadeUpRecord *made_up)
{
    g_assert_true(record_close(g_steal_pointer(&made_up->writer), NULL));
}

void made_up_record_resume(MadeUpRecord *made_up)
{
    made_up->writer = record_continue(made_up->folder, &SITTING, NULL);
    g_assert_nonnull(made_up->writer);
    made_up_record_add(made_up, (Event){EVENT_RUN_RESUMED, NO_SATELLITE, .name = "tester"});
}

void made_up_record_end(MadeUpRecord *made_up)
{
    for (int i = 0; i < made_up->satellites; i++)
        made_up_record_add(made_up, (Event){EVENT_FINISHED, i, .status = "complete"});
    made_up_record_add(made_up, (Event){EVENT_RUN_ENDED, NO_SATELLITE, .status = "complete"});
    made_up_record_break_off(made_up);
}
