#include "launch/unrecorded_commands.h"

#include <glib/gstdio.h>

#define MARK_FILE "record-incomplete"
enum { MOST_NAMED = 8 };

const char *const REBOOT_CHOICES[] = {"review", "continue", "cleanup", NULL};

void doubt_clear(Doubt *doubt)
{
    g_free(doubt->text);
    g_free(doubt->mark);
    g_clear_pointer(&doubt->unsettled, g_hash_table_unref);
}

static char *describe(const Campaign *campaign, const RunProgress *standing)
{
    GString *text = g_string_new(
        "Commands may have gone out unrecorded, as the machine restarted or writing failed. In doubt are ");
    size_t count = 0;
    for (size_t i = 0; i < standing->satellite_count; i++) {
        const GString *last = standing->satellites[i].last_command;
        if (!standing->satellites[i].finished && ++count <= MOST_NAMED)
            g_string_append_printf(text, "%s%s's %s%s", count > 1 ? "; " : "", campaign->satellites[i].id,
                                   last->len ? "after " : "from the first", last->str);
    }
    if (count > MOST_NAMED)
        g_string_append_printf(text, "; and those of %zu more satellites, which a review names", count - MOST_NAMED);
    return g_string_free(g_string_append_c(text, '.'), false);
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
        return g_strcmp0(event->status, DOUBT_SETTLED) == 0;
    return event->kind == EVENT_FINISHED || (event->kind == EVENT_INTENT && doubt->choice != REBOOT_REVIEW);
}

static void on_event(void *context, const Event *event)
{
    Doubt *doubt = context;
    if (event->kind == EVENT_ALARM && event->satellite == NO_SATELLITE && g_str_equal(event->name, RECORD_ALARM)) {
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
        g_autofree char *text = g_strconcat(
            doubt->text, " Review them one by one, continue and so perhaps send them again, or run only the cleanup?",
            NULL);
        doubt->choice = (Reboot)supervisor_ask(supervisor, "reboot", text, REBOOT_CHOICES);
    }
    policy->in_doubt = doubt->choice == REBOOT_REVIEW;
    if (doubt->choice == REBOOT_CLEANUP)
        supervisor_order(supervisor, &(Order){ORDER_ABORT, NO_SATELLITE, .user = g_get_user_name(),
                                              .reason = "the record may be incomplete"});
    return doubt->choice != REBOOT_ASK || fail(error, "nothing was sent, because the run was stopped");
}
