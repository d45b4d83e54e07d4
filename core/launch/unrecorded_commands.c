#include "launch/unrecorded_commands.h"

#include "codec/said.h"

#include <glib/gstdio.h>

#define MARK_FILE "record-incomplete"
enum { MOST_NAMED = 8 };

const char *const REBOOT_CHOICES[] = {"review", "continue", "cleanup", NULL};

void unrecorded_clear(UnrecordedCommands *unrecorded)
{
    g_clear_pointer(&unrecorded->text, reason_free);
    g_free(unrecorded->mark);
    g_clear_pointer(&unrecorded->unsettled, g_hash_table_unref);
}

static GString *describe(const Campaign *campaign, const RunProgress *progress)
{
    GString *text = reason_add(NULL, CAUSE_COMMANDS_IN_DOUBT);
    size_t count = 0;
    for (size_t i = 0; i < progress->satellite_count; i++) {
        const Event *last = progress->satellites[i].last_intent;
        if (progress->satellites[i].finished || ++count > MOST_NAMED)
            continue;
        if (count > 1)
            reason_add(text, CAUSE_AND_ALSO);
        if (!last)
            reason_add(text, CAUSE_DOUBT_FROM_FIRST, campaign->satellites[i].id);
        else
            reason_add(text, CAUSE_DOUBT_AFTER, campaign->satellites[i].id, last->intent.step.command,
                       last->intent.step.label);
        if (last && last->intent.step.round)
            reason_add(text, CAUSE_IN_ROUND, last->intent.step.round);
    }
    if (count > MOST_NAMED)
        reason_add(reason_add(text, CAUSE_AND_ALSO), CAUSE_DOUBT_OF_MORE, words_integer(count - MOST_NAMED).text);
    return text;
}

void unrecorded_find(UnrecordedCommands *unrecorded, const char *folder, const Record *record, const Campaign *campaign,
                     const RunProgress *progress)
{
    g_autofree char *present_boot = record_boot_id();
    const char *mark = unrecorded->mark = g_build_filename(folder, MARK_FILE, NULL);
    unrecorded->event_count = record_last_sequence(record);
    bool marked = g_file_test(mark, G_FILE_TEST_EXISTS);
    if (!marked && g_strcmp0(present_boot, record_last_sitting(record)->boot_id) == 0 &&
        !record_may_lack_commands(record, progress->ended)) {
        unrecorded->choice = unrecorded->choice == REBOOT_ASK ? REBOOT_CONTINUE : unrecorded->choice;
        return;
    }
    unrecorded->text = describe(campaign, progress);
    unrecorded->unsettled = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < progress->satellite_count; i++)
        if (!progress->satellites[i].finished)
            g_hash_table_add(unrecorded->unsettled, GINT_TO_POINTER(i));
}

/* The new sitting will have the present boot id, and a journal that is whole. Cleanup needs no disk. */
bool unrecorded_mark(const UnrecordedCommands *unrecorded, GError **error)
{
    bool may_fail = unrecorded->choice == REBOOT_CLEANUP;
    return !unrecorded->unsettled || g_file_test(unrecorded->mark, G_FILE_TEST_EXISTS) ||
           g_file_set_contents(unrecorded->mark, "", 0, may_fail ? NULL : error) || may_fail;
}

static bool settles(const UnrecordedCommands *unrecorded, const Event *event)
{
    if (event->kind == EVENT_ANSWER)
        return event->answer.choice == CHOICE_SEND;
    return event->kind == EVENT_FINISHED || (event->kind == EVENT_INTENT && unrecorded->choice != REBOOT_REVIEW);
}

static void on_event(void *context, const Event *event)
{
    UnrecordedCommands *unrecorded = context;
    if (settles(unrecorded, event) && g_hash_table_remove(unrecorded->unsettled, GINT_TO_POINTER(event->satellite)) &&
        g_hash_table_size(unrecorded->unsettled) == 0)
        g_unlink(unrecorded->mark);
}

void unrecorded_follow(UnrecordedCommands *unrecorded, Supervisor *supervisor)
{
    if (unrecorded->unsettled)
        supervisor_observe(supervisor, (EventSink){on_event, unrecorded});
}

bool unrecorded_settle(UnrecordedCommands *unrecorded, Supervisor *supervisor, RunnerPolicy *policy, GError **error)
{
    if (unrecorded->choice == REBOOT_ASK) {
        g_autoptr(GString) text = reason_add(reason_append(NULL, reason_in(unrecorded->text)), CAUSE_ASK_REVIEW);
        Choice choice = supervisor_ask(supervisor, QUESTION_UNRECORDED_RUN, NULL, reason_in(text),
                                       OFFER(REVIEW) | OFFER(CONTINUE) | OFFER(CLEANUP));
        unrecorded->choice = term_find(REBOOT_CHOICES, CHOICE_NAMES[choice]);
    }
    policy->in_doubt = unrecorded->choice == REBOOT_REVIEW;
    const char *user = unrecorded->worker_crashed ? NULL : g_get_user_name();
    g_autoptr(GString) why = reason_add(NULL, !user              ? CAUSE_CRASHED_IN_HOLD
                                              : unrecorded->text ? CAUSE_RECORD_IN_DOUBT
                                                                 : CAUSE_ONLY_CLEANUP);
    if (unrecorded->choice == REBOOT_CLEANUP)
        supervisor_order(supervisor, NO_SATELLITE, &(Order){ORDER_ABORT, .user = user, .reason = reason_in(why)});
    return unrecorded->choice != REBOOT_ASK || fail_in_english(error, "nothing was sent, because the run was stopped");
}
