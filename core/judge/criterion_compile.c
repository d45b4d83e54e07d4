#include "judge/criterion_compile.h"

#include "judge/criterion_bind.h"
#include "judge/criterion_check.h"
#include "judge/operand.h"

#include <string.h>

/* A rule as it waits for its plugin to name the rest of its inputs. */
typedef struct {
    CriterionScope scope;
    Criterion *criterion;
} UnboundRule;

#define INPUT_NEW(input, type, count) ((type *)input_own(input, g_new0(type, count), g_free))

/* One that reads no telemetry has only its present value. */
static bool settle_without_inputs(const CriterionScope *scope, Criterion *criterion)
{
    Cell parameter = CRITERION_CELL(scope->input, &criterion->spec, parameter);
    Cell when = CRITERION_CELL(scope->input, &criterion->spec, when);
    if (criterion->input_count)
        return true;
    if (scope->kind == JUDGEMENT_GUARD)
        return cell_fault(parameter, "a guard needs a parameter to watch");
    if (cell_given(when) && criterion->when != WHEN_BEFORE)
        return cell_fault(when, "this criterion reads no telemetry, so it is decided at once: leave it blank");
    criterion->when = WHEN_BEFORE;
    return true;
}

static bool compile_builtin(const CriterionScope *scope, Criterion *criterion)
{
    return subject_read(scope, criterion) && operands_read(scope, criterion) &&
           settle_without_inputs(scope, criterion) && criterion_check_timing(scope, criterion);
}

RuleReading *criterion_rule_arguments(const Command *command, const Encoded *encoded)
{
    size_t count = command ? command->arguments.count : 0;
    RuleReading *readings = g_new0(RuleReading, count + 1);
    for (size_t i = 0; encoded && i < count; i++) {
        Datum datum = arguments_datum(&command->arguments, encoded, i);
        readings[i] = (RuleReading){.value = datum.value, .label = datum.text};
    }
    return readings;
}

static bool compile_rule(const CriterionScope *scope, Criterion *criterion)
{
    const CriterionSpec *spec = &criterion->spec;
    g_auto(CellList) listed = {0};
    Cell tolerance = CRITERION_CELL(scope->input, spec, tolerance);
    if (!cell_list(CRITERION_CELL(scope->input, spec, parameter), &listed))
        return false;
    RuleSetup setup = {.setting = spec->value,
                       .input_count = listed.count,
                       .argument_count = scope->command ? scope->command->arguments.count : 0};
    g_autofree const char **names = g_new(const char *, setup.input_count + setup.argument_count + 1);
    for (size_t i = 0; i < listed.count; i++) {
        names[i] = listed.items[i].text;
        telemetry_require_parameter(scope->telemetry, listed.items[i]);
    }
    for (size_t i = 0; i < setup.argument_count; i++)
        names[listed.count + i] = scope->command->arguments.items[i].name;
    setup.inputs = names;
    setup.arguments = names + listed.count;
    criterion->arguments = input_own(scope->input, criterion_rule_arguments(scope->command, scope->encoded), g_free);
    criterion->rule = host_use_rule(scope->host, spec->place, spec->method, setup);
    if (!criterion->rule || (cell_given(tolerance) && !cell_fault(tolerance, "a plugin's rule takes none")))
        return false;
    UnboundRule unbound = {*scope, criterion};
    g_ptr_array_add(scope->unbound, g_memdup2(&unbound, sizeof unbound));
    return true;
}

static void bind_rule(const UnboundRule *unbound)
{
    const CriterionScope *scope = &unbound->scope;
    Criterion *criterion = unbound->criterion;
    const PluginTraits *traits = plugin_use_traits(criterion->rule);
    Cell value = CRITERION_CELL(scope->input, &criterion->spec, value);
    g_autoptr(GString) name = g_string_new(NULL);
    criterion->name = criterion->spec.parameter;
    criterion->inputs = INPUT_NEW(scope->input, const Parameter *, traits->input_count + 1);
    if (traits->verified && traits->input_count == 0)
        cell_fault(value, "this rule has no parameter to judge");
    for (size_t i = 0; i < traits->input_count; i++) {
        /* Those in the `parameter` cell have had their faults. */
        const Parameter *input = strstr(criterion->spec.parameter, traits->inputs[i])
                                     ? telemetry_parameter(scope->telemetry, traits->inputs[i])
                                     : NULL;
        if (!input && !(input = telemetry_require_parameter(scope->telemetry, cell_with(value, traits->inputs[i]))))
            return;
        criterion->inputs[criterion->input_count++] = input;
        g_autofree char *full_name = parameter_full_name(input);
        g_string_append_printf(name, "%s%s", i ? "|" : "", full_name);
        criterion->name = input_intern(scope->input, name->str);
    }
    /* A crashed plugin has named no inputs. Its rule never opens, so any parameter gives the error a place. */
    if (!criterion->input_count && plugin_use_failure(criterion->rule) && scope->telemetry &&
        scope->telemetry->packet_count)
        criterion->inputs[criterion->input_count++] = scope->telemetry->packets[0]->parameters;
    criterion_check_timing(scope, criterion);
    criterion_check_labels(scope, criterion);
}

void criteria_bind_rules(GPtrArray *unbound)
{
    for (guint i = 0; i < unbound->len; i++) {
        bind_rule(unbound->pdata[i]);
        g_free(unbound->pdata[i]);
    }
    g_ptr_array_set_size(unbound, 0);
}

static Method method_of(Input *input, const CriterionSpec *spec)
{
    int index = cell_find_keyword(CRITERION_CELL(input, spec, method), METHOD_NAMES);
    return index < 0 ? METHOD_RULE : (Method)index;
}

static const Criterion *compile(const CriterionScope *scope, const CriterionSpec *spec)
{
    static const When USUAL[] = {[JUDGEMENT_PRESENT] = WHEN_BEFORE, [JUDGEMENT_GUARD] = WHEN_ALWAYS};
    int when = USUAL[scope->kind];
    bool sound = cell_keyword(CRITERION_CELL(scope->input, spec, when), WHEN_NAMES, &when);
    if (!cell_require(CRITERION_CELL(scope->input, spec, method)))
        return NULL;
    Criterion *criterion = INPUT_NEW(scope->input, Criterion, 1);
    *criterion = (Criterion){*spec, .method = method_of(scope->input, spec), .when = when, .command = scope->command};

    if (!(criterion->method == METHOD_RULE ? compile_rule : compile_builtin)(scope, criterion) || !sound)
        return NULL;
    g_autoptr(GString) wanted = g_string_new(NULL);
    criterion_add_wanted(wanted, criterion, scope->kind);
    criterion->wanted.causes = input_intern(scope->input, wanted->str);
    return criterion->rule || criterion_check_reach(scope, criterion) ? criterion : NULL;
}

typedef struct {
    Criteria criteria;
    bool judged, has_none;
} Gathered;

static void gather(const CriterionScope *scope, const CriterionSpec *spec, Gathered *gathered)
{
    Cell method = CRITERION_CELL(scope->input, spec, method);
    if (method_of(scope->input, spec) == METHOD_NONE) {
        gathered->has_none = true;
        if (scope->kind != JUDGEMENT_SEND)
            cell_fault(method, "only a command can have no criterion");
        else if (*spec->parameter || *spec->value || *spec->tolerance)
            cell_fault(method, "it takes no parameter, value or tolerance");
        return;
    }
    const Criterion *criterion = compile(scope, spec);
    if (criterion)
        gathered->criteria.items[gathered->criteria.count++] = criterion;
    gathered->judged |= !criterion || criterion->when != WHEN_BEFORE;
}

/* In a dictionary, $name is never a variable. Equipment's knows only its own parameters. */
static void gather_of_dictionary(const CriterionScope *scope, const CriterionSpec *spec, Gathered *gathered)
{
    CriterionScope own = *scope;
    own.variables = own.file_variables = NULL;
    own.telemetry = telemetry_part(scope->telemetry, scope->command ? scope->command->alias : NULL);
    if (!scope->only_preconditions ||
        cell_find_keyword(CRITERION_CELL(scope->input, spec, when), WHEN_NAMES) == WHEN_BEFORE)
        gather(&own, spec, gathered);
}

/* A precondition says nothing of what the command does, so it replaces only a precondition. */
static bool replaces(const Criterion *own, const Criterion *common)
{
    return !own->rule && !common->rule && !own->subject && !common->subject && own->inputs[0] == common->inputs[0] &&
           (own->when == WHEN_BEFORE) == (common->when == WHEN_BEFORE);
}

Criteria criteria_compile(const CriterionScope *scope, const Commands *commands, const CriterionSpec *rows,
                          size_t count, bool *configured)
{
    size_t of_command = scope->command ? scope->command->criterion_count : 0;
    size_t common = commands ? commands->common_count : 0;
    Gathered gathered = {.criteria.items = INPUT_NEW(scope->input, const Criterion *, of_command + count + common + 1)};
    for (size_t i = 0; i < of_command; i++)
        gather_of_dictionary(scope, &scope->command->criteria[i], &gathered);
    for (size_t i = 0; i < count; i++)
        gather(scope, &rows[i], &gathered);
    if (configured)
        *configured = gathered.judged || gathered.has_none;

    Criteria *criteria = &gathered.criteria;
    size_t own = criteria->count;
    CriterionScope shared = *scope;
    shared.only_preconditions |= !gathered.judged;
    for (size_t i = 0; i < common && !gathered.has_none; i++) {
        size_t last = criteria->count;
        gather_of_dictionary(&shared, &commands->common[i], &gathered);
        for (size_t mine = 0; mine < own && last < criteria->count; mine++)
            if (replaces(criteria->items[mine], criteria->items[last]))
                criteria->count = last;
    }
    return *criteria;
}

Criteria criteria_join(Input *input, Criteria first, Criteria second)
{
    Criteria joined = {INPUT_NEW(input, const Criterion *, first.count + second.count + 1), 0};
    for (size_t i = 0; i < first.count; i++)
        joined.items[joined.count++] = first.items[i];
    for (size_t i = 0; i < second.count; i++) {
        bool replaced = false;
        for (size_t mine = 0; mine < first.count; mine++)
            replaced |= replaces(first.items[mine], second.items[i]);
        if (!replaced)
            joined.items[joined.count++] = second.items[i];
    }
    return joined;
}

static Criterion *new_reading(Cell cell, const char *name)
{
    g_autoptr(GString) wanted = reason_add(NULL, CAUSE_WANT_ANY_VALUE);
    Criterion *criterion = INPUT_NEW(cell.input, Criterion, 1);
    *criterion = (Criterion){{cell.place, name, "", "", "", "", cell.decimal_comma, NULL},
                             .method = METHOD_NONE,
                             .when = WHEN_BEFORE,
                             .wanted = {input_intern(cell.input, wanted->str)}};
    return criterion;
}

Criteria criteria_for_reading(const CriterionScope *scope, Cell cell, const Parameter *const *parameters, size_t count)
{
    Criteria criteria = {INPUT_NEW(scope->input, const Criterion *, count + 1), 0};
    for (size_t i = 0; i < count; i++) {
        Criterion *criterion = new_reading(cell, parameters[i]->name);
        criterion->inputs = INPUT_NEW(scope->input, const Parameter *, 1);
        subject_set_parameter(scope, criterion, parameters[i]);
        criterion_check_timing(scope, criterion);
        criteria.items[criteria.count++] = criterion;
    }
    return criteria;
}

Criteria criteria_for_recording(const CriterionScope *scope, Cell parameters)
{
    g_auto(CellList) listed = {0};
    if (!cell_require(parameters) || !cell_list(parameters, &listed))
        return (Criteria){0};
    Criteria criteria = {INPUT_NEW(scope->input, const Criterion *, listed.count + 1), 0};
    for (size_t i = 0; i < listed.count; i++) {
        Criterion *criterion = new_reading(parameters, cell_keep(listed.items[i]));
        if (subject_read(scope, criterion) && criterion_check_timing(scope, criterion))
            criteria.items[criteria.count++] = criterion;
    }
    return criteria;
}
