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
    MadeUpRecord made_up_record = {.folder = scratch_path(name), .satellites = satellites, .now = MADE_UP_RECORD_START};
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree RecordedSatellite *list = g_new(RecordedSatellite, satellites);
    for (int i = 0; i < satellites; i++) {
        g_ptr_array_add(ids, g_strdup_printf("SAT-%d", i));
        list[i] = (RecordedSatellite){ids->pdata[i], .commands = COMMANDS};
    }
    g_mkdir_with_parents(made_up_record.folder, 0777);
    made_up_record.writer = record_create(
        made_up_record.folder, &(RunFacts){.satellites = list, .satellite_count = satellites}, &SITTING, NULL);
    g_assert_nonnull(made_up_record.writer);
    made_up_record_add(&made_up_record, (Event){EVENT_RUN_STARTED, NO_SATELLITE, .name = "tester"});
    return made_up_record;
}

void made_up_record_add(MadeUpRecord *made_up_record, Event event)
{
    event.at = event.at ? event.at : made_up_record->now;
    made_up_record->now += NANOS_PER_MILLI;
    record_append(made_up_record->writer, &event);
}

int64_t made_up_record_step(MadeUpRecord *made_up_record, Scene scene)
{
    g_autofree char *label = g_strdup_printf("step %d", scene.row);
    g_autofree char *observed = g_strdup_printf("%g V", scene.volts);
    bool ran = scene.verdict != VERDICT_NOT_RUN, sent = ran && scene.command;
    Event step = {EVENT_INTENT,
                  scene.satellite,
                  .attempt = ++made_up_record->attempts,
                  .row = scene.row,
                  .place = "power.csv:2",
                  .step = label,
                  .action = scene.command ? "send" : "check",
                  .command = scene.command,
                  .link = "umbilical",
                  .data = {(const uint8_t *)"\xEB\x90\0\0\0\0\0\0\0\0\0\x07", 12}};
    if (sent)
        made_up_record_add(made_up_record, step);
    step.data = (Bytes){0};
    step.elapsed = scene.seconds * NANOS_PER_SECOND;
    if (ran)
        made_up_record_add(made_up_record,
                           (Event){EVENT_FINDING, scene.satellite, .elapsed = step.elapsed, .attempt = step.attempt,
                                   .number = scene.incomparable, .name = "POWER.volts",
                                   .status = scene.verdict == VERDICT_FAIL ? "unmet" : "met", .expected = "20 to 30 V",
                                   .baseline = "0.02 V", .observed = observed, .unit = "V", .value = scene.volts,
                                   .low = 20, .high = 30});
    const SeriesPoint points[] = {{-0.1, 0.02}, {scene.seconds / 2, scene.volts}, {scene.seconds, scene.volts}};
    if (scene.verdict == VERDICT_FAIL)
        made_up_record_add(made_up_record,
                           (Event){EVENT_SERIES, scene.satellite, .attempt = step.attempt, .name = "POWER.volts",
                                   .unit = "V", .data = {(const uint8_t *)points, sizeof points}});
    step.kind = EVENT_RESULT;
    step.status = verdict_name(scene.verdict);
    step.delivery = delivery_name(sent ? DELIVERY_ACCEPTED : DELIVERY_NOT_SENT);
    step.text = scene.reason;
    step.number = scene.replaces;
    step.value = scene.blind;
    made_up_record_add(made_up_record, step);
    return step.attempt;
}

void made_up_record_break_off(MadeUpRecord *made_up_record)
{
    g_assert_true(record_close(g_steal_pointer(&made_up_record->writer), NULL));
}

void made_up_record_resume(MadeUpRecord *made_up_record)
{
    made_up_record->writer = record_continue(made_up_record->folder, &SITTING, NULL);
    g_assert_nonnull(made_up_record->writer);
    made_up_record_add(made_up_record, (Event){EVENT_RUN_RESUMED, NO_SATELLITE, .name = "tester"});
}

void made_up_record_end(MadeUpRecord *made_up_record)
{
    for (int i = 0; i < made_up_record->satellites; i++)
        made_up_record_add(made_up_record, (Event){EVENT_FINISHED, i, .status = "complete"});
    made_up_record_add(made_up_record, (Event){EVENT_RUN_ENDED, NO_SATELLITE, .status = "complete"});
    made_up_record_break_off(made_up_record);
}
