#include "launch/unrecorded_commands.h"

#include <glib/gstdio.h>

#define MARK_FILE "record-incomplete"
enum { MOST_NAMED = 8 };

const char *const REBOOT_CHOICES[] = {"review", "continue", "cleanup", NULL};

void doubt_clear(Doubt *doubt)
{
    g_clear_pointer(&doubt->text, reason_free);
    g_free(doubt->mark);
    g_clear_pointer(&doubt->unsettled, g_hash_table_unref);
}

static GString *describe(const Campaign *campaign, const RunProgress *standing)
{
    GString *text = reason_add(NULL, CAUSE_COMMANDS_IN_DOUBT);
    size_t count = 0;
    for (size_t i = 0; i < standing->satellite_count; i++) {
        const Event *last = standing->satellites[i].last_intent;
        if (standing->satellites[i].finished || ++count > MOST_NAMED)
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

bool doubt_find(Doubt *doubt, const char *folder, const char *boot_id, const Campaign *campaign,
                const RunProgress *standing, GError **error)
{
    g_autofree char *present_boot = record_boot_id();
    g_autofree char *mark = g_build_filename(folder, MARK_FILE, NULL);
    bool marked = g_file_test(mark, G_FILE_TEST_EXISTS);
    if (!marked && g_strcmp0(present_boot, boot_id) == 0) {
        doubt->choice = doubt->choice == REBOOT_ASK ? REBOOT_CONTINUE : doubt->choice;
        return true;
    }
    doubt->text = describe(campaign, standing);
    doubt->unsettled = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < standing->satellite_count; i++)
        if (!standing->satellites[i].finished)
            g_hash_table_add(doubt->unsettled, GINT_TO_POINTER(i));
    /* The new sitting will have the present boot id. */
    return marked || g_file_set_contents(mark, "", 0, error);
}

static bool settles(const Doubt *doubt, const Event *event)
{
    if (event->kind == EVENT_ANSWER)
        return event->answer.choice == CHOICE_SEND;
    return event->kind == EVENT_FINISHED || (event->kind == EVENT_INTENT && doubt->choice != REBOOT_REVIEW);
}

static void on_event(void *context, const Event *event)
{
    Doubt *doubt = context;
    if (event->kind == EVENT_ALARM && event->alarm.source == SOURCE_RECORD) {
        doubt->record_failed = true;
        g_file_set_contents(doubt->mark, "", 0, NULL);
    }
    if (doubt->unsettled && settles(doubt, event) &&
        g_hash_table_remove(doubt->unsettled, GINT_TO_POINTER(event->satellite)) &&
        g_hash_table_size(doubt->unsettled) == 0 && !doubt->record_failed)
        g_unlink(doubt->mark);
}

void doubt_follow(Doubt *doubt, Supervisor *supervisor, const char *folder)
{
    doubt->mark = g_build_filename(folder, MARK_FILE, NULL);
    supervisor_observe(supervisor, (EventSink){on_event, doubt});
}

bool doubt_settle(Doubt *doubt, Supervisor *supervisor, RunnerPolicy *policy, GError **error)
{
    if (doubt->choice == REBOOT_ASK) {
        g_autoptr(GString) text = reason_add(reason_append(NULL, reason_in(doubt->text)), CAUSE_ASK_REVIEW);
        Choice choice = supervisor_ask(supervisor, QUESTION_UNRECORDED_RUN, NULL, reason_in(text),
                                       OFFER(REVIEW) | OFFER(CONTINUE) | OFFER(CLEANUP));
        doubt->choice = term_find(REBOOT_CHOICES, CHOICE_NAMES[choice]);
    }
    policy->in_doubt = doubt->choice == REBOOT_REVIEW;
    g_autoptr(GString) why = reason_add(NULL, CAUSE_RECORD_IN_DOUBT);
    if (doubt->choice == REBOOT_CLEANUP)
        supervisor_order(supervisor, NO_SATELLITE,
                         &(Order){ORDER_ABORT, .user = g_get_user_name(), .reason = reason_in(why)});
    return doubt->choice != REBOOT_ASK || fail(error, "nothing was sent, because the run was stopped");
}
