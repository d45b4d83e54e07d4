#include "launch/passed_rows.h"

#include "procedure/position.h"

typedef struct {
    const Launch *launch;
    const Sitting *last;
    Input *recorded;
    const Program *then, *now;
    GPtrArray *changed;       /* the paths of the files that differ from the record's */
    const Campaign *campaign; /* the recorded one, once it is needed; NULL if it no longer loads */
    bool campaign_was_read;

    const Satellite *satellite;
    bool only_cleanup; /* other rows do not count */
    bool *searched;    /* by recorded row, for this satellite */
    bool has_lost_variable;
    GError **error;
} Comparison;

static bool refuse(const Comparison *comparison, Place place, const char *cell)
{
    g_autoptr(GString) what = g_string_new(place.file);
    if (place.line)
        g_string_append_printf(what, ":%u", place.line);
    if (cell)
        g_string_append_printf(what, ": %s", cell);
    return fail(comparison->error,
                "%s has changed, and the run of %s rests on what it was: undo the change, or give --inputs recorded, "
                "or end the run with --cleanup and start a new one",
                what->str, comparison->satellite->id);
}

static bool is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

/* Cells are searched as text: only the recorded dictionaries could tell what they read, and those may no longer load.
 * A word that only looks like a name errs on the safe side. */
static bool has_word(const char *text, const char *word)
{
    for (const char *found = text; *word && (found = strstr(found, word)); found++)
        if ((found == text || !is_in_word(found[-1])) && !is_in_word(found[strlen(word)]))
            return true;
    return false;
}

/* Files of one name in two folders are taken for one, which errs on the safe side. */
static bool names_no_changed_file(const Comparison *comparison, const char *text)
{
    for (guint i = 0; i < comparison->changed->len; i++) {
        const char *path = comparison->changed->pdata[i], *slash = strrchr(path, '/');
        if (has_word(text, slash ? slash + 1 : path))
            return refuse(comparison, (Place){path, 0}, NULL);
    }
    return true;
}

static const Node *recorded_var(Comparison *comparison, const char *name)
{
    const LaunchOptions *options = comparison->launch->options;
    if (!comparison->campaign_was_read)
        comparison->campaign =
            campaign_load(comparison->recorded, comparison->last->campaign,
                          &(CampaignOptions){options->only, options->encoding, .tolerate_crashes = true});
    comparison->campaign_was_read = true;
    const Satellite *satellite =
        comparison->campaign ? campaign_find(comparison->campaign, comparison->satellite->id) : NULL;
    return satellite ? node_get(satellite->vars, name) : NULL;
}

static bool names_nothing_changed(Comparison *comparison, const char *text)
{
    const Node *vars = comparison->satellite->vars;
    for (size_t i = 0; vars && i < vars->count; i++) {
        const char *name = vars->keys[i]->text;
        if (!has_word(text, name)) /* an `input` names it without a $ */
            continue;
        const Node *then = recorded_var(comparison, name), *now = vars->items[i];
        if (then && !g_str_equal(then->text, now->text))
            return refuse(comparison, now->place, name);
        if (!names_no_changed_file(comparison, now->text))
            return false;
    }
    return names_no_changed_file(comparison, text);
}

/* A table is compared cell by cell instead, so that its later rows may change. */
static bool has_items(const Instruction *row)
{
    return row->action == ACTION_FOR && row->loop->kind != LOOP_ROWS;
}

static bool counts(const Comparison *comparison, const Instruction *row)
{
    return scope_includes(row->scope, comparison->satellite->id) && (row->in_cleanup || !comparison->only_cleanup);
}

static bool called_nothing_changed(Comparison *comparison, const Instruction *call);

/* Criteria may be corrected, so only what goes into commands counts. */
static bool read_nothing_changed(Comparison *comparison, int row, int end)
{
    for (; row < end; row++) {
        const Instruction *then = &comparison->then->rows[row];
        if (comparison->searched[row] || !counts(comparison, then))
            continue;
        comparison->searched[row] = true;
        if (!names_nothing_changed(comparison, then->arguments) || !names_nothing_changed(comparison, then->data) ||
            (has_items(then) && !names_nothing_changed(comparison, then->value)) ||
            (then->action == ACTION_CALL && !called_nothing_changed(comparison, then)))
            return false;
    }
    return true;
}

/* All of a file that cleanup calls is cleanup. */
static bool called_nothing_changed(Comparison *comparison, const Instruction *call)
{
    bool only_cleanup = comparison->only_cleanup;
    comparison->only_cleanup &= !call->in_cleanup;
    bool unchanged = read_nothing_changed(comparison, call->target, comparison->then->rows[call->target].last);
    comparison->only_cleanup = only_cleanup;
    return unchanged;
}

static bool same_cell(Datum then, Datum now)
{
    return g_strcmp0(then.text, now.text) == 0 && then.value.kind == now.value.kind &&
           (then.value.kind != VALUE_BYTES || value_compare(then.value, now.value) == ORDER_EQUAL);
}

static bool same_rounds(const Loop *then, const Loop *now, size_t rounds)
{
    bool same = now->kind == LOOP_ROWS && now->name_count == then->name_count && now->row_count >= rounds;
    for (size_t i = 0; same && i < then->name_count; i++)
        same = g_str_equal(then->names[i], now->names[i]);
    for (size_t i = 0; same && i < MIN(rounds, then->row_count) * then->name_count; i++)
        same = same_cell(then->cells[i], now->cells[i]);
    return same;
}

/* Their actions and commands are the same already; see Instruction.identity. */
static bool same_row(const Instruction *then, const Instruction *now, const char *satellite)
{
    return scope_includes(now->scope, satellite) && g_str_equal(then->arguments, now->arguments) &&
           g_str_equal(then->data, now->data) && g_str_equal(then->command_id, now->command_id) &&
           ((then->action != ACTION_CALL && !has_items(then)) || g_str_equal(then->value, now->value));
}

/* Of one file, from its start up to the rows before these. */
static bool rows_are_unchanged(Comparison *comparison, int then_end, int now_end)
{
    const Instruction *then = comparison->then->rows, *now = comparison->now->rows;
    int count = 0;
    while (count + 1 < MIN(then_end, now_end) && then[then_end - count - 1].action != ACTION_END_OF_FILE)
        count++;
    for (int back = count; back > 0; back--)
        if (counts(comparison, &then[then_end - back]) &&
            !same_row(&then[then_end - back], &now[now_end - back], comparison->satellite->id))
            return refuse(comparison, now[now_end - back].place, NULL);
    return read_nothing_changed(comparison, then_end - count, then_end);
}

static bool frame_is_unchanged(Comparison *comparison, const Frame *then, const Frame *now)
{
    const Instruction *opener = &comparison->then->rows[then->row], *current = &comparison->now->rows[now->row];
    if (!counts(comparison, opener))
        return true;
    if (opener->action == ACTION_CALL) {
        comparison->searched[then->row] = true; /* its file has rows that are still to come */
        return rows_are_unchanged(comparison, then->row + 1, now->row + 1) &&
               names_nothing_changed(comparison, opener->arguments);
    }
    if (opener->action == ACTION_FOR && !has_items(opener) && !same_rounds(opener->loop, current->loop, then->round))
        return refuse(comparison, current->place, current->value);
    return then->round == 1 || read_nothing_changed(comparison, then->row, opener->target);
}

static int first_to_come(const Position *position)
{
    return position->detour.row ? position->detour.row + (position->detour.phase != PHASE_AT)
                                : position->row + (position->phase != PHASE_AT);
}

static bool satellite_is_unchanged(Comparison *comparison, const char *position)
{
    Position then, now;
    if (!position_read(position, comparison->then, &then, NULL, NULL) ||
        !position_read(position, comparison->now, &now, NULL, NULL))
        return true;
    /* What is not going to run must not hold up safing. */
    comparison->only_cleanup =
        then.stopped || comparison->launch->options->only_cleanup || position_in_last_cleanup(&then, comparison->then);
    for (char **word = comparison->launch->options->settings; !comparison->only_cleanup && word && *word; word++)
        if (!names_no_changed_file(comparison, *word))
            return false;
    for (int level = 0; level < then.depth; level++) {
        if (!frame_is_unchanged(comparison, &then.frames[level], &now.frames[level]))
            return false;
        const Instruction *opener = &comparison->then->rows[then.frames[level].row];
        comparison->only_cleanup &= opener->action != ACTION_CALL || !opener->in_cleanup;
    }
    return rows_are_unchanged(comparison, first_to_come(&then), first_to_come(&now));
}

/* Of a variable that holds a part of a file, the record has only the place. */
static void check_variable(void *context, G_GNUC_UNUSED int64_t sequence, const Event *event)
{
    Comparison *comparison = context;
    const Launch *launch = comparison->launch;
    if (comparison->has_lost_variable || !event->variable.source || event->satellite == NO_SATELLITE ||
        launch->progress->satellites[event->satellite].finished)
        return;
    comparison->satellite = &launch->campaign->satellites[event->satellite];
    comparison->has_lost_variable = !names_no_changed_file(comparison, event->variable.source);
}

static GPtrArray *changed_files(const Launch *launch, const Sitting *last)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < last->input_count; i++)
        g_hash_table_insert(hashes, (char *)last->inputs[i].path, (char *)last->inputs[i].sha256);
    GPtrArray *changed = g_ptr_array_new();
    const GPtrArray *files = input_files(launch->input);
    for (guint i = 0; i < files->len; i++) {
        const InputFile *file = files->pdata[i];
        g_autofree char *hash = record_hash(file->bytes);
        if (g_strcmp0(hash, g_hash_table_lookup(hashes, file->path)) != 0)
            g_ptr_array_add(changed, (char *)file->path);
    }
    return changed;
}

bool passed_rows_are_unchanged(const Launch *launch, Record *record, GError **error)
{
    const Sitting *last = record_last_sitting(record);
    g_autoptr(GPtrArray) changed = changed_files(launch, last);
    if (!changed->len)
        return true;
    g_autoptr(Input) recorded = input_new();
    /* With a damaged record, the current files are the only way to safing. */
    bool safes = launch->options->only_cleanup;
    for (size_t i = 0; i < last->input_count; i++)
        if (!record_supply(record, &last->inputs[i], recorded, safes ? NULL : error))
            return safes;
    input_set_encoding(recorded, NOWHERE, input_encoding(launch->input));
    const Program *then = program_load(recorded, last->procedure, launch->campaign);
    Comparison comparison = {launch, last, recorded, then, plan_program(launch->plan), changed, .error = error};
    for (size_t i = 0; !then->broken && i < launch->progress->satellite_count; i++) {
        const SatelliteProgress *progress = &launch->progress->satellites[i];
        g_autofree bool *searched = g_new0(bool, then->count + 1);
        comparison.searched = searched;
        comparison.satellite = &launch->campaign->satellites[i];
        if (progress->position && !progress->finished && !satellite_is_unchanged(&comparison, progress->position))
            return false;
    }
    g_autoptr(GError) damage = NULL;
    bool read = record_each(record, EVENT_BIT(EVENT_VARIABLE), check_variable, &comparison, &damage);
    return !comparison.has_lost_variable && (read || safes || fail(error, "%s", damage->message));
}
