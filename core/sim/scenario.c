#include "sim/scenario.h"

#include "input/table.h"
#include "judge/criterion_names.h"
#include "judge/operand.h"

#include <string.h>

enum {
    SATELLITE,
    COMMAND,
    COMMAND_ID,
    DATA,
    NTH,
    DELAY,
    ACTION,
    PARAMETER,
    PACKET,
    VALUE,
    DURATION,
    DESCRIPTION,
    COLUMNS
};

static const Column HEADERS[COLUMNS] = {{"satellite", false}, {"command", false},    {"command_id", false},
                                        {"data", false},      {"nth", false},        {"delay_s", false},
                                        {"action", true},     {"parameter", false},  {"packet", false},
                                        {"value", false},     {"duration_s", false}, {"description", false}};

static const char *const SCENARIO_ACTION_NAMES[SCENARIO_ACTION_KINDS + 1] = {
    "set",     "add",  "ramp",   "hold",       "clock",  "noise",  "emit", "period",
    "silence", "loss", "reboot", "disconnect", "ignore", "refuse", "delay"};

#define HAS(column) (1U << (column))

/* Which of the columns from `parameter` to `duration_s` an action needs, which more it takes, and its `value`'s range.
 */
static const struct {
    unsigned needs, takes;
    double least, most;
} FORMS[SCENARIO_ACTION_KINDS] = {
    [SCENARIO_SET] = {.needs = HAS(PARAMETER) | HAS(VALUE)},
    [SCENARIO_ADD] = {.needs = HAS(PARAMETER) | HAS(VALUE)},
    [SCENARIO_RAMP] = {.needs = HAS(PARAMETER) | HAS(VALUE) | HAS(DURATION)},
    [SCENARIO_HOLD] = {.needs = HAS(PARAMETER)},
    [SCENARIO_CLOCK] = {.needs = HAS(PARAMETER) | HAS(VALUE), .least = -1e15, .most = 1e15},
    [SCENARIO_NOISE] = {.needs = HAS(PARAMETER) | HAS(VALUE), .most = 1e15},
    [SCENARIO_EMIT] = {.needs = HAS(PACKET)},
    [SCENARIO_PERIOD] = {.needs = HAS(PACKET) | HAS(DURATION)},
    [SCENARIO_SILENCE] = {.takes = HAS(DURATION)},
    [SCENARIO_LOSS] = {.needs = HAS(VALUE), .takes = HAS(DURATION), .most = 1},
    [SCENARIO_REBOOT] = {.takes = HAS(DURATION)},
    [SCENARIO_DISCONNECT] = {.takes = HAS(DURATION)},
    [SCENARIO_REFUSE] = {.takes = HAS(VALUE), .least = 1, .most = 255},
};

typedef struct {
    GroupScenario shared;
    GPtrArray *satellites;
} Group;

enum { MOST_ACTIONS = 1000000 };

struct Scenario {
    Input *input;
    const Campaign *campaign;
    GPtrArray *groups;
    Group **group_of; /* by the satellite's index */
    size_t action_count;
};

static void check_reach(Cell cell, const Parameter *parameter, Value value)
{
    Value least, greatest;
    if (conversion_range(parameter->conversion, &parameter->field, &least, &greatest) &&
        (value_compare(value, least) == ORDER_LESS || value_compare(value, greatest) == ORDER_GREATER))
        cell_fault(cell, "%s holds only %g to %g", parameter->name, value_to_double(least), value_to_double(greatest));
}

/* A value is written as in a criterion, so it is read as one. */
static const Criterion *read_target(Cell value, const Telemetry *telemetry, const ScenarioAction *action)
{
    Criterion *target = input_own(value.input, g_new(Criterion, 1), g_free);
    Method method = action->kind == SCENARIO_ADD ? METHOD_INC : METHOD_EQ;
    CriterionSpec spec = {
        value.place, action->parameter->name, METHOD_NAMES[method], cell_keep(value), "", "", value.decimal_comma,
        NULL};
    *target = (Criterion){spec, method, .inputs = criterion_inputs_new(value.input, &spec), .command = action->command,
                          .name = spec.parameter};
    target->inputs[target->input_count++] = action->parameter;
    CriterionScope scope = {.input = value.input,
                            .telemetry = telemetry,
                            .kind = action->trigger == ON_START ? JUDGEMENT_CHECK : JUDGEMENT_SEND,
                            .command = action->command};
    if (operands_read(&scope, target) && action->kind != SCENARIO_ADD)
        check_reach(value, action->parameter, target->operands[0].value);
    return target;
}

static const Packet *require_own_packet(const Telemetry *telemetry, Cell name)
{
    const Packet *packet = telemetry_require_packet(telemetry, name);
    if (packet && packet->alias)
        cell_fault(name, "only the equipment sends it: give its id in satellite, and the packet's own name");
    return packet;
}

/* Adds an action for each parameter or packet that the row names, or one if it names none. */
static void add_subjects(GroupScenario *scenario, const Row *row, ScenarioAction action)
{
    const Telemetry *telemetry = scenario->behaviour->telemetry;
    Cell subjects = row_cell(row, action.kind < SCENARIO_EMIT ? PARAMETER : PACKET);
    g_auto(CellList) list = {0};
    if (!cell_given(subjects))
        g_array_append_val(scenario->actions, action);
    cell_list(subjects, &list);
    for (size_t i = 0; i < list.count; i++) {
        if (action.kind >= SCENARIO_EMIT)
            action.packet = require_own_packet(telemetry, list.items[i]);
        else if (!(action.parameter = telemetry_require_parameter(telemetry, list.items[i])))
            continue;
        else if (action.kind != SCENARIO_SET && !field_is_number(&action.parameter->field))
            cell_fault(list.items[i], "%s needs a number", SCENARIO_ACTION_NAMES[action.kind]);
        else if (action.kind <= SCENARIO_RAMP)
            action.target = read_target(row_cell(row, VALUE), telemetry, &action);
        g_array_append_val(scenario->actions, action);
    }
}

static void add_commands(GroupScenario *scenario, const Row *row, ScenarioAction action)
{
    g_auto(CellList) list = {0};
    if (!cell_given(row_cell(row, COMMAND)))
        add_subjects(scenario, row, action);
    cell_list(row_cell(row, COMMAND), &list);
    for (size_t i = 0; i < list.count; i++) {
        bool any = g_str_equal(list.items[i].text, "*");
        action.trigger = any ? ON_ANY_COMMAND : ON_COMMAND;
        action.command = any ? NULL : commands_resolve(scenario->behaviour->commands, list.items[i]);
        if (action.command && action.command->alias && action.kind >= SCENARIO_IGNORE)
            cell_fault(list.items[i],
                       "only the equipment can %s it: give its id in satellite, and the command's own name",
                       SCENARIO_ACTION_NAMES[action.kind]);
        else if (any || action.command)
            add_subjects(scenario, row, action);
    }
}

static void read_trigger(const Row *row, ScenarioAction *action)
{
    int64_t id = -1;
    cell_integer(row_cell(row, COMMAND_ID), 0, UINT32_MAX, &id);
    cell_hex(row_cell(row, DATA), &action->data);
    cell_integer(row_cell(row, NTH), 1, INT32_MAX, &action->nth);
    cell_seconds(row_cell(row, DELAY), &action->delay);
    bool named = cell_given(row_cell(row, COMMAND)), spelled = cell_given(row_cell(row, COMMAND_ID));
    action->id = id;
    action->trigger = spelled ? ON_BYTES : ON_START;
    if (named && spelled)
        cell_fault(row_cell(row, COMMAND_ID), "give this or a command, not both");
    if (!spelled && cell_given(row_cell(row, DATA)))
        cell_fault(row_cell(row, DATA), "needs a command_id");
    if (!named && !spelled && (action->nth || action->kind >= SCENARIO_IGNORE))
        cell_fault(row_cell(row, action->nth ? NTH : ACTION), "needs a command; * stands for any");
    if (action->kind == SCENARIO_DELAY)
        cell_require(row_cell(row, DELAY));
}

static void read_form(const Row *row, ScenarioAction *action)
{
    unsigned needs = FORMS[action->kind].needs;
    for (int column = PARAMETER; column <= DURATION; column++)
        if (needs & HAS(column))
            cell_require(row_cell(row, column));
        else if (!(FORMS[action->kind].takes & HAS(column)) && cell_given(row_cell(row, column)))
            cell_fault(row_cell(row, column), "%s takes none", SCENARIO_ACTION_NAMES[action->kind]);

    Cell duration = row_cell(row, DURATION), value = row_cell(row, VALUE);
    bool lasts = action->kind == SCENARIO_SILENCE || action->kind == SCENARIO_LOSS;
    action->duration = lasts ? NANOS_NEVER : 0;
    if (cell_seconds(duration, &action->duration) && cell_given(duration) && action->duration < NANOS_PER_MILLI)
        cell_fault(duration, "must be at least 0.001");
    double least = FORMS[action->kind].least, most = FORMS[action->kind].most;
    action->amount = least;
    if (most > 0 && cell_number(value, &action->amount) && (action->amount < least || action->amount > most))
        cell_fault(value, "must be from %g to %g", least, most);
}

static bool group_has_action(const Group *group, const ScenarioAction *action)
{
    for (guint i = 0; i < group->satellites->len; i++)
        if (scenario_action_is_for(action, group->satellites->pdata[i]))
            return true;
    return false;
}

static size_t count_items(Cell cell)
{
    g_auto(CellList) list = {0};
    cell_list(cell, &list);
    return MAX(list.count, 1);
}

static void add_row(Scenario *scenario, const Row *row)
{
    size_t faults = input_fault_count(scenario->input);
    ScenarioAction action = {0};
    int kind = 0;
    scope_read(scenario->campaign->roster, row_cell(row, SATELLITE), &action.scope);
    if (!cell_keyword(row_cell(row, ACTION), SCENARIO_ACTION_NAMES, &kind))
        return;
    action.kind = kind;
    read_trigger(row, &action);
    read_form(row, &action);
    bool sound = input_fault_count(scenario->input) == faults;
    size_t actions =
        count_items(row_cell(row, COMMAND)) * count_items(row_cell(row, kind < SCENARIO_EMIT ? PARAMETER : PACKET));
    for (guint i = 0; sound && i < scenario->groups->len && scenario->action_count <= MOST_ACTIONS; i++) {
        Group *group = scenario->groups->pdata[i];
        if (!group_has_action(group, &action))
            continue;
        scenario->action_count += actions;
        if (scenario->action_count > MOST_ACTIONS)
            input_fault(scenario->input, row->place, "with its lists written out, the scenario has over %d rows",
                        MOST_ACTIONS);
        else
            add_commands(&group->shared, row, action);
    }
}

void scenario_load(Scenario *scenario, const char *path)
{
    g_autoptr(Table) table = table_open(scenario->input, NOWHERE, path, HEADERS, COLUMNS);
    for (const Row *row; (row = table_next(table));)
        add_row(scenario, row);
}

void scenario_add_option(Scenario *scenario, ScenarioActionKind kind, const char *text)
{
    const char *texts[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        texts[i] = "";
    g_autofree char *copy = g_strdup(text);
    char *colon = strchr(copy, ':'), *equals = strrchr(copy, '=');
    texts[ACTION] = SCENARIO_ACTION_NAMES[kind];
    texts[COMMAND] = copy;
    if (kind == SCENARIO_DELAY && !equals) {
        input_fault(scenario->input, NOWHERE, "--delay '%s': write COMMAND=SECONDS", text);
        return;
    }
    if (kind == SCENARIO_DELAY) {
        *equals = '\0';
        texts[DELAY] = equals + 1;
    }
    if (colon) {
        *colon = '\0';
        texts[SATELLITE] = copy;
        texts[COMMAND] = colon + 1;
    }
    add_row(scenario, &(Row){.input = scenario->input, .columns = HEADERS, .texts = texts});
}

static Group *group_for(Scenario *scenario, const Satellite *satellite)
{
    for (guint i = 0; i < scenario->groups->len; i++) {
        Group *group = scenario->groups->pdata[i];
        const Behaviour *known = group->shared.behaviour;
        if (known->telemetry == satellite->telemetry && known->commands == satellite->commands &&
            known->limits == satellite->limits)
            return group;
    }
    Input *input = scenario->input;
    Group *group = g_new(Group, 1);
    group->shared.behaviour = behaviour_new(input, scenario->campaign->host, satellite);
    group->shared.actions =
        input_own(input, g_array_new(false, false, sizeof(ScenarioAction)), (GDestroyNotify)g_array_unref);
    group->satellites = input_own(input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(scenario->groups, group);
    return group;
}

static char *path_beside(const char *campaign)
{
    const char *dot = strrchr(campaign, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - campaign) : strlen(campaign);
    return g_strdup_printf("%.*s.sim.csv", (int)stem, campaign);
}

Scenario *scenario_new(Input *input, const Campaign *campaign)
{
    Scenario *scenario = input_own(input, g_new(Scenario, 1), g_free);
    *scenario = (Scenario){
        .input = input,
        .campaign = campaign,
        .groups = input_own(input, g_ptr_array_new_with_free_func(g_free), (GDestroyNotify)g_ptr_array_unref),
        .group_of = input_own(input, g_new(Group *, campaign->satellite_count), g_free)};
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        scenario->group_of[i] = group_for(scenario, &campaign->satellites[i]);
        g_ptr_array_add(scenario->group_of[i]->satellites, &campaign->satellites[i]);
    }
    g_autofree char *beside = path_beside(campaign->path);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        scenario_load(scenario, input_keep(input, beside));
    return scenario;
}

const GroupScenario *scenario_for(const Scenario *scenario, const Satellite *satellite)
{
    return &scenario->group_of[satellite->index]->shared;
}
