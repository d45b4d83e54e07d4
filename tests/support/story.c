#include "support/story.h"

#include "support/suite.h"

static const Sitting SITTING = {
    .command_line = "satrun run campaign.yaml power.csv",
    .campaign = "campaign.yaml",
    .procedure = "power.csv",
    .inputs = &(const RecordedInput){.path = "power.csv", .bytes = {(const uint8_t *)"abc", 3}},
    .input_count = 1,
};

Story story_begin(const char *name, int satellites)
{
    static const char *const COMMANDS[] = {"ON", "OFF", "PING", "BURN", NULL};
    Story story = {.folder = scratch_path(name), .satellites = satellites, .now = STORY_START};
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree RecordedSatellite *list = g_new(RecordedSatellite, satellites);
    for (int i = 0; i < satellites; i++) {
        g_ptr_array_add(ids, g_strdup_printf("SAT-%d", i));
        list[i] = (RecordedSatellite){ids->pdata[i], .commands = COMMANDS};
    }
    g_mkdir_with_parents(story.folder, 0777);
    story.writer =
        record_create(story.folder, &(RunFacts){.satellites = list, .satellite_count = satellites}, &SITTING, NULL);
    g_assert_nonnull(story.writer);
    story_add(&story, (Event){EVENT_RUN_STARTED, NO_SATELLITE, .name = "tester"});
    return story;
}

void story_add(Story *story, Event event)
{
    event.at = event.at ? event.at : story->now;
    story->now += NANOS_PER_MILLI;
    record_append(story->writer, &event);
}

int64_t story_step(Story *story, Scene scene)
{
    g_autofree char *label = g_strdup_printf("step %d", scene.row);
    g_autofree char *observed = g_strdup_printf("%g V", scene.volts);
    bool ran = scene.verdict != VERDICT_NOT_RUN, sent = ran && scene.command;
    Event step = {EVENT_INTENT,
                  scene.satellite,
                  .attempt = ++story->attempts,
                  .row = scene.row,
                  .place = "power.csv:2",
                  .step = label,
                  .action = scene.command ? "send" : "check",
                  .command = scene.command,
                  .link = "umbilical",
                  .data = {(const uint8_t *)"\xEB\x90\0\0\0\0\0\0\0\0\0\x07", 12}};
    if (sent)
        story_add(story, step);
    step.data = (Bytes){0};
    step.elapsed = scene.seconds * NANOS_PER_SECOND;
    if (ran)
        story_add(story, (Event){EVENT_FINDING, scene.satellite, .elapsed = step.elapsed, .attempt = step.attempt,
                                 .number = scene.incomparable, .name = "POWER.volts",
                                 .status = scene.verdict == VERDICT_FAIL ? "unmet" : "met", .expected = "20 to 30 V",
                                 .baseline = "0.02 V", .observed = observed, .unit = "V", .value = scene.volts,
                                 .low = 20, .high = 30});
    const SeriesPoint points[] = {{-0.1, 0.02}, {scene.seconds / 2, scene.volts}, {scene.seconds, scene.volts}};
    if (scene.verdict == VERDICT_FAIL)
        story_add(story, (Event){EVENT_SERIES, scene.satellite, .attempt = step.attempt, .name = "POWER.volts",
                                 .unit = "V", .data = {(const uint8_t *)points, sizeof points}});
    step.kind = EVENT_RESULT;
    step.status = verdict_name(scene.verdict);
    step.delivery = delivery_name(sent ? DELIVERY_ACCEPTED : DELIVERY_NOT_SENT);
    step.text = scene.reason;
    step.number = scene.replaces;
    step.value = scene.blind;
    story_add(story, step);
    return step.attempt;
}

void story_break_off(Story *story)
{
    g_assert_true(record_close(g_steal_pointer(&story->writer), NULL));
}

void story_resume(Story *story)
{
    story->writer = record_continue(story->folder, &SITTING, NULL);
    g_assert_nonnull(story->writer);
    story_add(story, (Event){EVENT_RUN_RESUMED, NO_SATELLITE, .name = "tester"});
}

void story_end(Story *story)
{
    for (int i = 0; i < story->satellites; i++)
        story_add(story, (Event){EVENT_FINISHED, i, .status = "complete"});
    story_add(story, (Event){EVENT_RUN_ENDED, NO_SATELLITE, .status = "complete"});
    story_break_off(story);
}
