#include "cli/learn_desk.h"

#include "cli/cli.h"
#include "input/text.h"
#include "learn/amendment.h"
#include "report/proposals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is to become of one command dictionary. */
typedef struct {
    const char *path;
    GArray *amendments;
    GBytes *bytes;
} Revision;

void desk_clear(Desk *desk)
{
    g_clear_pointer(&desk->input, input_free);
}

static const Campaign *load(const Desk *desk, Input *input)
{
    const Campaign *campaign = campaign_load(input, desk->path, &(CampaignOptions){.encoding = desk->encoding});
    if (campaign)
        plan_free(plan_load(input, campaign, NULL));
    if (!input_fault_count(input))
        return campaign;
    input_report(input);
    return NULL;
}

bool desk_load(Desk *desk)
{
    desk_clear(desk);
    desk->campaign = load(desk, desk->input = input_new());
    return desk->campaign != NULL;
}

/* NULL if that satellite has left the campaign. */
static const Commands *commands_of(const Desk *desk, const Lesson *lesson, guint nth)
{
    const Satellite *satellite =
        campaign_find(desk->campaign, desk->facts->satellites[g_array_index(lesson->satellites, int, nth)].id);
    return satellite ? satellite->commands : NULL;
}

static Fit fit_in(const Desk *desk, const Commands *commands, const Lesson *lesson)
{
    const Command *command = commands_find(commands, lesson->command);
    if (!command)
        return commands && lesson->spelled_out ? FIT_OPEN : FIT_CHANGED;
    if (!lesson_is_about(lesson, command->id, command->data))
        return FIT_CHANGED;
    for (size_t i = 0; i < command->criterion_count; i++)
        if (cell_find_keyword(CRITERION_CELL(desk->input, &command->criteria[i], when), WHEN_NAMES) != WHEN_BEFORE)
            return FIT_DONE;
    return FIT_OPEN;
}

Fit desk_fit(const Desk *desk, const Lesson *lesson)
{
    Fit fit = FIT_CHANGED;
    for (guint i = 0; i < lesson->satellites->len; i++)
        fit = MIN(fit, fit_in(desk, commands_of(desk, lesson, i), lesson));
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
    return g_str_equal(first, second) || (stat(first, &one) == 0 && stat(second, &other) == 0 &&
                                          one.st_dev == other.st_dev && one.st_ino == other.st_ino);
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
        if (other->line == amendment.line && (other->line || other->lesson == amendment.lesson))
            return;
    }
    g_array_append_val(amendments, amendment);
}

/* A new command is only for the satellites that it was tried on, unless those are all that use the file. */
static const char *scope_of_new(const Desk *desk, const Lesson *lesson, const char *path)
{
    size_t users = 0;
    for (size_t i = 0; i < desk->campaign->satellite_count; i++)
        users += is_same_file(desk->campaign->satellites[i].commands->path, path);
    return users > lesson->satellites->len
               ? input_own(desk->input, proposals_satellites(lesson, desk->facts, "|"), g_free)
               : NULL;
}

static void gather(const Desk *desk, const Lesson *lesson, GArray *revisions)
{
    const Commands *previous = NULL;
    for (guint i = 0; i < lesson->satellites->len; i++) {
        const Commands *commands = commands_of(desk, lesson, i);
        if (commands == previous || fit_in(desk, commands, lesson) != FIT_OPEN)
            continue;
        const Command *command = commands_find(previous = commands, lesson->command);
        add_amendment(revisions, commands->path,
                      command ? (Amendment){lesson, command->place.line, NULL}
                              : (Amendment){lesson, 0, scope_of_new(desk, lesson, commands->path)});
    }
}

static GArray *revise(const Desk *desk, const GPtrArray *lessons)
{
    g_autoptr(GArray) revisions = g_array_new(FALSE, FALSE, sizeof(Revision));
    g_array_set_clear_func(revisions, revision_clear);
    for (guint i = 0; i < lessons->len; i++)
        gather(desk, lessons->pdata[i], revisions);
    g_autoptr(Input) trial = input_new();
    const GPtrArray *files = input_files(desk->input);
    for (guint i = 0; i < revisions->len; i++) {
        Revision *revision = &g_array_index(revisions, Revision, i);
        g_autoptr(GError) error = NULL;
        if (!(revision->bytes = amendments_apply(revision->amendments, desk->input, revision->path, &error))) {
            cli_fail(false, "nothing was written, as %s cannot take the criteria: %s", revision->path, error->message);
            return NULL;
        }
        Bytes bytes = {g_bytes_get_data(revision->bytes, NULL), g_bytes_get_size(revision->bytes)};
        for (guint k = 0; k < files->len; k++)
            if (is_same_file(((const InputFile *)files->pdata[k])->path, revision->path))
                input_supply(trial, ((const InputFile *)files->pdata[k])->path, bytes);
    }
    if (load(desk, trial))
        return g_steal_pointer(&revisions);
    cli_fail(false, "nothing was written: with these criteria the campaign would have the faults above");
    return NULL;
}

bool desk_try(const Desk *desk, const GPtrArray *lessons)
{
    g_autoptr(GArray) revisions = revise(desk, lessons);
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
        cli_fail(false, "%s could not keep its group: %s", path, g_strerror(errno));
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
        return fail(error, "%s", g_strerror(errno));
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
        g_autofree char *name = text_safe(amendment->lesson->command);
        guint count = amendment->lesson->proposals->len;
        printf("%s now has %u criteri%s%s\n", name, count, count == 1 ? "on" : "a",
               amendment->line ? "." : ". In procedures, give its name in place of command_id and data.");
    }
    printf("Wrote %s\nKept the old file as %s\n", path, backup);
    return true;
}

bool desk_write(const Desk *desk, const GPtrArray *lessons)
{
    g_autoptr(GArray) revisions = revise(desk, lessons);
    for (guint i = 0; revisions && i < revisions->len; i++) {
        const Revision *revision = &g_array_index(revisions, Revision, i);
        g_autoptr(GError) error = NULL;
        if (!replace(revision, input_read(desk->input, NOWHERE, revision->path)->bytes, &error))
            return cli_fail(false, "cannot write %s: %s", revision->path, error->message);
    }
    return revisions != NULL;
}
