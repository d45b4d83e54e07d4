/* Reads commands.csv and arguments.csv, and builds each satellite's Commands from their rows. */
#include "dictionary/commands.h"

#include <string.h>

const Column COMMAND_COLUMNS[COMMAND_COLUMN_COUNT] = {
    {"satellite", false}, {"command", true},    {"command_id", false},  {"data", false},
    {"hazardous", false}, {"timeout_s", false}, {"description", false}, CRITERION_COLUMNS,
};

static const Column ARGUMENT_FILE_COLUMNS[] = {
    ARGUMENT_COLUMNS, {"satellite", false}, {"command", true}, {"description", false}, {"unit", false},
};
enum { ARGUMENT_SATELLITE = 9, ARGUMENT_COMMAND };

enum { BLANK = -1 };

/* Both kinds of row start with the command's name, which is interned. */
typedef struct {
    const char *command;
    int64_t id;
    Bytes data;
    Nanos timeout;
    const char *description;
    CriterionSpec criterion; /* its place is set in any case */
    bool has_criterion, names_id, is_own;
} CommandRow;

typedef struct {
    const char *command;
    Argument argument;
} ArgumentRow;

typedef struct {
    const GPtrArray *command_rows, *argument_rows;
} Selection;

struct CommandFiles {
    Input *input;
    const char *path;
    ScopedRows *commands, *arguments;
    GHashTable *names, *hazardous; /* of the commands in any row */
    GHashTable *built;             /* Commands by Selection, as GBytes */
};

static guint hash_row(const void *row)
{
    return g_direct_hash(*(const char *const *)row);
}

static gboolean same_command(const void *left, const void *right)
{
    return *(const char *const *)left == *(const char *const *)right;
}

static void read_command_row(CommandFiles *files, const Row *row)
{
    CommandRow *read = input_own(files->input, g_new0(CommandRow, 1), g_free);
    read->command =
        input_intern(files->input, strcmp(row->texts[COLUMN_COMMAND], "＊") ? row->texts[COLUMN_COMMAND] : "*");
    read->id = read->timeout = BLANK;
    read->names_id = cell_given(row_cell(row, COLUMN_COMMAND_ID));
    read->is_own = cell_given(row_cell(row, COLUMN_SATELLITE));
    read->description = cell_keep(row_cell(row, COLUMN_DESCRIPTION));
    read->has_criterion = criterion_spec_read(row, COLUMN_CRITERION, &read->criterion);
    cell_integer(row_cell(row, COLUMN_COMMAND_ID), 0, UINT32_MAX, &read->id);
    cell_hex(row_cell(row, COLUMN_DATA), &read->data);
    if (cell_seconds(row_cell(row, COLUMN_TIMEOUT), &read->timeout) && read->timeout == 0)
        cell_fault(row_cell(row, COLUMN_TIMEOUT), "must be more than 0");

    bool hazardous = false;
    cell_yes_no(row_cell(row, COLUMN_HAZARDOUS), &hazardous);
    bool is_common = g_str_equal(read->command, "*");
    if (is_common && (read->names_id || read->data.size || read->timeout != BLANK))
        input_warning(files->input, row->place, "command '*': only its criteria count, not an id, data or a timeout");
    if (is_common && hazardous)
        cell_fault(row_cell(row, COLUMN_HAZARDOUS), "the rows of * hold only criteria; mark each command itself");
    if (hazardous)
        g_hash_table_add(files->hazardous, (char *)read->command);
    if (!is_common)
        g_hash_table_add(files->names, (char *)read->command);
    scoped_rows_add(files->commands, row_cell(row, COLUMN_SATELLITE), read);
}

static void read_argument_row(CommandFiles *files, const Row *row, Host *host)
{
    ArgumentRow *read = input_own(files->input, g_new0(ArgumentRow, 1), g_free);
    Cell command = row_cell(row, ARGUMENT_COMMAND);
    read->command = input_intern(files->input, command.text);
    if (!g_hash_table_contains(files->names, command.text))
        cell_fault(command, "%s has no such command%s", files->path,
                   hint_among_keys(files->input, command.text, files->names));
    argument_from_row(row, host, &read->argument);
    scoped_rows_add(files->arguments, row_cell(row, ARGUMENT_SATELLITE), read);
}

static void command_files_free(void *object)
{
    CommandFiles *files = object;
    scoped_rows_free(files->commands);
    scoped_rows_free(files->arguments);
    g_hash_table_unref(files->names);
    g_hash_table_unref(files->hazardous);
    g_hash_table_unref(files->built);
    g_free(files);
}

static void commands_free(void *object)
{
    Commands *commands = object;
    g_hash_table_unref(commands->by_name);
    g_hash_table_unref(commands->by_id);
    g_free((Command *)commands->items);
    g_free(commands);
}

CommandFiles *command_files_load(Input *input, Place from, const char *commands_path, const char *arguments_path,
                                 Roster *roster, Host *host)
{
    g_autoptr(Table) commands = table_open(input, from, commands_path, COMMAND_COLUMNS, COMMAND_COLUMN_COUNT);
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
        .built = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, commands_free),
    };
    for (const Row *row; (row = table_next(commands));)
        read_command_row(files, row);
    for (const Row *row; (row = table_next(arguments));)
        read_argument_row(files, row, host);
    return arguments_path && !arguments ? NULL : files;
}

/* From a command's name to a GPtrArray of its rows. */
static GHashTable *group_rows(const GPtrArray *rows)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        char *command = *(char **)rows->pdata[i];
        GPtrArray *group = g_hash_table_lookup(groups, command);
        if (!group)
            g_hash_table_insert(groups, command, group = g_ptr_array_new());
        g_ptr_array_add(group, rows->pdata[i]);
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

static void report_conflict(Input *input, const CommandRow *row, const char *column)
{
    input_fault(input, row->criterion.place,
                "command '%s': its %s differs from that of an earlier row; give it once, or alike on each row",
                row->command, column);
}

/* Adds a row's cells to those of the command's earlier rows. */
static void merge_row(Input *input, CommandRow *merged, const CommandRow *row)
{
    if (row->id != BLANK && merged->id != BLANK && row->id != merged->id)
        report_conflict(input, row, "command_id");
    if (row->timeout != BLANK && merged->timeout != BLANK && row->timeout != merged->timeout)
        report_conflict(input, row, "timeout_s");
    if (row->data.size && merged->data.size &&
        value_compare(value_bytes(row->data), value_bytes(merged->data)) != ORDER_EQUAL)
        report_conflict(input, row, "data");
    merged->names_id |= row->names_id;
    merged->id = merged->id == BLANK ? row->id : merged->id;
    merged->timeout = merged->timeout == BLANK ? row->timeout : merged->timeout;
    merged->data = merged->data.size ? merged->data : row->data;
    merged->description = merged->description[0] ? merged->description : row->description;
}

static Command build_command(const CommandFiles *files, const GPtrArray *rows)
{
    CommandRow merged = *(const CommandRow *)rows->pdata[0];
    for (guint i = 1; i < rows->len; i++)
        merge_row(files->input, &merged, rows->pdata[i]);
    if (!merged.names_id)
        input_fault(files->input, merged.criterion.place, "command '%s': none of its rows has a command_id%s",
                    merged.command, merged.is_own ? "; a satellite's own rows replace the others whole" : "");
    Command command = {
        .name = merged.command,
        .id = (uint32_t)merged.id,
        .data = merged.data,
        .hazardous = g_hash_table_contains(files->hazardous, merged.command),
        .timeout = merged.timeout == BLANK ? COMMAND_DEFAULT_TIMEOUT : merged.timeout,
        .description = merged.description,
        .place = merged.criterion.place,
    };
    command.criteria = gather_criteria(files->input, rows, &command.criterion_count);
    return command;
}

static void attach_arguments(Input *input, Command *command, const GPtrArray *rows)
{
    Argument *arguments = input_own(input, g_new(Argument, rows->len), g_free);
    for (guint i = 0; i < rows->len; i++)
        arguments[i] = ((const ArgumentRow *)rows->pdata[i])->argument;
    command->arguments = (Arguments){arguments, rows->len};
    command->argument_bits = arguments_lay_out(&command->arguments, input, command->data.size);
}

/* Someone who changes one argument for one satellite may not mean to drop the others. */
static void warn_of_dropped_arguments(const CommandFiles *files, const GPtrArray *rows, const Commands *commands)
{
    const GPtrArray *shared = scoped_rows_for(files->arguments, NULL, hash_row, same_command);
    for (guint i = 0; rows != shared && i < shared->len; i++) {
        const ArgumentRow *row = shared->pdata[i];
        const Command *command = commands_find(commands, row->command);
        if (command && arguments_find(&command->arguments, row->argument.name) < 0)
            input_warning(files->input, command->arguments.items[0].place,
                          "command '%s': a satellite's own rows replace all its arguments, so it has no '%s' there",
                          row->command, row->argument.name);
    }
}

static void index_command(Commands *commands, Command *command)
{
    g_hash_table_insert(commands->by_name, (char *)command->name, command);
    GPtrArray *sharing = g_hash_table_lookup(commands->by_id, GUINT_TO_POINTER(command->id));
    if (!sharing)
        g_hash_table_insert(commands->by_id, GUINT_TO_POINTER(command->id), sharing = g_ptr_array_new());
    g_ptr_array_add(sharing, command);
}

static Commands *build_commands(const CommandFiles *files, Selection selection)
{
    g_autoptr(GHashTable) command_groups = group_rows(selection.command_rows);
    g_autoptr(GHashTable) argument_groups = group_rows(selection.argument_rows);
    Command *items = g_new(Command, g_hash_table_size(command_groups));
    Commands *commands = g_new0(Commands, 1);
    commands->path = files->path;
    commands->items = items;
    commands->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    commands->by_id = g_hash_table_new_full(g_direct_hash, g_direct_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < selection.command_rows->len; i++) {
        const CommandRow *row = selection.command_rows->pdata[i];
        const GPtrArray *rows = g_hash_table_lookup(command_groups, row->command);
        if (rows->pdata[0] != row)
            continue;
        if (g_str_equal(row->command, "*")) {
            commands->common = gather_criteria(files->input, rows, &commands->common_count);
            continue;
        }
        Command *command = &items[commands->count++];
        *command = build_command(files, rows);
        const GPtrArray *argument_rows = g_hash_table_lookup(argument_groups, row->command);
        if (argument_rows)
            attach_arguments(files->input, command, argument_rows);
        index_command(commands, command);
    }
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
