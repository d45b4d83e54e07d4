#include "editor/dictionary_editor.h"

#include "editor/paste.h"
#include "input/exit_status.h"
#include "input/sheet.h"
#include "input/text.h"
#include "learn/amendment.h"
#include "report/proposals_read.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is to become of one command dictionary. */
typedef struct {
    const char *path;
    GArray *amendments;
    GBytes *bytes; /* NULL for a sheet */
} Revision;

void editor_clear(Editor *editor)
{
    g_clear_pointer(&editor->input, input_free);
}

static const Campaign *load(const Editor *editor, Input *input)
{
    const Campaign *campaign = campaign_load(input, editor->path, &(CampaignOptions){.encoding = editor->encoding});
    if (campaign)
        plan_free(plan_load(input, campaign, NULL));
    if (!input_fault_count(input))
        return campaign;
    input_report(input);
    return NULL;
}

bool editor_load(Editor *editor)
{
    editor_clear(editor);
    editor->campaign = load(editor, editor->input = input_new());
    return editor->campaign != NULL;
}

/* NULL if that satellite has left the campaign. */
static const Commands *commands_of(const Editor *editor, const ProposedCommand *proposed_command, guint nth)
{
    const Satellite *satellite = campaign_find(
        editor->campaign, editor->facts->satellites[g_array_index(proposed_command->satellites, int, nth)].id);
    return satellite ? satellite->commands : NULL;
}

static Fit fit_in(const Editor *editor, const Commands *commands, const ProposedCommand *proposed_command)
{
    const Command *command = commands_find(commands, proposed_command->command);
    if (!command)
        return commands && proposed_command->spelled_out ? FIT_OPEN : FIT_CHANGED;
    if (!proposed_command_is(proposed_command, command->id, command->data))
        return FIT_CHANGED;
    for (size_t i = 0; i < command->criterion_count; i++)
        if (cell_find_keyword(CRITERION_CELL(editor->input, &command->criteria[i], when), WHEN_NAMES) != WHEN_BEFORE)
            return FIT_DONE;
    return FIT_OPEN;
}

Fit editor_fit(const Editor *editor, const ProposedCommand *proposed_command)
{
    Fit fit = FIT_CHANGED;
    for (guint i = 0; i < proposed_command->satellites->len; i++)
        fit = MIN(fit, fit_in(editor, commands_of(editor, proposed_command, i), proposed_command));
    return fit;
}

static void revision_clear(void *object)
{
    Revision *revision = object;
    g_array_unref(revision->amendments);
    g_bytes_unref(revision->bytes);
}

/* Satellites may name one file by different paths. */
static bool is_same_file(const char *first, const char *second)
{
    struct stat one, other;
    g_autofree char *first_file = sheet_file(first), *second_file = sheet_file(second);
    return g_str_equal(first, second) ||
           (g_str_equal(first + strlen(first_file), second + strlen(second_file)) && stat(first_file, &one) == 0 &&
            stat(second_file, &other) == 0 && one.st_dev == other.st_dev && one.st_ino == other.st_ino);
}

static void add_amendment(GArray *revisions, const char *path, Amendment amendment)
{
    guint index = 0;
    while (index < revisions->len && !is_same_file(g_array_index(revisions, Revision, index).path, path))
        index++;
    if (index == revisions->len)
        g_array_append_vals(revisions, &(Revision){path, g_array_new(FALSE, FALSE, sizeof(Amendment)), NULL}, 1);
    GArray *amendments = g_array_index(revisions, Revision, index).amendments;
    for (guint i = 0; i < amendments->len; i++) {
        const Amendment *other = &g_array_index(amendments, Amendment, i);
        if (other->line == amendment.line && (other->line || other->proposed_command == amendment.proposed_command))
            return;
    }
    g_array_append_val(amendments, amendment);
}

/* A new command is only for the satellites that it was tried on, unless those are all that use the file. */
static const char *scope_of_new(const Editor *editor, const ProposedCommand *proposed_command, const char *path)
{
    size_t users = 0;
    for (size_t i = 0; i < editor->campaign->satellite_count; i++)
        users += is_same_file(editor->campaign->satellites[i].commands->path, path);
    return users > proposed_command->satellites->len
               ? input_own(editor->input, proposals_satellites(proposed_command, editor->facts, "|"), g_free)
               : NULL;
}

static void gather(const Editor *editor, const ProposedCommand *proposed_command, GArray *revisions)
{
    const Commands *previous = NULL;
    for (guint i = 0; i < proposed_command->satellites->len; i++) {
        const Commands *commands = commands_of(editor, proposed_command, i);
        if (commands == previous || fit_in(editor, commands, proposed_command) != FIT_OPEN)
            continue;
        const Command *command = commands_find(previous = commands, proposed_command->command);
        add_amendment(revisions, commands->path,
                      command
                          ? (Amendment){proposed_command, command->place.line, NULL}
                          : (Amendment){proposed_command, 0, scope_of_new(editor, proposed_command, commands->path)});
    }
}

static GArray *revise(const Editor *editor, const GPtrArray *proposed_commands)
{
    g_autoptr(GArray) revisions = g_array_new(FALSE, FALSE, sizeof(Revision));
    g_array_set_clear_func(revisions, revision_clear);
    for (guint i = 0; i < proposed_commands->len; i++)
        gather(editor, proposed_commands->pdata[i], revisions);
    g_autoptr(Input) revised = input_new();
    const GPtrArray *files = input_files(editor->input);
    for (guint i = 0; i < revisions->len; i++) {
        Revision *revision = &g_array_index(revisions, Revision, i);
        g_autoptr(GError) error = NULL;
        if (sheet_is_meant(input_read_table(editor->input, NOWHERE, revision->path)))
            continue;
        if (!(revision->bytes = amendments_apply(revision->amendments, editor->input, revision->path, &error))) {
            print_error(false, "nothing was written, as %s cannot take the criteria: %s", revision->path,
                        error->message);
            return NULL;
        }
        Bytes bytes = {g_bytes_get_data(revision->bytes, NULL), g_bytes_get_size(revision->bytes)};
        for (guint k = 0; k < files->len; k++)
            if (is_same_file(((const InputFile *)files->pdata[k])->path, revision->path))
                input_supply(revised, ((const InputFile *)files->pdata[k])->path, bytes);
    }
    if (load(editor, revised))
        return g_steal_pointer(&revisions);
    print_error(false, "nothing was written: with these criteria the campaign would have the faults above");
    return NULL;
}

bool editor_try(const Editor *editor, const GPtrArray *proposed_commands)
{
    g_autoptr(GArray) revisions = revise(editor, proposed_commands);
    return revisions != NULL;
}

/* Whole or not at all, and with the permissions of `like`. */
static bool put(const char *path, const void *data, size_t size, const struct stat *like, GError **error)
{
    mode_t mask = umask(0);
    bool written =
        g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                 like->st_mode & ALLPERMS, error);
    umask(mask);
    /* Only root can keep another user as its owner. */
    if (written && chown(path, like->st_uid, like->st_gid) != 0 && chown(path, -1, like->st_gid) != 0)
        print_error(false, "%s could not keep its group: %s", path, translate_errno(errno));
    return written;
}

static char *backup_path(const char *path)
{
    char *backup = g_strconcat(path, ".bak", NULL);
    for (int i = 2; g_file_test(backup, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK); i++) {
        g_free(backup);
        backup = g_strdup_printf("%s.%d.bak", path, i);
    }
    return backup;
}

static bool replace(const Revision *revision, Bytes old, GError **error)
{
    g_autofree char *path = realpath(revision->path, NULL), *present = NULL;
    struct stat status;
    size_t size = 0;
    if (!path || stat(path, &status) != 0 || access(path, W_OK) != 0)
        return fail(error, "%s", translate_errno(errno));
    if (!g_file_get_contents(path, &present, &size, error))
        return false;
    if (!value_same(value_bytes(old), value_bytes((Bytes){(uint8_t *)present, size})))
        return fail(error, "it has just been changed; try again");
    g_autofree char *backup = backup_path(path);
    if (!put(backup, old.data, old.size, &status, error) ||
        !put(path, g_bytes_get_data(revision->bytes, NULL), g_bytes_get_size(revision->bytes), &status, error))
        return false;
    for (guint i = 0; i < revision->amendments->len; i++) {
        const Amendment *amendment = &g_array_index(revision->amendments, Amendment, i);
        g_autofree char *name = text_safe(amendment->proposed_command->command);
        guint count = amendment->proposed_command->proposals->len;
        if (amendment->line)
            printf(translate_counted("%s now has %u criterion.\n", "%s now has %u criteria.\n", count), name, count);
        else
            printf(translate_counted(
                       "%s now has %u criterion. In procedures, give its name in place of command_id and data.\n",
                       "%s now has %u criteria. In procedures, give its name in place of command_id and data.\n",
                       count),
                   name, count);
    }
    printf(_("Wrote %s\nKept the old file as %s\n"), path, backup);
    return true;
}

bool editor_write(const Editor *editor, const GPtrArray *proposed_commands)
{
    g_autoptr(GArray) revisions = revise(editor, proposed_commands);
    for (guint i = 0; revisions && i < revisions->len; i++) {
        const Revision *revision = &g_array_index(revisions, Revision, i);
        g_autoptr(GError) error = NULL;
        if (!revision->bytes)
            paste_print(editor->input, revision->path, revision->amendments);
        else if (!replace(revision, input_read(editor->input, NOWHERE, revision->path)->bytes, &error))
            return print_error(false, "cannot write %s: %s", revision->path, error->message);
    }
    return revisions != NULL;
}
