#include "procedure/program.h"

#include "procedure/declarations.h"
#include "procedure/instruction.h"

#include <string.h>

typedef enum { UNMEASURED, MEASURING, MEASURED } Measured;

typedef struct {
    const char *path;
    Place from;
    int first; /* 0 if it could not be read */
    Measured measured;
    int depth;
    double rows; /* with its calls written out */
} File;

typedef struct {
    Input *input;
    Roster *roster;
    GArray *rows;
    GPtrArray *files;
    GHashTable *by_path;  /* to File */
    GHashTable *by_call;  /* a `call`'s row to File */
    size_t folder_length; /* of the top file's path, which labels leave out */
    bool broken;          /* its blocks or calls cannot be followed */

    /* The file being read. */
    ProgramFile *file;
    int block, depth, cleanup, case_row;
    GHashTable *case_names;
    GArray *criteria; /* of the last instruction */
} Loader;

static Instruction *row_at(const Loader *loader, int row)
{
    return &g_array_index(loader->rows, Instruction, row);
}

static int last_row(const Loader *loader)
{
    return (int)loader->rows->len - 1;
}

static void refuse(Loader *loader, Place place, const char *message)
{
    input_fault(loader->input, place, "%s", message);
    loader->broken = true;
}

static File *file_for(Loader *loader, Place from, const char *path)
{
    g_autofree char *key = g_canonicalize_filename(path, NULL);
    File *file = g_hash_table_lookup(loader->by_path, key);
    if (!file) {
        file = g_memdup2(&(File){.path = path, .from = from}, sizeof *file);
        g_ptr_array_add(loader->files, file);
        g_hash_table_insert(loader->by_path, g_steal_pointer(&key), file);
    }
    return file;
}

static void attach_criteria(Loader *loader)
{
    Instruction *last = row_at(loader, last_row(loader));
    if (!loader->criteria->len)
        return;
    last->criterion_count = loader->criteria->len;
    last->criteria = input_own(
        loader->input, g_memdup2(loader->criteria->data, last->criterion_count * sizeof *last->criteria), g_free);
    g_array_set_size(loader->criteria, 0);
}

static void close_block(Loader *loader, Instruction *end, int row, bool has_criterion)
{
    Instruction *opener = row_at(loader, loader->block);
    if (has_criterion && opener->action == ACTION_IF)
        input_fault(loader->input, end->place, "a criterion on end ends a loop, but this ends the if of line %u",
                    opener->place.line);
    opener->target = row;
    if (opener->otherwise)
        row_at(loader, opener->otherwise)->target = row;
    end->target = loader->block;
    loader->block = opener->block;
    loader->depth--;
}

static bool is_in_loop(const Loader *loader)
{
    int block = loader->block;
    for (int level = 0; block && level < PROGRAM_MOST_DEPTH && row_at(loader, block)->action == ACTION_IF; level++)
        block = row_at(loader, block)->block;
    return block;
}

static void place_in_blocks(Loader *loader, Instruction *instruction, int row, bool has_criterion)
{
    Action action = instruction->action;
    Instruction *opener = row_at(loader, loader->block);
    instruction->block = loader->block;
    if (action_opens_block(action)) {
        loader->block = row;
        if (++loader->depth == PROGRAM_MOST_DEPTH + 1)
            refuse(loader, instruction->place, _("blocks nest more than 32 deep"));
    } else if (action == ACTION_END && !loader->block) {
        refuse(loader, instruction->place, _("this end has no repeat, for or if above it"));
    } else if (action == ACTION_END) {
        close_block(loader, instruction, row, has_criterion);
    } else if (action == ACTION_ELSE && (!loader->block || opener->action != ACTION_IF || opener->otherwise)) {
        refuse(loader, instruction->place, _("this else has no if of its own above it"));
    } else if (action == ACTION_ELSE) {
        opener->otherwise = row;
    } else if (action == ACTION_BREAK && !is_in_loop(loader)) {
        refuse(loader, instruction->place, _("this break has no loop around it in its file"));
    } else if (action == ACTION_CLEANUP && (loader->block || loader->cleanup)) {
        refuse(loader, instruction->place, _("a file has one cleanup, outside every loop and if"));
    } else if (action == ACTION_CLEANUP) {
        loader->cleanup = row;
    }
    instruction->in_cleanup = loader->cleanup != 0;
}

static void place_in_file(Loader *loader, const Instruction *instruction, int row)
{
    ProgramFile *file = loader->file;
    Action action = instruction->action;
    if (!file->first_command && (action == ACTION_SEND || action == ACTION_CALL || action == ACTION_CASE))
        file->first_command = row;
    if (action == ACTION_INPUT && (file->first_command || loader->block || loader->cleanup))
        input_fault(loader->input, instruction->place,
                    "an input must stand above its file's first send, call and case, and outside every loop and if");
    if (action == ACTION_RETURN && loader->cleanup)
        refuse(loader, instruction->place, _("a return cannot stand in cleanup, which always runs to its end"));
    if (action == ACTION_INPUT || action == ACTION_RETURN)
        g_array_append_val(action == ACTION_INPUT ? file->inputs : file->returns, row);
}

static void place_in_case(Loader *loader, Instruction *instruction, int row)
{
    if (instruction->action == ACTION_CASE) {
        if (loader->block || loader->cleanup)
            refuse(loader, instruction->place, _("a case must stand above the cleanup, and outside every loop and if"));
        if (*instruction->label && !g_hash_table_add(loader->case_names, (char *)instruction->label))
            input_fault(loader->input, instruction->place, "step '%s': an earlier case has this name",
                        instruction->label);
        loader->case_row = row;
    }
    instruction->case_row = loader->cleanup ? 0 : loader->case_row;
    if (instruction->case_row && instruction->case_row != row && !instruction->scope && !instruction->block)
        instruction->scope = row_at(loader, instruction->case_row)->scope;
}

/* Records hold what is made of this, so it must not change with the list of actions. */
static uint32_t gist_of(const Instruction *instruction)
{
    enum { END_OF_FILE = 18 };
    Action action = instruction->action;
    uint32_t number = action <= ACTION_CLEANUP       ? action
                      : action == ACTION_END_OF_FILE ? END_OF_FILE
                                                     : g_str_hash(ACTION_NAMES[action]);
    return number + (action == ACTION_SEND ? g_str_hash(instruction->command) : 0);
}

static const char *short_path(const Loader *loader, const char *path)
{
    const File *top = loader->files->pdata[0];
    bool is_below = path && top->path && strncmp(path, top->path, loader->folder_length) == 0;
    return is_below ? path + loader->folder_length : path;
}

static void append(Loader *loader, Instruction *instruction)
{
    const char *path = short_path(loader, instruction->place.file);
    instruction->file = loader->file;
    g_autofree char *where = instruction->place.line
                                 ? g_strdup_printf("%s:%u", path ? path : "", instruction->place.line)
                                 : g_strdup(path ? path : "");
    instruction->where = input_keep(loader->input, where);
    if (!instruction->label || !*instruction->label)
        instruction->label = instruction->where;
    const Instruction *above = row_at(loader, last_row(loader));
    bool is_first = last_row(loader) == 0 || above->action == ACTION_END_OF_FILE;
    uint32_t before = !is_first ? above->identity : last_row(loader) ? g_str_hash(path) : 1;
    instruction->identity = (before ^ before >> 15) * UINT32_C(0x9E3779B1) + gist_of(instruction);
    attach_criteria(loader);
    g_array_append_val(loader->rows, *instruction);
}

static void add_row(Loader *loader, const File *file, const Row *row)
{
    Instruction instruction;
    ScopedCriterion criterion;
    if (!instruction_read(row, loader->roster, &instruction, &criterion))
        return;
    bool has_criterion = criterion.spec.place.line != 0;
    if (instruction.action != ACTION_AND) {
        place_in_blocks(loader, &instruction, last_row(loader) + 1, has_criterion);
        place_in_case(loader, &instruction, last_row(loader) + 1);
        place_in_file(loader, &instruction, last_row(loader) + 1);
        append(loader, &instruction);
    } else if (last_row(loader) < file->first ||
               (row_at(loader, last_row(loader))->action != ACTION_SEND && !loader->criteria->len)) {
        input_fault(loader->input, row->place, "an and must follow a send, or a row that has a criterion");
        return;
    }
    if (has_criterion)
        g_array_append_val(loader->criteria, criterion);
    if (instruction.action == ACTION_CALL && *instruction.value)
        g_hash_table_insert(loader->by_call, GINT_TO_POINTER(last_row(loader)),
                            file_for(loader, row->place, input_path(loader->input, row->place, instruction.value)));
}

static GArray *row_list_new(Input *input)
{
    return input_own(input, g_array_new(FALSE, FALSE, sizeof(int)), (GDestroyNotify)g_array_unref);
}

static void read_file(Loader *loader, File *file)
{
    size_t faults = input_fault_count(loader->input);
    g_autoptr(Table) table = file->path ? procedure_table_open(loader->input, file->from, file->path) : NULL;
    file->first = last_row(loader) + 1;
    loader->block = loader->depth = loader->cleanup = loader->case_row = 0;
    g_hash_table_remove_all(loader->case_names);
    loader->file = input_own(loader->input, g_new(ProgramFile, 1), g_free);
    *loader->file = (ProgramFile){file->first == 1 ? PROGRAM_TOP_FILE : short_path(loader, file->path),
                                  row_list_new(loader->input), .returns = row_list_new(loader->input)};
    for (const Row *row; loader->rows->len <= PROGRAM_MOST_ROWS && (row = table_next(table));)
        add_row(loader, file, row);
    for (; loader->block; loader->block = row_at(loader, loader->block)->block)
        refuse(loader, row_at(loader, loader->block)->place, _("this block has no end"));
    if (table && last_row(loader) < file->first && input_fault_count(loader->input) == faults)
        input_fault(loader->input, (Place){file->path, 0}, "the procedure has no steps");

    append(loader, &(Instruction){.action = ACTION_END_OF_FILE, .place = {file->path, 0}});
    if (!loader->file->first_command)
        loader->file->first_command = last_row(loader);
    for (int row = file->first; row <= last_row(loader); row++) {
        row_at(loader, row)->last = last_row(loader);
        row_at(loader, row)->cleanup = loader->cleanup ? loader->cleanup : last_row(loader);
    }
}

static int depth_of(const Loader *loader, const Instruction *instruction)
{
    int depth = 0;
    for (int block = instruction->block; block; block = row_at(loader, block)->block)
        depth++;
    return depth;
}

/* Follows a file's calls, to find cycles, and how deep and how long it is. */
static void measure(Loader *loader, File *file, int calls_above)
{
    file->measured = MEASURING;
    for (int row = file->first; row <= row_at(loader, file->first)->last && !loader->broken; row++) {
        Instruction *instruction = row_at(loader, row);
        File *callee = g_hash_table_lookup(loader->by_call, GINT_TO_POINTER(row));
        if (callee && callee->measured == MEASURING) {
            cell_fault(INSTRUCTION_CELL(loader->input, instruction, value), "this procedure calls itself");
            loader->broken = true;
            return;
        }
        if (callee && callee->measured == UNMEASURED && calls_above < PROGRAM_MOST_DEPTH)
            measure(loader, callee, calls_above + 1);
        int depth = depth_of(loader, instruction) + (callee ? 1 + callee->depth : 0);
        file->depth = MAX(file->depth, depth);
        file->rows += 1 + (callee ? callee->rows : 0);
        if (!loader->broken && calls_above + file->depth > PROGRAM_MOST_DEPTH)
            refuse(loader, instruction->place, _("blocks and calls nest more than 32 deep"));
        if (!loader->broken && file->rows > PROGRAM_MOST_ROWS)
            refuse(loader, instruction->place, _("with its calls written out, the procedure has over 2,000,000 rows"));

        if (callee)
            instruction->target = callee->first;
    }
    file->measured = MEASURED;
}

/* A loop whose rounds only the run can count is taken to have one. */
static double count_steps(Instruction *rows, int first)
{
    double steps = 0;
    for (Instruction *row = rows + first; !rows[first].file->is_counted && row <= rows + rows[first].last; row++) {
        const Instruction *opener = &rows[row->target];
        row->steps_before = steps;
        if (row->action == ACTION_CALL && row->target)
            steps += count_steps(rows, row->target);
        else if (row->action != ACTION_END)
            steps += row->action <= ACTION_WAIT;
        else if (action_is_loop(opener->action) && opener->rounds != ROUNDS_UNKNOWN)
            steps = opener->steps_before + (steps - opener->steps_before) * (double)opener->rounds;
    }
    rows[first].file->is_counted = true;
    return rows[rows[first].last].steps_before;
}

static void check_unguards(Input *input, const Program *program)
{
    g_autoptr(GHashTable) guards = g_hash_table_new(g_str_hash, g_str_equal);
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        if (row->action == ACTION_GUARD)
            g_hash_table_add(guards, (char *)row->label);
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        if (row->action == ACTION_UNGUARD && *row->value && !g_hash_table_contains(guards, row->value))
            cell_fault(INSTRUCTION_CELL(input, row, value), "no guard has this step%s",
                       hint_among_keys(input, row->value, guards));
}

static void find_own_guards(Program *program)
{
    g_autoptr(GHashTable) guards = g_hash_table_new(g_str_hash, g_str_equal);
    Instruction *rows = program->rows;
    for (int first = 1; first <= program->count; first = rows[first].last + 1) {
        g_hash_table_remove_all(guards);
        for (int row = first; row < rows[first].last; row++)
            if (rows[row].action == ACTION_GUARD)
                g_hash_table_insert(guards, (char *)rows[row].label, GINT_TO_POINTER(row));
        for (int row = first; row < rows[first].last; row++)
            if (rows[row].action == ACTION_UNGUARD)
                rows[row].own_guard = GPOINTER_TO_INT(g_hash_table_lookup(guards, rows[row].value));
    }
}

static Program *finish(Loader *loader)
{
    Program *program = input_own(loader->input, g_new0(Program, 1), g_free);
    program->count = last_row(loader);
    program->rows = input_own(loader->input, g_array_steal(loader->rows, NULL), g_free);
    program->files =
        input_own(loader->input, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
    for (Instruction *row = program->rows + 1; row <= program->rows + program->count; row++) {
        if (loader->broken)
            row->block = row->target = 0;
        if (row->action == ACTION_END_OF_FILE)
            g_hash_table_insert(program->files, (char *)row->file->label, row->file);
        program->has_requirement |= row->requirement && *row->requirement;
        program->has_guard |= row->action == ACTION_GUARD;
        program->has_sync |= row->action == ACTION_SYNC;
        program->has_together |= row->together;
        program->has_lock |= row->action == ACTION_LOCK || row->action == ACTION_UNLOCK;
        program->shape = program->shape * 31 + gist_of(row);
    }
    program->broken = loader->broken;
    return program;
}

const Program *program_load(Input *input, const char *path, const Campaign *campaign)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, TRUE, sizeof(Instruction));
    g_autoptr(GArray) criteria = g_array_new(FALSE, FALSE, sizeof(ScopedCriterion));
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_call = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) case_names = g_hash_table_new(g_str_hash, g_str_equal);
    const char *slash = path ? strrchr(path, '/') : NULL;
    Loader loader = {.input = input,
                     .roster = campaign->roster,
                     .rows = g_array_set_size(rows, 1),
                     .files = files,
                     .by_path = by_path,
                     .by_call = by_call,
                     .folder_length = slash ? slash + 1 - path : 0,
                     .case_names = case_names,
                     .criteria = criteria};
    if (path)
        file_for(&loader, NOWHERE, input_keep(input, path));
    else
        g_ptr_array_add(files, g_new0(File, 1));
    for (guint i = 0; i < files->len && i < PROGRAM_MOST_FILES; i++)
        read_file(&loader, files->pdata[i]);
    if (files->len > PROGRAM_MOST_FILES)
        refuse(&loader, ((File *)files->pdata[PROGRAM_MOST_FILES])->from, _("the procedure calls over 10,000 files"));
    measure(&loader, files->pdata[0], 0);

    Program *program = finish(&loader);
    declarations_read(input, program, campaign);
    count_steps(program->rows, 1);
    check_unguards(input, program);
    find_own_guards(program);
    return program;
}

bool program_has_command(const Program *program, int from, int end, const char *satellite)
{
    for (int row = from; row < end; row++) {
        const Instruction *instruction = &program->rows[row];
        if (!scope_includes(instruction->scope, satellite))
            row = action_opens_block(instruction->action) ? instruction->target : row;
        else if (instruction->action == ACTION_SEND ||
                 (instruction->action == ACTION_CALL &&
                  program_has_command(program, instruction->target, program->rows[instruction->target].last,
                                      satellite)))
            return true;
    }
    return false;
}

int program_find_jump(const Program *program, int row, int end, Action action)
{
    const Instruction *rows = program->rows;
    while (row < end && rows[row].action != action)
        row = action == ACTION_BREAK && action_is_loop(rows[row].action) ? rows[row].target : row + 1;
    return MIN(row, end);
}
