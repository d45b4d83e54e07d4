#include "history/procedure_steps.h"

#include "campaign/encoding.h"
#include "procedure/instruction.h"
#include "record/sitting.h"

struct ProcedureSteps {
    Record *record;
    GStringChunk *texts;
    GHashTable *files;  /* that were read */
    GHashTable *places; /* the name of each row; NULL where the sittings have different rows there */
};

enum { ROW_NAME_COUNT = 4 };

typedef struct {
    /* Each says more: what the row does; its criterion; the command before it; its place among the rows that are alike
     * in all that. */
    const char *names[ROW_NAME_COUNT];
    const char *name; /* the first that no other row of its case has */
    unsigned line, case_line;
} NamedRow;

static char *hash_of_inputs(const Sitting *sitting, const RecordedInput *first)
{
    g_autoptr(GString) hashes = g_string_new(NULL);
    for (size_t i = first ? (size_t)(first - sitting->inputs) : 0; i < sitting->input_count; i++)
        g_string_append(hashes, sitting->inputs[i].sha256);
    return record_hash((Bytes){(const uint8_t *)hashes->str, hashes->len});
}

/* A procedure's files are read after all of the campaign's. */
char *procedure_version(const Sitting *sitting)
{
    return hash_of_inputs(sitting, sitting_input(sitting, sitting->procedure));
}

char *procedure_version_with_dictionaries(const Sitting *sitting)
{
    const RecordedInput *campaign = sitting_input(sitting, sitting->campaign);
    return hash_of_inputs(sitting, campaign ? campaign + 1 : NULL);
}

ProcedureSteps *procedure_steps_new(Record *record)
{
    return g_memdup2(&(ProcedureSteps){record, g_string_chunk_new(4096),
                                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)},
                     sizeof(ProcedureSteps));
}

void procedure_steps_free(ProcedureSteps *steps)
{
    g_string_chunk_free(steps->texts);
    g_hash_table_unref(steps->files);
    g_hash_table_unref(steps->places);
    g_free(steps);
}

/* Equal texts give one pointer. */
static const char *join(const ProcedureSteps *steps, const char *const *words, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (words[i] && *words[i])
            g_string_append(g_string_append(text, text->len ? " " : ""), words[i]);
    return g_string_chunk_insert_const(steps->texts, text->str);
}
#define JOIN(steps, ...) \
    join(steps, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static const char *cell_named(const Row *row, const char *name)
{
    size_t column = 0;
    while (!g_str_equal(row->columns[column].name, name))
        column++;
    return row->texts[column];
}

/* All but the last of each row's names. */
static GArray *read_rows(const ProcedureSteps *steps, Table *table, const char *prefix)
{
    GArray *rows = g_array_new(false, false, sizeof(NamedRow));
    unsigned case_line = 0;
    const char *sent = NULL;
    for (const Row *row; (row = table_next(table));) {
        Instruction step;
        ScopedCriterion criterion;
        if (!instruction_read(row, NULL, &step, &criterion) || step.action == ACTION_AND)
            continue;
        if (step.action == ACTION_CASE || step.action == ACTION_CLEANUP) {
            case_line = step.action == ACTION_CASE ? row->place.line : 0;
            sent = NULL;
        }
        const char *subject = JOIN(steps, step.command, step.command_id, step.data, step.arguments, step.parameter);
        const char *does = JOIN(steps, prefix, ACTION_NAMES[step.action], *subject ? subject : step.description);
        const char *wants = JOIN(steps, does, criterion.spec.method, step.value, criterion.spec.tolerance,
                                 criterion.spec.when, step.link, step.judge_link, cell_named(row, "satellite"));
        NamedRow named = {
            {does, wants, JOIN(steps, wants, sent ? "after" : NULL, sent)}, NULL, row->place.line, case_line};
        g_array_append_val(rows, named);
        sent = step.action == ACTION_SEND ? subject : sent;
    }
    return rows;
}

static int count_name(GHashTable *counts, const NamedRow *row, int level, int added)
{
    char *key = g_strdup_printf("%u %d %s", row->case_line, level, row->names[level]);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, key)) + added;
    g_hash_table_insert(counts, key, GINT_TO_POINTER(count));
    return count;
}

/* The last name has the number of alike rows, so that one more or less renames them all, and shifts none. */
static void choose_names(const ProcedureSteps *steps, GArray *rows)
{
    enum { LAST = ROW_NAME_COUNT - 1 };
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rows->len; i++)
        for (int level = 0; level < LAST; level++)
            count_name(counts, &g_array_index(rows, NamedRow, i), level, 1);
    for (guint i = 0; i < rows->len; i++) {
        NamedRow *row = &g_array_index(rows, NamedRow, i);
        Words place =
            words_format("(%d/%d)", count_name(passed, row, LAST - 1, 1), count_name(counts, row, LAST - 1, 0));
        row->names[LAST] = JOIN(steps, row->names[LAST - 1], place.text);
        int level = 0;
        while (level < LAST && count_name(counts, row, level, 0) > 1)
            level++;
        row->name = row->names[level];
    }
}

/* Loading the whole campaign would need its plugins, which the history's machine may lack, and would run them. */
static void set_encoding(Record *record, const Sitting *sitting, Input *input)
{
    const RecordedInput *campaign = sitting_input(sitting, sitting->campaign);
    const Node *root =
        campaign && record_supply(record, campaign, input, NULL) ? node_load(input, NOWHERE, campaign->path) : NULL;
    if (root)
        campaign_set_encoding(input, root, sitting_encoding(sitting));
}

/* A place has its file's path from the procedure's folder, if it lies below that. */
static void read_file(const ProcedureSteps *steps, const Sitting *sitting, const char *name)
{
    const char *top = sitting->procedure ? sitting->procedure : "", *slash = strrchr(top, '/');
    g_autofree char *below = g_strdup_printf("%.*s%s", slash ? (int)(slash + 1 - top) : 0, top, name);
    const RecordedInput *file = sitting_input(sitting, sitting_input(sitting, below) ? below : name);
    g_autoptr(Input) input = input_new();
    input_forbid_disk(input);
    if (!file || !record_supply(steps->record, file, input, NULL))
        return;
    set_encoding(steps->record, sitting, input);
    g_autoptr(Table) table = procedure_table_open(input, NOWHERE, file->path);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *prefix = g_strconcat(g_str_equal(file->path, below) ? name : base, ":", NULL);
    g_autoptr(GArray) rows = read_rows(steps, table, g_str_equal(file->path, top) ? NULL : prefix);
    choose_names(steps, rows);
    for (guint i = 0; i < rows->len; i++) {
        const NamedRow *row = &g_array_index(rows, NamedRow, i);
        char *place = g_strdup_printf("%s:%u", name, row->line);
        void *known;
        bool differs = g_hash_table_lookup_extended(steps->places, place, NULL, &known) && known != row->name;
        g_hash_table_insert(steps->places, place, differs ? NULL : (char *)row->name);
    }
}

const char *procedure_steps_name(ProcedureSteps *steps, const char *place)
{
    place = place ? place : "";
    const char *found = g_hash_table_lookup(steps->places, place);
    if (found)
        return found;
    const char *colon = strrchr(place, ':');
    g_autofree char *file = g_strndup(place, colon ? colon - place : 0);
    size_t count;
    const Sitting *sittings = record_sittings(steps->record, &count);
    if (g_hash_table_add(steps->files, g_strdup(file)))
        for (size_t i = 0; i < count; i++)
            read_file(steps, &sittings[i], file);
    found = g_hash_table_lookup(steps->places, place);
    if (found)
        return found;
    /* All that is left is its line, which means something only in this version. */
    g_autofree char *version = procedure_version(&sittings[count - 1]), *base = g_path_get_basename(place);
    found = colon ? JOIN(steps, base, words_format("(%.8s)", version).text) : JOIN(steps, place);
    g_hash_table_insert(steps->places, g_strdup(place), (char *)found);
    return found;
}
