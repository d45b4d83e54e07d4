#include "procedure/declarations.h"

#include "input/text.h"

typedef struct {
    Input *input;
    Program *program;
    GArray *variables;
} Declarer;

int declarations_find(const ProgramFile *file, const char *name)
{
    return file->by_name ? GPOINTER_TO_INT(g_hash_table_lookup(file->by_name, name)) - 1 : -1;
}

static int declare(Declarer *declarer, ProgramFile *file, const char *name)
{
    int slot = declarations_find(file, name);
    if (slot >= 0)
        return slot;
    if (!file->by_name) {
        file->by_name =
            input_own(declarer->input, g_hash_table_new(g_str_hash, g_str_equal), (GDestroyNotify)g_hash_table_unref);
        file->first_variable = (int)declarer->variables->len;
    }
    Variable variable = {input_intern(declarer->input, name), file, .is_read = false};
    g_array_append_val(declarer->variables, variable);
    g_hash_table_insert(file->by_name, (char *)variable.name, GINT_TO_POINTER(declarer->variables->len));
    return file->first_variable + file->variable_count++;
}

static bool check_name(Cell cell, const char *name)
{
    if (g_ascii_strcasecmp(name, "sequence") == 0)
        return cell_fault(cell, "$sequence is a command's number, so a variable cannot have that name");
    return expression_is_name(name) ||
           cell_fault(cell,
                      "'%.200s' cannot name a variable: use letters, digits and _, with no digit and no $ in front",
                      name);
}

/* Those that an `arguments` cell sets. */
static void declare_pairs(Declarer *declarer, ProgramFile *file, const Instruction *instruction)
{
    Cell cell = INSTRUCTION_CELL(declarer->input, instruction, arguments);
    g_auto(CellList) pairs = {0};
    (instruction->action == ACTION_INPUT ? cell_names_or_pairs : cell_pairs)(cell, &pairs);
    for (size_t i = 0; i < pairs.count; i++)
        if (check_name(cell, pairs.names[i]))
            declare(declarer, file, pairs.names[i]);
}

static void declare_row(Declarer *declarer, ProgramFile *file, const Instruction *instruction)
{
    Cell arguments = INSTRUCTION_CELL(declarer->input, instruction, arguments);
    Action action = instruction->action;
    if (action == ACTION_SET || action == ACTION_INPUT)
        declare_pairs(declarer, file, instruction);
    if (action == ACTION_ASK && cell_given(arguments) && check_name(arguments, arguments.text))
        declare(declarer, file, arguments.text);
    if (action == ACTION_FOR && cell_given(arguments) && check_name(arguments, arguments.text))
        for (size_t i = 0; i < instruction->loop->name_count; i++)
            instruction->loop->slots[i] = declare(declarer, file, instruction->loop->names[i]);
    const ProgramFile *callee =
        action == ACTION_CALL && instruction->target ? declarer->program->rows[instruction->target].file : NULL;
    for (guint i = 0; callee && i < callee->returns->len; i++)
        declare_pairs(declarer, file, &declarer->program->rows[g_array_index(callee->returns, int, i)]);
}

static bool find(void *context, char sign, const char *name, Reference *reference)
{
    const VariableNames *names = context;
    int slot = sign == '$' ? declarations_find(names->file, name) : -1;
    if (slot < 0 && sign == '$' && !names->only_file && (slot = declarations_find(&names->program->own, name)) >= 0)
        names->program->variables[slot].is_read = true;
    *reference = (Reference){REFERENCE_VARIABLE, .index = slot};
    return slot >= 0;
}

static void report(void *context, Cell cell, char sign, const char *name)
{
    const VariableNames *names = context;
    if (sign == '@') {
        cell_fault(cell, "telemetry cannot be read here: read it with set first");
        return;
    }
    for (int i = 0; i < names->file->variable_count; i++) {
        const char *other = names->program->variables[names->file->first_variable + i].name;
        if (g_str_has_prefix(other, name) && other[strlen(name)] == '.') {
            cell_fault(cell, "$%s is a row of a table: name its column, as in $%s", name, other);
            return;
        }
    }
    Hint hint = hint_start(cell.input, name);
    const ProgramFile *files[] = {names->file, &names->program->own};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        for (int k = 0; k < files[i]->variable_count &&
                        hint_offer(&hint, names->program->variables[files[i]->first_variable + k].name);
             k++) {
        }
    cell_fault(cell, "no row of this file sets $%s%s", name,
               hint.best ? hint_text(&hint) : _("; text that has a $ in it needs double quotes"));
}

ExpressionNames declarations_names(VariableNames *names, Input *files)
{
    return (ExpressionNames){names, find, report, names->file->variable_count > 0, files};
}

static bool sets(const Instruction *instruction, const Program *program, const Variable *variable, Input *input)
{
    for (size_t i = 0; instruction->action == ACTION_FOR && i < instruction->loop->name_count; i++)
        if (instruction->loop->names[i] && g_str_equal(instruction->loop->names[i], variable->name))
            return true;
    if (instruction->action == ACTION_CALL && instruction->target) {
        const GArray *returns = program->rows[instruction->target].file->returns;
        for (guint i = 0; i < returns->len; i++) {
            Instruction as_set = program->rows[g_array_index(returns, int, i)];
            as_set.action = ACTION_SET;
            if (sets(&as_set, program, variable, input))
                return true;
        }
    }
    g_auto(CellList) pairs = {0};
    if (instruction->action == ACTION_SET || instruction->action == ACTION_ASK)
        cell_names_or_pairs(INSTRUCTION_CELL(input, instruction, arguments), &pairs);
    for (size_t i = 0; i < pairs.count; i++)
        if (g_str_equal(pairs.names[i], variable->name))
            return true;
    return false;
}

/* A round's values follow from its number alone, so that a resumed run comes to the same. */
static void check_loop_stays(Input *input, const Program *program, const Instruction *opener,
                             const GPtrArray *references)
{
    for (guint i = 0; opener->action == ACTION_FOR && i < references->len; i++) {
        const Variable *variable = &program->variables[((const Reference *)references->pdata[i])->index];
        for (const Instruction *row = opener; row < program->rows + opener->target; row++)
            if (sets(row, program, variable, input))
                input_fault(input, row->place, "this changes $%s, on which the for of line %u depends", variable->name,
                            opener->place.line);
    }
}

static void read_loop(Input *input, const Program *program, Instruction *instruction, const ExpressionNames *names)
{
    Cell value = INSTRUCTION_CELL(input, instruction, value);
    Loop *loop = instruction->loop;
    loop_read(loop, value, names);
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    loop_list_references(loop, references);
    check_loop_stays(input, program, instruction, references);
    instruction->rounds = ROUNDS_UNKNOWN;
    if (!loop->sound || references->len)
        return;
    if (!loop_count_rounds(loop, &(Evaluation){.scratch = scratch_of(input)}, &instruction->rounds, &error))
        loop->sound = cell_fault(value, "%s", error->message);
    else if (!instruction->rounds && loop->kind != LOOP_COUNT)
        cell_fault(value, "this gives no round%s",
                   loop->kind == LOOP_RANGE ? _("; to count down, give a negative step") : "");
}

static void add_template(GArray *templates, Cell cell, int target, bool only_braces, const ExpressionNames *names)
{
    NameTemplate template = {target, strchr(cell.text, '$') ? expression_read_name(cell, only_braces, names) : NULL};
    if (template.expression)
        g_array_append_val(templates, template);
}

static void read_name_templates(Input *input, Instruction *instruction, const ExpressionNames *names)
{
    g_autoptr(GArray) templates = g_array_new(FALSE, FALSE, sizeof(NameTemplate));
    add_template(templates, INSTRUCTION_CELL(input, instruction, command), NAME_OF_COMMAND, false, names);
    if (instruction->action == ACTION_RECORD)
        add_template(templates, INSTRUCTION_CELL(input, instruction, parameter), NAME_OF_RECORDED, true, names);
    for (size_t i = 0; i < instruction->criterion_count; i++)
        add_template(templates, CRITERION_CELL(input, &instruction->criteria[i].spec, parameter), (int)i, true, names);
    instruction->template_count = templates->len;
    if (templates->len)
        instruction->templates = input_own(input, g_array_steal(templates, NULL), g_free);
}

static bool has_name_sign(const Instruction *instruction)
{
    bool found = strchr(instruction->command, '$') || strchr(instruction->parameter, '$');
    for (size_t i = 0; i < instruction->criterion_count; i++)
        found |= strchr(instruction->criteria[i].spec.parameter, '$') != NULL;
    return found;
}

static void read_row(Input *input, Program *program, Instruction *instruction)
{
    VariableNames context = {program, instruction->file, false};
    ExpressionNames names = declarations_names(&context, input);
    Action action = instruction->action;
    if (instruction->loop)
        read_loop(input, program, instruction, &names);
    if (has_name_sign(instruction))
        read_name_templates(input, instruction, &names);
    program->has_template |= instruction->template_count > 0;
    /* Other rows' descriptions may speak of a command's $argument. */
    names.has_variables = action == ACTION_NOTE || action == ACTION_FAIL || action == ACTION_ASK;
    Cell description = INSTRUCTION_CELL(input, instruction, description);
    instruction->prose = expression_read_prose(
        action == ACTION_PROMPT && *instruction->value ? INSTRUCTION_CELL(input, instruction, value) : description,
        &names);
    names.has_variables = true;
    instruction->computed_requirement =
        expression_read_prose(INSTRUCTION_CELL(input, instruction, requirement), &names);
}

static void declare_own(Declarer *declarer, const Campaign *campaign)
{
    ProgramFile *own = &declarer->program->own;
    own->label = "";
    declare(declarer, own, "id");
    declare(declarer, own, "serial");
    for (const Satellite *satellite = campaign->satellites;
         satellite < campaign->satellites + campaign->satellite_count; satellite++)
        for (size_t i = 0; satellite->vars && i < satellite->vars->count; i++)
            declare(declarer, own, satellite->vars->keys[i]->text);
}

void declarations_read(Input *input, Program *program, const Campaign *campaign)
{
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    Declarer declarer = {input, program, variables};
    declare_own(&declarer, campaign);
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        declare_row(&declarer, row->file, row);
    program->variable_count = (int)variables->len;
    program->variables = input_own(input, g_array_steal(variables, NULL), g_free);
    for (Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        if (row->action != ACTION_END_OF_FILE)
            read_row(input, program, row);
}
