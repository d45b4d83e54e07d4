#include "sim/scenario.h"

#include "input/table.h"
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

static const char *const ACTION_NAMES[CUE_ACTIONS + 1] = {"set",    "add",        "ramp",   "hold",    "clock",
                                                          "noise",  "emit",       "period", "silence", "loss",
                                                          "reboot", "disconnect", "ignore", "refuse",  "delay"};

#define HAS(column) (1U << (column))

/* Which of the columns from `parameter` to `duration_s` an action needs, which more it takes, and its `value`'s range.
 */
static const struct {
    unsigned needs, takes;
    double least, most;
} FORMS[CUE_ACTIONS] = {
    [CUE_SET] = {.needs = HAS(PARAMETER) | HAS(VALUE)},
    [CUE_ADD] = {.needs = HAS(PARAMETER) | HAS(VALUE)},
    [CUE_RAMP] = {.needs = HAS(PARAMETER) | HAS(VALUE) | HAS(DURATION)},
    [CUE_HOLD] = {.needs = HAS(PARAMETER)},
    [CUE_CLOCK] = {.needs = HAS(PARAMETER) | HAS(VALUE), .least = -1e15, .most = 1e15},
    [CUE_NOISE] = {.needs = HAS(PARAMETER) | HAS(VALUE), .most = 1e15},
    [CUE_EMIT] = {.needs = HAS(PACKET)},
    [CUE_PERIOD] = {.needs = HAS(PACKET) | HAS(DURATION)},
    [CUE_SILENCE] = {.takes = HAS(DURATION)},
    [CUE_LOSS] = {.needs = HAS(VALUE), .takes = HAS(DURATION), .most = 1},
    [CUE_REBOOT] = {.takes = HAS(DURATION)},
    [CUE_DISCONNECT] = {.takes = HAS(DURATION)},
    [CUE_REFUSE] = {.takes = HAS(VALUE), .least = 1, .most = 255},
};

typedef struct {
    Script script;
    GPtrArray *ids; /* of its satellites */
} Group;

enum { MOST_CUES = 1000000 };

struct Scenario {
    Input *input;
    const Campaign *campaign;
    GPtrArray *groups;
    Group **group_of; /* by the satellite's index */
    size_t cue_count;
};

static void check_reach(Cell cell, const Parameter *parameter, Value value)
{
    Value least, greatest;
    if (conversion_range(parameter->conversion, &parameter->field, &least, &greatest) &&
        (value_compare(value, least) == ORDER_LESS || value_compare(value, greatest) == ORDER_GREATER))
        cell_fault(cell, "%s holds only %g to %g", parameter->name, value_to_double(least), value_to_double(greatest));
}

/* A value is written as in a criterion, so it is read as one. */
static const Criterion *read_goal(Cell value, const Telemetry *telemetry, const Cue *cue)
{
    Criterion *goal = input_own(value.input, g_new(Criterion, 1), g_free);
    *goal = (Criterion){.method = cue->action == CUE_ADD ? METHOD_INC : METHOD_EQ,
                        .inputs = input_own(value.input, g_new(const Parameter *, 3), g_free),
                        .name = cue->parameter->name};
    goal->inputs[goal->input_count++] = cue->parameter;
    CriterionScope scope = {.input = value.input,
                            .telemetry = telemetry,
                            .kind = cue->trigger == ON_START ? JUDGEMENT_CHECK : JUDGEMENT_SEND,
                            .command = cue->command};
    CriterionSpec spec = {value.place, goal->name, METHOD_NAMES[goal->method], value.text, "", "", value.decimal_comma};
    g_autoptr(GString) words = g_string_new(NULL);
    if (operands_read(&scope, &spec, goal, words) && cue->action != CUE_ADD)
        check_reach(value, cue->parameter, goal->operands[0].value);
    return goal;
}

/* Adds a cue for each parameter or packet that the row names, or one if it names none. */
static void add_subjects(Script *script, const Row *row, Cue cue)
{
    const Telemetry *telemetry = script->behaviour->telemetry;
    Cell subjects = row_cell(row, cue.action < CUE_EMIT ? PARAMETER : PACKET);
    g_auto(CellList) list = {0};
    if (!cell_given(subjects))
        g_array_append_val(script->cues, cue);
    cell_list(subjects, &list);
    for (size_t i = 0; i < list.count; i++) {
        if (cue.action >= CUE_EMIT)
            cue.packet = telemetry_require_packet(telemetry, list.items[i]);
        else if (!(cue.parameter = telemetry_require_parameter(telemetry, list.items[i])))
            continue;
        else if (cue.action != CUE_SET && !field_is_number(&cue.parameter->field))
            cell_fault(list.items[i], "%s needs a number", ACTION_NAMES[cue.action]);
        else if (cue.action <= CUE_RAMP)
            cue.goal = read_goal(row_cell(row, VALUE), telemetry, &cue);
        g_array_append_val(script->cues, cue);
    }
}

static void add_commands(Script *script, const Row *row, Cue cue)
{
    g_auto(CellList) list = {0};
    if (!cell_given(row_cell(row, COMMAND)))
        add_subjects(script, row, cue);
    cell_list(row_cell(row, COMMAND), &list);
    for (size_t i = 0; i < list.count; i++) {
        bool any = g_str_equal(list.items[i].text, "*");
        cue.trigger = any ? ON_ANY_COMMAND : ON_COMMAND;
        cue.command = any ? NULL : commands_resolve(script->behaviour->commands, list.items[i]);
        if (any || cue.command)
            add_subjects(script, row, cue);
    }
}

static void read_trigger(const Row *row, Cue *cue)
{
    int64_t id = -1;
    cell_integer(row_cell(row, COMMAND_ID), 0, UINT32_MAX, &id);
    cell_hex(row_cell(row, DATA), &cue->data);
    cell_integer(row_cell(row, NTH), 1, INT32_MAX, &cue->nth);
    cell_seconds(row_cell(row, DELAY), &cue->delay);
    bool named = cell_given(row_cell(row, COMMAND)), spelled = cell_given(row_cell(row, COMMAND_ID));
    cue->id = id;
    cue->trigger = spelled ? ON_BYTES : ON_START;
    if (named && spelled)
        cell_fault(row_cell(row, COMMAND_ID), "give this or a command, not both");
    if (!spelled && cell_given(row_cell(row, DATA)))
        cell_fault(row_cell(row, DATA), "needs a command_id");
    if (!named && !spelled && (cue->nth || cue->action >= CUE_IGNORE))
        cell_fault(row_cell(row, cue->nth ? NTH : ACTION), "needs a command; * stands for any");
    if (cue->action == CUE_DELAY)
        cell_require(row_cell(row, DELAY));
}

static void read_form(const Row *row, Cue *cue)
{
    unsigned needs = FORMS[cue->action].needs;
    for (int column = PARAMETER; column <= DURATION; column++)
        if (needs & HAS(column))
            cell_require(row_cell(row, column));
        else if (!(FORMS[cue->action].takes & HAS(column)) && cell_given(row_cell(row, column)))
            cell_fault(row_cell(row, column), "%s takes none", ACTION_NAMES[cue->action]);

    Cell duration = row_cell(row, DURATION), value = row_cell(row, VALUE);
    bool lasts = cue->action == CUE_SILENCE || cue->action == CUE_LOSS;
    cue->duration = lasts ? NANOS_NEVER : 0;
    if (cell_seconds(duration, &cue->duration) && cell_given(duration) && cue->duration < NANOS_PER_MILLI)
        cell_fault(duration, "must be at least 0.001");
    double least = FORMS[cue->action].least, most = FORMS[cue->action].most;
    cue->amount = least;
    if (most > 0 && cell_number(value, &cue->amount) && (cue->amount < least || cue->amount > most))
        cell_fault(value, "must be from %g to %g", least, most);
}

static bool group_is_in(const Group *group, const Scope *scope)
{
    for (guint i = 0; i < group->ids->len; i++)
        if (scope_includes(scope, group->ids->pdata[i]))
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
    Cue cue = {0};
    int action = 0;
    scope_read(scenario->campaign->roster, row_cell(row, SATELLITE), &cue.scope);
    if (!cell_keyword(row_cell(row, ACTION), ACTION_NAMES, &action))
        return;
    cue.action = action;
    read_trigger(row, &cue);
    read_form(row, &cue);
    bool sound = input_fault_count(scenario->input) == faults;
    size_t cues =
        count_items(row_cell(row, COMMAND)) * count_items(row_cell(row, action < CUE_EMIT ? PARAMETER : PACKET));
    for (guint i = 0; sound && i < scenario->groups->len && scenario->cue_count <= MOST_CUES; i++) {
        Group *group = scenario->groups->pdata[i];
        if (!group_is_in(group, cue.scope))
            continue;
        scenario->cue_count += cues;
        if (scenario->cue_count > MOST_CUES)
            input_fault(scenario->input, row->place, "with its lists written out, the scenario has over %d rows",
                        MOST_CUES);
        else
            add_commands(&group->script, row, cue);
    }
}

void scenario_load(Scenario *scenario, const char *path)
{
    g_autoptr(Table) table = table_open(scenario->input, NOWHERE, path, HEADERS, COLUMNS);
    for (const Row *row; (row = table_next(table));)
        add_row(scenario, row);
}

void scenario_mistreat(Scenario *scenario, CueAction action, const char *text)
{
    const char *texts[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        texts[i] = "";
    g_autofree char *copy = g_strdup(text);
    char *colon = strchr(copy, ':'), *equals = strrchr(copy, '=');
    texts[ACTION] = ACTION_NAMES[action];
    texts[COMMAND] = copy;
    if (action == CUE_DELAY && !equals) {
        input_fault(scenario->input, NOWHERE, "--delay '%s': write COMMAND=SECONDS", text);
        return;
    }
    if (action == CUE_DELAY) {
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
        const Behaviour *known = group->script.behaviour;
        if (known->telemetry == satellite->telemetry && known->commands == satellite->commands &&
            known->limits == satellite->limits)
            return group;
    }
    Input *input = scenario->input;
    Group *group = g_new(Group, 1);
    group->script.behaviour = behaviour_new(input, scenario->campaign->host, satellite);
    group->script.cues = input_own(input, g_array_new(false, false, sizeof(Cue)), (GDestroyNotify)g_array_unref);
    group->ids = input_own(input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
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
        g_ptr_array_add(scenario->group_of[i]->ids, (char *)campaign->satellites[i].id);
    }
    g_autofree char *beside = path_beside(campaign->path);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        scenario_load(scenario, input_keep(input, beside));
    return scenario;
}

const Script *scenario_script(const Scenario *scenario, const Satellite *satellite)
{
    return &scenario->group_of[satellite->index]->script;
}
