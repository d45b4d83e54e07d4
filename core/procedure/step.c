#include "procedure/step.h"

#include "campaign/link_ties.h"
#include "campaign/polls.h"
#include "judge/criterion_compile.h"
#include "plugin/convert.h"

#include <string.h>

bool instruction_is_plain(const Instruction *instruction)
{
    return instruction->action == ACTION_SEND && !instruction->criterion_count && !instruction->timeout &&
           !instruction->only_preconditions && !instruction->together && !instruction_has_values(instruction) &&
           !(*instruction->arguments | *instruction->link | *instruction->judge_link | *instruction->transform |
             *instruction->command_id | *instruction->data | *instruction->watch);
}

static bool link_has(const Link *link, bool telemetry)
{
    return (telemetry ? link->telemetry : link->command).transport != TRANSPORT_NONE;
}

/* The link that the cell names, or -1 if it is blank or at fault. */
static int named_link(const Satellite *satellite, Cell cell)
{
    int link = cell_given(cell) ? satellite_find_link(satellite, cell.text) : -1;
    if (cell_given(cell) && link < 0) {
        Hint hint = hint_start(cell.input, cell.text);
        for (size_t i = 0; i < satellite->link_count; i++)
            hint_offer(&hint, satellite->links[i].name);
        cell_fault(cell, "satellite %s has no such link%s", satellite->id, hint_text(&hint));
    }
    return link;
}

/* A command goes only to the satellite or the equipment whose dictionary has it. */
static int command_link(const Satellite *satellite, Cell cell, int link, const char *alias)
{
    for (int i = 0; i < (int)satellite->link_count; i++)
        if ((link < 0 || link == i) && link_alias(&satellite->links[i]) == alias &&
            link_has(&satellite->links[i], false))
            return i;
    const char *owner = alias ? alias : satellite->id;
    if (link >= 0 && link_alias(&satellite->links[link]) != alias)
        cell_fault(cell, "the command is for %s, and this is no link of that", owner);
    else if (link >= 0)
        cell_fault(cell, "this link of %s has no command address", owner);
    else if (satellite->link_count)
        input_fault(cell.input, cell.place, "no link of %s has a command address", owner);
    return 0;
}

/* `link` if it has telemetry, or with a link of -1 the first that has. 0 after a fault. */
static int telemetry_link(const Satellite *satellite, Cell cell, int link)
{

    for (int i = 0; i < (int)satellite->link_count; i++)
        if ((link < 0 || link == i) && link_has(&satellite->links[i], true))
            return i;
    if (link >= 0)
        cell_fault(cell, "this link of %s has no telemetry address", satellite->id);
    else if (satellite->link_count)
        input_fault(cell.input, cell.place, "no link of %s has a telemetry address", satellite->id);
    return 0;
}

static bool reads_telemetry(const Step *step)
{
    const Criteria *criteria = &step->judgement.criteria;
    bool reads = step->unconfigured || (step->values && step->values->readings.count);
    for (size_t i = 0; i < criteria->count; i++)
        reads |= !criteria->items[i]->subject || criteria->items[i]->input_count;
    return reads;
}

/* The row's link, or -1 for any, within those that the dictionary ties the command to. */
static int tied_link(const Satellite *satellite, Cell cell, const Command *command, int named)
{
    if (!command || !command->links)
        return named;
    int link = satellite_link_for(satellite, command->alias, command->links, named, false);
    g_autofree char *names = g_strjoinv("|", (char **)command->links);
    if (link < 0)
        input_fault(cell.input, cell.place, "command '%s': it is for link %s, and %s cannot send on that",
                    command->name, names, satellite->id);
    else if (named >= 0 && link != named)
        cell_fault(cell, "the dictionary ties %s to link %s", command->name, names);
    return link;
}

/* The link of the step's first input, unless `link` carries one of them. Faults for inputs that no link carries. */
static int link_of_inputs(const StepScope *scope, Criteria criteria, int link)
{
    const Satellite *satellite = scope->satellite;
    int chosen = -1;
    for (size_t i = 0; i < criteria.count; i++) {
        const Criterion *criterion = criteria.items[i];
        const char *name = criterion->spec.judge_link;
        Cell cell = {scope->input, criterion->spec.place, "judge_link", name ? name : "", false};
        int named = named_link(satellite, cell);
        bool is_read = named < 0 || !criterion->input_count;
        for (size_t input = 0; input < criterion->input_count; input++) {
            int own = criterion_input_link(criterion, input, satellite, link);
            if (own < 0 && link_has(&satellite->links[link], true))
                input_fault(scope->input, cell.place, "no link of %s carries the packet %s", satellite->id,
                            criterion->inputs[input]->packet->name);
            chosen = chosen < 0 || own == link ? own : chosen;
            is_read |= own == named;
        }
        if (!is_read)
            cell_fault(cell, "this link does not carry %s", criterion->name);
    }
    return chosen < 0 ? link : chosen;
}

static void choose_links(const StepScope *scope, const Instruction *instruction, Step *step)
{
    const Satellite *satellite = scope->satellite;
    Cell own_cell = INSTRUCTION_CELL(scope->input, instruction, link);
    Cell judge_cell = INSTRUCTION_CELL(scope->input, instruction, judge_link);
    int own = named_link(satellite, own_cell), judge = named_link(satellite, judge_cell);
    if (instruction->action == ACTION_SEND)
        own = step->judgement.link =
            command_link(satellite, own_cell, tied_link(satellite, own_cell, step->definition, own),
                         step->definition ? step->definition->alias : NULL);
    if (judge < 0 && own >= 0 && satellite->link_count && link_has(&satellite->links[own], true))
        judge = own;
    bool reads = reads_telemetry(step) || judge >= 0;
    step->judgement.judge_link = reads ? telemetry_link(satellite, judge_cell, judge) : step->judgement.link;
    if (!satellite->link_count)
        return;
    if (step->values)
        link_of_inputs(scope, step->values->readings, step->judgement.judge_link);
    int read = link_of_inputs(scope, step->judgement.criteria, step->judgement.judge_link);
    /* So that a check of equipment alone does not wait for a link of the satellite. */
    if (instruction->action != ACTION_SEND && !(step->values && step->values->readings.count))
        step->judgement.judge_link = read;
}

/* An instrument's packet has no place for what was asked, so the poll's answer would pass for the step's. */
static void check_query(const StepScope *scope, const Instruction *instruction, const Step *step)
{
    const Poll *poll = polls_find(&scope->satellite->links[step->judgement.link], step->id);
    if (poll &&
        ((step->encoded && step->encoded->expressions) || step->transform_count || !poll_sends(poll, step->data)))
        input_fault(scope->input, instruction->place,
                    "the poll %s has this command_id and asks something else, so the answers would be mixed up; "
                    "give the poll a command and a packet of its own",
                    poll->command->name);
}

/* An instrument says nothing between its queries. */
static void check_watching(const StepScope *scope, const Step *step, const Criterion *criterion)
{
    bool watches =
        criterion->when == WHEN_ALWAYS || criterion->when == WHEN_NEVER || criterion->method == METHOD_UNCHANGED;
    for (size_t i = 0; watches && i < criterion_subjects(criterion); i++) {
        const Packet *packet = criterion->inputs[i]->packet;
        int link = criterion_input_link(criterion, i, scope->satellite, step->judgement.judge_link);
        if (packet->kind != PACKET_ANSWER || link < 0 || !scope->satellite->links[link].asks ||
            polls_find(&scope->satellite->links[link], packet->id))
            continue;
        if (step->judgement.kind == JUDGEMENT_CHECK)
            input_fault(scope->input, criterion->spec.place, "no poll asks for %s, so this row cannot watch it",
                        packet->name);
        else if (step->judgement.kind == JUDGEMENT_GUARD)
            input_warning(scope->input, criterion->spec.place,
                          "no poll asks for %s, so this guard sees it only when a step asks", packet->name);
    }
}

static void compile_criteria(const StepScope *scope, const Instruction *instruction, CriterionScope criteria,
                             Step *step)
{
    g_autofree CriterionSpec *specs = g_new(CriterionSpec, instruction->criterion_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < instruction->criterion_count; i++)
        if (scope_includes(instruction->criteria[i].scope, scope->satellite->id))
            specs[count++] = instruction->criteria[i].spec;
    bool is_send = instruction->action == ACTION_SEND, configured;
    step->judgement.criteria =
        criteria_compile(&criteria, is_send ? commands_for_name(scope->satellite->commands, step->command) : NULL,
                         specs, count, &configured);
    step->unconfigured = is_send && !configured;
}

static bool spell_out(const StepScope *scope, const Instruction *instruction, Step *step)
{
    Cell name = INSTRUCTION_CELL(scope->input, instruction, command);
    Cell arguments = INSTRUCTION_CELL(scope->input, instruction, arguments);
    int64_t id = 0;
    bool sound = cell_integer(INSTRUCTION_CELL(scope->input, instruction, command_id), 0, UINT32_MAX, &id);
    sound &= cell_hex(INSTRUCTION_CELL(scope->input, instruction, data), &step->data);
    if (commands_for_name(scope->satellite->commands, name.text)->alias)
        sound = cell_fault(name, "equipment takes only its dictionary's commands: leave out command_id and data");
    else if (cell_given(name) && commands_find(scope->satellite->commands, name.text))
        sound = cell_fault(name, "the dictionary has this command: leave out command_id and data, or use another name");
    if (cell_given(arguments))
        sound = cell_fault(arguments, "a command that is spelled out has none");
    g_autofree char *number = g_strdup_printf("0x%04X", (unsigned)id);
    step->id = id;
    step->command = cell_given(name) ? name.text : input_intern(scope->input, number);
    return sound;
}

static bool look_up(const StepScope *scope, const Instruction *instruction, const ExpressionNames *names,
                    CriterionScope *criteria, Step *step)
{
    Cell data = INSTRUCTION_CELL(scope->input, instruction, data);
    if (cell_given(data))
        cell_fault(data, "it needs a command_id; a dictionary's command takes arguments");
    if (!*instruction->command)
        return false;
    const Command *command =
        commands_resolve(scope->satellite->commands, INSTRUCTION_CELL(scope->input, instruction, command));
    if (!command)
        return false;
    Encoded *encoded = input_own(scope->input, g_new0(Encoded, 1), g_free);
    bool sound = arguments_encode(&command->arguments, command->name, command->data,
                                  INSTRUCTION_CELL(scope->input, instruction, arguments), names, encoded);
    if (sound && !encoded->expressions && command->arguments.count) {
        g_autoptr(GString) values = g_string_new(NULL);
        arguments_append(values, encoded);
        step->arguments = input_keep(scope->input, values->str);
    }
    step->definition = criteria->command = command;
    step->encoded = criteria->encoded = sound ? encoded : NULL;
    step->command = command->name;
    step->id = command->id;
    step->data = encoded->data;
    step->failure = encoded->failure;
    step->judgement.timeout = command->timeout;
    step->judgement.restarts = command->restarts;
    return sound;
}

void step_find_hazards(const Step *step, const Commands *commands, GPtrArray *found)
{
    commands = commands_for_name(commands, step->command);
    if (step->definition && step->definition->hazardous)
        g_ptr_array_add(found, (Command *)commands_find(commands, step->command));
    if (!step->encoded || !step->encoded->expressions)
        commands_find_hazards(commands, step->id, step->data, found);
}

static void find_hazards(const StepScope *scope, Step *step)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    step_find_hazards(step, scope->satellite->commands, found);
    step->hazard_count = found->len;
    if (found->len)
        step->hazards = input_own(scope->input, g_ptr_array_steal(found, NULL), g_free);
}

static void read_transforms(const StepScope *scope, Cell cell, Step *step)
{
    g_auto(CellList) list = {0};
    if (!cell_given(cell) || !cell_list(cell, &list))
        return;
    step->transforms = input_own(scope->input, g_new(PluginUse *, list.count), g_free);
    for (size_t i = 0; i < list.count; i++) {
        g_auto(CellList) call = {0};
        if (cell_call(list.items[i], &call))
            step->transforms[step->transform_count++] =
                host_use_transform(scope->host, cell.place, call.items[0].text, call.items[1].text);
    }
}

static void read_watch(const StepScope *scope, Cell cell, Step *step)
{
    g_auto(CellList) list = {0};
    if (!cell_given(cell) || !cell_list(cell, &list))
        return;
    step->watch = input_own(scope->input, g_new(const Packet *, list.count), g_free);
    for (size_t i = 0; i < list.count; i++)
        step->watch[step->watch_count++] = telemetry_require_packet(scope->satellite->telemetry, list.items[i]);
}

static bool names_missing_argument(const Command *command, const char *value)
{
    return *value == '$' && g_ascii_strcasecmp(value, "$sequence") != 0 &&
           (!command || arguments_find(&command->arguments, value + 1) < 0);
}

/* A plugin's rule in `*` can be set up only now, before the plugins are verified. */
static void prepare_learning(const StepScope *scope, CriterionScope criteria, Step *step)
{
    const Commands *commands = scope->satellite->commands;
    if (criteria.command) {
        Command *bare = input_own(scope->input, g_memdup2(criteria.command, sizeof *bare), g_free);
        bare->criterion_count = 0;
        step->definition = criteria.command = bare;
    }
    criteria.variables = criteria.file_variables = NULL;
    g_autofree CriterionSpec *specs = g_new(CriterionSpec, commands->common_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < commands->common_count; i++)
        if (!names_missing_argument(criteria.command, commands->common[i].value) &&
            /* The step has the preconditions already. */
            cell_find_keyword(CRITERION_CELL(scope->input, &commands->common[i], when), WHEN_NAMES) != WHEN_BEFORE)
            specs[count++] = commands->common[i];
    step->common = criteria_compile(&criteria, NULL, specs, count, NULL);
}

/* Another process frames equipment's commands, so their numbers are not known here. Nor are their criteria learnt. */
static void check_equipment_command(const StepScope *scope, const Instruction *instruction, const Step *step)
{
    Cell name = INSTRUCTION_CELL(scope->input, instruction, command);
    if (step->unconfigured)
        cell_fault(name, "a command to equipment needs a criterion or the method none, here or at %s:%u",
                   step->definition->place.file, step->definition->place.line);
    for (size_t i = 0; i < step->judgement.criteria.count; i++)
        if (step->judgement.criteria.items[i]->operands[0].kind == OPERAND_SEQUENCE)
            input_fault(scope->input, step->judgement.criteria.items[i]->spec.place,
                        "$sequence is not known for a command to equipment, such as %s", name.text);
}

static void compile_send(const StepScope *scope, const Instruction *instruction, const ExpressionNames *names,
                         CriterionScope criteria, Step *step)
{
    read_transforms(scope, INSTRUCTION_CELL(scope->input, instruction, transform), step);
    read_watch(scope, INSTRUCTION_CELL(scope->input, instruction, watch), step);
    if (!scope->satellite->commands)
        return;
    bool spelled_out = *instruction->command_id;
    if (spelled_out ? spell_out(scope, instruction, step) : look_up(scope, instruction, names, &criteria, step))
        find_hazards(scope, step);
    if (spelled_out || criteria.command)
        compile_criteria(scope, instruction, criteria, step);
    if (step->definition && step->definition->alias)
        check_equipment_command(scope, instruction, step);
    else if (instruction->together && (spelled_out || criteria.command))
        input_fault(scope->input, instruction->place,
                    "together: it is for a command to equipment; to have satellites wait for each other, use sync");
    else if (step->unconfigured)
        prepare_learning(scope, criteria, step);
}

const Step *step_compile(const StepScope *scope, const Instruction *instruction)
{
    static const JudgementKind KINDS[ACTION_COUNT] = {
        [ACTION_CHECK] = JUDGEMENT_CHECK, [ACTION_ASK] = JUDGEMENT_CHECK,   [ACTION_GUARD] = JUDGEMENT_GUARD,
        [ACTION_IF] = JUDGEMENT_PRESENT,  [ACTION_END] = JUDGEMENT_PRESENT, [ACTION_RECORD] = JUDGEMENT_PRESENT};
    Step *step = input_own(scope->input, g_new(Step, 1), g_free);
    *step = (Step){.judgement = {.kind = KINDS[instruction->action], .timeout = COMMAND_DEFAULT_TIMEOUT}};
    CriterionScope criteria = {scope->input,
                               scope->host,
                               scope->satellite->telemetry,
                               step->judgement.kind,
                               .unbound = scope->unbound,
                               .unit = instruction->unit,
                               .only_preconditions = instruction->only_preconditions};
    if (instruction->action == ACTION_LIMITS) {
        limits_require_set(scope->satellite->limits, INSTRUCTION_CELL(scope->input, instruction, value),
                           &step->limit_set);
        return step;
    }
    size_t faults = input_fault_count(input_whole(scope->input));
    g_auto(RowNames) names = {0};
    row_names_init(&names, scope->program, instruction, &criteria, scope->files);
    if (instruction->together && strchr(instruction->command, '$'))
        input_fault(scope->input, instruction->place, "together: the command's name cannot have a variable in it");
    /* With variables in its names, this only stands for the steps of steps_get_named. */
    if (instruction->template_count)
        step->command = instruction->action == ACTION_SEND ? instruction->command : NULL;
    else if (instruction->action == ACTION_SEND)
        compile_send(scope, instruction, &names.all, criteria, step);
    else if (instruction->action == ACTION_RECORD)
        step->judgement.criteria =
            criteria_for_recording(&criteria, INSTRUCTION_CELL(scope->input, instruction, parameter));
    else
        compile_criteria(scope, instruction, criteria, step);
    step->values = step_values_compile(&names, instruction, step->encoded, step->judgement.criteria);
    choose_links(scope, instruction, step);
    step->judgement.id = step->id;
    if (scope->satellite->link_count && input_fault_count(input_whole(scope->input)) == faults) {
        if (step->encoded || *instruction->command_id)
            check_query(scope, instruction, step);
        for (size_t i = 0; i < step->judgement.criteria.count; i++)
            check_watching(scope, step, step->judgement.criteria.items[i]);
    }
    if (instruction->timeout)
        step->judgement.timeout = instruction->timeout;
    /* A fault in the row of an argument has been reported already. */
    step->faulty = input_fault_count(input_whole(scope->input)) != faults || (step->definition && !step->encoded);
    return step;
}

bool step_payload(const Step *step, GByteArray **transformed, Bytes *data, GError **error)
{
    *data = step->data;
    if (!step->transform_count)
        return true;
    *transformed = g_byte_array_append(g_byte_array_new(), step->data.data, step->data.size);
    for (size_t i = 0; i < step->transform_count; i++)
        if (!plugin_transform(step->transforms[i], step->id, *transformed, error))
            return false;
    *data = (Bytes){(*transformed)->data, (*transformed)->len};
    return true;
}
