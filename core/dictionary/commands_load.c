/* Reads commands.csv and arguments.csv, and builds each satellite's Commands from their rows. */
#include "dictionary/commands.h"

#include "dictionary/command_text.h"

#include <stdlib.h>
#include <string.h>

const Column COMMAND_COLUMNS[COMMAND_FILE_COLUMN_COUNT] = {
    {"satellite", false}, {"command", true},    {"command_id", false},  {"data", false},
    {"hazardous", false}, {"timeout_s", false}, {"description", false}, {"restarts", false},
    CRITERION_COLUMNS,    {"link", false},      {"text", false},
};

static const Column ARGUMENT_FILE_COLUMNS[] = {
    ARGUMENT_COLUMNS, {"satellite", false}, {"command", true}, {"description", false}, {"unit", false},
};
enum { ARGUMENT_SATELLITE = ARGUMENT_COLUMN_COUNT, ARGUMENT_COMMAND };

enum { BLANK = -1 };
#define COMMON_NUMBER SIZE_MAX

/* Both kinds of row start with this. */
typedef struct {
    const char *command; /* interned */
    size_t number;
    bool is_own;
} RowHead;

typedef struct {
    RowHead head;
    int64_t id;
    Bytes data;
    Nanos timeout;
    const char *description;
    Cell text;
    LinkNames links;
    CriterionSpec criterion; /* its place is set in any case */
    bool has_criterion, names_id, restarts;
} CommandRow;

typedef struct {
    RowHead head;
    Argument argument;
} ArgumentRow;

typedef struct {
    const GPtrArray *command_rows, *argument_rows;
} Selection;

struct CommandFiles {
    Input *input;
    const char *path;
    ScopedRows *commands, *arguments;
    GHashTable *names, *hazardous, *needing_two; /* of the commands in any row; the first gives their numbers */
    const Command **shared; /* by number: what the blank rows make, once a satellite has needed it */
    const Commands *sharer; /* the first to take the blank rows of `*` */
    GHashTable *built;      /* Commands by Selection, as GBytes */
};

static guint hash_row(const void *row)
{
    return g_direct_hash(((const RowHead *)row)->command);
}

static gboolean same_command(const void *left, const void *right)
{
    return ((const RowHead *)left)->command == ((const RowHead *)right)->command;
}

static size_t number_of(CommandFiles *files, const char *interned_name)
{
    if (!g_hash_table_contains(files->names, interned_name))
        g_hash_table_insert(files->names, (char *)interned_name, GSIZE_TO_POINTER(g_hash_table_size(files->names)));
    return GPOINTER_TO_SIZE(g_hash_table_lookup(files->names, interned_name));
}

static void read_command_row(CommandFiles *files, const Row *row)
{
    CommandRow *read = input_own(files->input, g_new0(CommandRow, 1), g_free);
    read->head.command = input_intern(
        files->input, command_name_is_common(row->texts[COLUMN_COMMAND]) ? "*" : row->texts[COLUMN_COMMAND]);
    read->id = read->timeout = BLANK;
    read->names_id = cell_given(row_cell(row, COLUMN_COMMAND_ID));
    read->head.is_own = cell_given(row_cell(row, COLUMN_SATELLITE));
    read->description = cell_keep(row_cell(row, COLUMN_DESCRIPTION));
    read->has_criterion = criterion_spec_read(row, COLUMN_CRITERION, &read->criterion);
    cell_integer(row_cell(row, COLUMN_COMMAND_ID), 0, UINT32_MAX, &read->id);
    cell_hex(row_cell(row, COLUMN_DATA), &read->data);
    read->text = cell_with(row_cell(row, COLUMN_TEXT), input_intern(files->input, row->texts[COLUMN_TEXT]));
    read->links = link_names_read(row_cell(row, COLUMN_LINK));
    cell_positive_seconds(row_cell(row, COLUMN_TIMEOUT), &read->timeout);
    Cell hazard = row_cell(row, COLUMN_HAZARDOUS);
    bool needs_two = cell_find_keyword(hazard, (const char *const[]){"two", NULL}) == 0, hazardous = needs_two;
    if (!needs_two && cell_given(hazard) && !cell_find_yes_no(hazard, &hazardous))
        cell_fault(hazard, "write yes, no or two");
    if (needs_two)
        g_hash_table_add(files->needing_two, (char *)read->head.command);
    bool is_common = g_str_equal(read->head.command, "*");
    if (is_common && (read->names_id || read->data.size || read->timeout != BLANK))
        input_warning(files->input, row->place, "command '*': only its criteria count, not an id, data or a timeout");
    cell_yes_no(row_cell(row, COLUMN_RESTARTS), &read->restarts);
    if (is_common && (hazardous || read->restarts))
        cell_fault(row_cell(row, hazardous ? COLUMN_HAZARDOUS : COLUMN_RESTARTS),
                   "the rows of * hold only criteria; mark each command itself");
    if (is_common && (read->links || cell_given(read->text)))
        cell_fault(row_cell(row, read->links ? COLUMN_LINK : COLUMN_TEXT), "the rows of * hold only criteria");
    if (hazardous)
        g_hash_table_add(files->hazardous, (char *)read->head.command);
    read->head.number = is_common ? COMMON_NUMBER : number_of(files, read->head.command);
    scoped_rows_add(files->commands, row_cell(row, COLUMN_SATELLITE), read);
}

static void read_argument_row(CommandFiles *files, const Row *row, Host *host)
{
    ArgumentRow *read = input_own(files->input, g_new0(ArgumentRow, 1), g_free);
    Cell command = row_cell(row, ARGUMENT_COMMAND);
    read->head.command = input_intern(files->input, command.text);
    bool is_known = g_hash_table_contains(files->names, command.text);
    if (!is_known)
        cell_fault(command, "%s has no such command%s", files->path,
                   hint_among_keys(files->input, command.text, files->names));
    argument_from_row(row, host, &read->argument);
    if (!is_known)
        return;
    read->head.number = number_of(files, read->head.command);
    read->head.is_own = cell_given(row_cell(row, ARGUMENT_SATELLITE));
    scoped_rows_add(files->arguments, row_cell(row, ARGUMENT_SATELLITE), read);
}

static void command_files_free(void *object)
{
    CommandFiles *files = object;
    scoped_rows_free(files->commands);
    scoped_rows_free(files->arguments);
    g_hash_table_unref(files->names);
    g_hash_table_unref(files->hazardous);
    g_hash_table_unref(files->needing_two);
    g_hash_table_unref(files->built);
    g_free((void *)files->shared);
    g_free(files);
}

static void commands_free(void *object)
{
    Commands *commands = object;
    g_free((void *)commands->items);
    g_free((void *)commands->by_number);
    g_free((void *)commands->by_id);
    g_free(commands);
}

CommandFiles *command_files_load(Input *input, Place from, const char *commands_path, const char *arguments_path,
                                 Roster *roster, Host *host)
{
    g_autoptr(Table) commands = table_open(input, from, commands_path, COMMAND_COLUMNS, COMMAND_FILE_COLUMN_COUNT);
    g_autoptr(Table) arguments = NULL;
    if (arguments_path)
        arguments = table_open(input, from, arguments_path, ARGUMENT_FILE_COLUMNS, G_N_ELEMENTS(ARGUMENT_FILE_COLUMNS));
    if (!commands)
        return NULL;
    CommandFiles *files = input_own(input, g_new(CommandFiles, 1), command_files_free);
    *files = (CommandFiles){
        .input = input,
        .path = input_intern(input, commands_path),
        .commands = scoped_rows_new(roster),
        .arguments = scoped_rows_new(roster),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
        .hazardous = g_hash_table_new(g_str_hash, g_str_equal),
        .needing_two = g_hash_table_new(g_str_hash, g_str_equal),
        .built = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, commands_free),
    };
    for (const Row *row; (row = table_next(commands));)
        read_command_row(files, row);
    for (const Row *row; (row = table_next(arguments));)
        read_argument_row(files, row, host);
    files->shared = g_new0(const Command *, g_hash_table_size(files->names));
    return arguments_path && !arguments ? NULL : files;
}

/* From a command's name to a GPtrArray of its rows, for those that are not `ready`, which is by number. */
static GHashTable *group_rows(const GPtrArray *rows, const Command *const *ready)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        RowHead *row = rows->pdata[i];
        if (row->number != COMMON_NUMBER && ready[row->number])
            continue;
        GPtrArray *group = g_hash_table_lookup(groups, row->command);
        if (!group)
            g_hash_table_insert(groups, (char *)row->command, group = g_ptr_array_new());
        g_ptr_array_add(group, row);
    }
    return groups;
}

static const CriterionSpec *gather_criteria(Input *input, const GPtrArray *rows, size_t *count)
{
    CriterionSpec *criteria = input_own(input, g_new(CriterionSpec, rows->len), g_free);
    for (guint i = 0; i < rows->len; i++) {
        const CommandRow *row = rows->pdata[i];
        if (row->has_criterion)
            criteria[(*count)++] = row->criterion;
    }
    return criteria;
}

static void report_conflict(Input *input, const CommandRow *row, int column, Value value)
{
    g_autofree char *text = value_to_text(value);
    cell_fault((Cell){input, row->criterion.place, COMMAND_COLUMNS[column].name, text, false},
               "an earlier row of %s has another; give it once, or alike on each row", row->head.command);
}

/* Adds a row's cells to those of the command's earlier rows. */
static void merge_row(Input *input, CommandRow *merged, const CommandRow *row)
{
    if (row->id != BLANK && merged->id != BLANK && row->id != merged->id)
        report_conflict(input, row, COLUMN_COMMAND_ID, value_integer(row->id));
    if (row->timeout != BLANK && merged->timeout != BLANK && row->timeout != merged->timeout)
        report_conflict(input, row, COLUMN_TIMEOUT, value_decimal(row->timeout, -9));
    if (row->data.size && merged->data.size &&
        value_compare(value_bytes(row->data), value_bytes(merged->data)) != ORDER_EQUAL)
        report_conflict(input, row, COLUMN_DATA, value_bytes(row->data));
    if (cell_given(row->text) && cell_given(merged->text) && row->text.text != merged->text.text)
        report_conflict(input, row, COLUMN_TEXT, value_text(row->text.text, strlen(row->text.text)));
    if (row->links && merged->links && !links_equal(row->links, merged->links))
        report_conflict(input, row, COLUMN_LINK, value_text(row->links[0], strlen(row->links[0])));
    merged->text = cell_given(merged->text) ? merged->text : row->text;
    merged->links = merged->links ? merged->links : row->links;
    merged->names_id |= row->names_id;
    merged->restarts |= row->restarts;
    merged->id = merged->id == BLANK ? row->id : merged->id;
    merged->timeout = merged->timeout == BLANK ? row->timeout : merged->timeout;
    merged->data = merged->data.size ? merged->data : row->data;
    merged->description = merged->description[0] ? merged->description : row->description;
}

static Command *build_command(const CommandFiles *files, const GPtrArray *rows, Cell *text)
{
    CommandRow merged = *(const CommandRow *)rows->pdata[0];
    for (guint i = 1; i < rows->len; i++)
        merge_row(files->input, &merged, rows->pdata[i]);
    if (!merged.names_id)
        input_fault(
            files->input, merged.criterion.place,
            merged.head.is_own
                ? N_("command '%s': none of its rows has a command_id; a satellite's own rows replace the others whole")
                : N_("command '%s': none of its rows has a command_id"),
            merged.head.command);
    *text = merged.text;
    if (cell_given(*text) && merged.data.size)
        cell_fault(*text, "a command has a text or data, not both");
    Command *command = input_own(files->input, g_new(Command, 1), g_free);
    *command = (Command){
        .name = merged.head.command,
        .number = merged.head.number,
        .id = (uint32_t)merged.id,
        .data = merged.data,
        .links = merged.links,
        .hazardous = g_hash_table_contains(files->hazardous, merged.head.command),
        .needs_two = g_hash_table_contains(files->needing_two, merged.head.command),
        .restarts = merged.restarts,
        .timeout = merged.timeout == BLANK ? COMMAND_DEFAULT_TIMEOUT : merged.timeout,
        .description = merged.description,
        .place = merged.criterion.place,
    };
    command->criteria = gather_criteria(files->input, rows, &command->criterion_count);
    return command;
}

static void attach_arguments(Input *input, Command *command, const GPtrArray *rows)
{
    if (rows->len > ARGUMENTS_MOST) {
        input_fault(input, ((const ArgumentRow *)rows->pdata[ARGUMENTS_MOST])->argument.place,
                    "command '%s': it has more than %d arguments", command->name, ARGUMENTS_MOST);
        return;
    }
    Argument *arguments = input_own(input, g_new(Argument, rows->len), g_free);
    for (guint i = 0; i < rows->len; i++)
        arguments[i] = ((const ArgumentRow *)rows->pdata[i])->argument;
    command->arguments = (Arguments){.items = arguments, .count = rows->len};
}

/* With arguments, its data is the text as it is written. */
static void attach_text(Command *command, Cell text)
{
    command_text_read(text, &command->arguments);
    command->data = (Bytes){(const uint8_t *)text.text, strlen(text.text)};
    if (command->arguments.count)
        return;
    command->data = command_text_fill(&command->arguments, NULL);
    input_own(text.input, (uint8_t *)command->data.data, g_free);
}

/* Someone who changes one argument for one satellite may not mean to drop the others. */
static void warn_of_dropped_arguments(const CommandFiles *files, const GPtrArray *rows, const Commands *commands)
{
    const GPtrArray *shared = scoped_rows_for(files->arguments, NULL, hash_row, same_command);
    for (guint i = 0; rows != shared && i < shared->len; i++) {
        const ArgumentRow *row = shared->pdata[i];
        const Command *command = commands->by_number[row->head.number];
        if (command && command != files->shared[row->head.number] &&
            arguments_find(&command->arguments, row->argument.name) < 0)
            input_warning(files->input, command->arguments.items[0].place,
                          "command '%s': a satellite's own rows replace all its arguments, so it has no '%s' there",
                          row->head.command, row->argument.name);
    }
}

static int compare_ids(const void *left, const void *right)
{
    const Command *a = *(const Command *const *)left, *b = *(const Command *const *)right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return a->hazardous != b->hazardous ? b->hazardous - a->hazardous
                                        : (a->number > b->number) - (a->number < b->number);
}

static void forget_own(const GPtrArray *rows, const Command **by_number)
{
    for (guint i = 0; i < rows->len; i++) {
        const RowHead *row = rows->pdata[i];
        if (row->is_own && row->number != COMMON_NUMBER)
            by_number[row->number] = NULL;
    }
}

static const Command *make_command(const CommandFiles *files, const GPtrArray *rows, const GPtrArray *argument_rows)
{
    Cell text;
    Command *command = build_command(files, rows, &text);
    if (argument_rows)
        attach_arguments(files->input, command, argument_rows);
    if (cell_given(text))
        attach_text(command, text);
    if (command->arguments.count)
        command->argument_bits = arguments_lay_out(&command->arguments, files->input, command->data.size);
    if (!((const RowHead *)rows->pdata[0])->is_own &&
        !(argument_rows && ((const RowHead *)argument_rows->pdata[0])->is_own))
        files->shared[command->number] = command;
    return command;
}

static void gather_common(CommandFiles *files, const GPtrArray *rows, Commands *commands)
{
    const CommandRow *first = rows->pdata[0];
    if (rows->len > COMMANDS_MOST_COMMON) {
        input_fault(files->input, first->criterion.place, "command '*': it has more than %d rows",
                    COMMANDS_MOST_COMMON);
    } else if (!first->head.is_own && files->sharer) {
        commands->common = files->sharer->common;
        commands->common_count = files->sharer->common_count;
    } else {
        commands->common = gather_criteria(files->input, rows, &commands->common_count);
        files->sharer = first->head.is_own ? files->sharer : commands;
    }
}

static Commands *build_commands(CommandFiles *files, Selection selection)
{
    size_t numbers = g_hash_table_size(files->names);
    g_autofree const Command **ready = g_memdup2((const void *)files->shared, numbers * sizeof *ready);
    forget_own(selection.command_rows, ready);
    forget_own(selection.argument_rows, ready);
    g_autoptr(GHashTable) command_groups = group_rows(selection.command_rows, ready);
    g_autoptr(GHashTable) argument_groups = group_rows(selection.argument_rows, ready);
    Commands *commands = g_new(Commands, 1);
    *commands = (Commands){.path = files->path,
                           .items = g_new(const Command *, numbers),
                           .numbers = files->names,
                           .number_count = numbers,
                           .by_number = g_new0(const Command *, numbers)};
    for (guint i = 0; i < selection.command_rows->len; i++) {
        const RowHead *row = selection.command_rows->pdata[i];
        if (row->number == COMMON_NUMBER || commands->by_number[row->number])
            continue;
        const Command *command = ready[row->number];
        if (!command)
            command = make_command(files, g_hash_table_lookup(command_groups, row->command),
                                   g_hash_table_lookup(argument_groups, row->command));
        commands->items[commands->count++] = commands->by_number[row->number] = command;
        commands->hazardous_count += command->hazardous;
    }
    const GPtrArray *common_rows = g_hash_table_lookup(command_groups, input_intern(files->input, "*"));
    if (common_rows)
        gather_common(files, common_rows, commands);
    commands->by_id = g_memdup2((const void *)commands->items, commands->count * sizeof *commands->by_id);
    if (commands->count)
        qsort((void *)commands->by_id, commands->count, sizeof *commands->by_id, compare_ids);
    warn_of_dropped_arguments(files, selection.argument_rows, commands);
    return commands;
}

const Commands *command_files_for(CommandFiles *files, const char *satellite)
{
    if (!files)
        return NULL;
    Selection selection = {scoped_rows_for(files->commands, satellite, hash_row, same_command),
                           scoped_rows_for(files->arguments, satellite, hash_row, same_command)};
    g_autoptr(GBytes) key = g_bytes_new(&selection, sizeof selection);
    Commands *commands = g_hash_table_lookup(files->built, key);
    if (!commands) {
        commands = build_commands(files, selection);
        g_hash_table_insert(files->built, g_bytes_ref(key), commands);
    }
    return commands;
}
