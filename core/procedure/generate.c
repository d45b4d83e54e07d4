#include "procedure/generate.h"

#include "input/csv_out.h"
#include "input/keywords.h"

#include <string.h>

/* Satellites that have one dictionary and send over links of one name. */
typedef struct {
    const Commands *commands;
    const char *link; /* "" for the default */
    GString *ids;
    size_t count;
} Group;

typedef struct {
    const Command *command;
    const char *arguments, *link;
    GPtrArray *groups;
    size_t count; /* of their satellites */
    size_t rank;  /* steps go out in this order, and then in the dictionary's */
} Step;

typedef struct {
    Input *input;
    TraversalOptions options;
    GPtrArray *steps;
    GHashTable *step_by_cells;
} Traversal;

static void add_ids(GString *ids, const char *more)
{
    g_string_append_printf(ids, "%s%s", ids->len ? "|" : "", more);
}

static void group_free(void *object)
{
    g_string_free(((Group *)object)->ids, TRUE);
    g_free(object);
}

static void step_free(void *object)
{
    g_ptr_array_unref(((Step *)object)->groups);
    g_free(object);
}

/* NULL if no link takes commands. */
static const char *command_link(const Satellite *satellite)
{
    for (size_t i = 0; i < satellite_own_links(satellite); i++)
        if (satellite->links[i].command.transport != TRANSPORT_NONE)
            return i ? satellite->links[i].name : "";
    return NULL;
}

static GPtrArray *group_satellites(Input *input, const Campaign *campaign)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < campaign->satellite_count - campaign->equipment_count; i++) {
        const Satellite *satellite = &campaign->satellites[i];
        const char *link = command_link(satellite);
        if (!link) {
            input_warning(input, satellite->place, "%s is left out: no link of it takes commands", satellite->id);
            continue;
        }
        g_autofree char *key = g_strdup_printf("%p %s", (const void *)satellite->commands, link);
        Group *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = g_new(Group, 1);
            *group = (Group){satellite->commands, link, g_string_new(NULL), 0};
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        add_ids(group->ids, satellite->id);
        group->count++;
    }
    return groups;
}

static bool is_in_range(const Argument *argument, Value value)
{
    return value_compare(value, argument->min) != ORDER_LESS && value_compare(value, argument->max) != ORDER_GREATER;
}

/* The allowed value nearest to 0, as far as a few tries show. NULL if none is found. */
static char *choose_number(const Argument *argument)
{
    Value zero = value_integer(0), aim = zero;
    if (!is_in_range(argument, zero))
        aim = value_compare(zero, argument->min) == ORDER_LESS ? argument->min : argument->max;
    Value nearest = conversion_nearest(argument->conversion, &argument->field, aim);
    for (int step = 0; step < 3; step++) {
        Value raw = value_add(nearest, value_integer(step == 2 ? -1 : step));
        Value value = conversion_apply(argument->conversion, raw, NULL);
        if (value_is_number(value) && is_in_range(argument, value) &&
            conversion_invert(argument->conversion, &argument->field, value, &raw, NULL))
            return value_to_text(value);
    }
    return NULL;
}

static char *choose_value(const Argument *argument)
{
    if (argument->field.type == FIELD_STRING)
        return g_strdup(argument->choices ? argument->choices->label : "");
    if (argument->field.type == FIELD_BYTES)
        return g_strnfill(argument->field.bit_length / 4, '0');
    size_t count = 0;
    const Label *labels = conversion_labels(argument->conversion, &count);
    for (size_t i = 0; i < count; i++)
        if (is_in_range(argument, value_integer(labels[i].low)))
            return g_strdup(labels[i].name);
    return count ? NULL : choose_number(argument);
}

/* Those of its counter's default, or else the fewest that give it a value. */
static int count_rounds(const Arguments *arguments, int group)
{
    Wide rounds = 1;
    if (group >= 0 && !value_to_integer(arguments->items[group].fallback, &rounds))
        value_to_integer(arguments->items[group].min, &rounds);
    return (int)CLAMP(rounds, 1, ARGUMENTS_MOST);
}

static void append_rounds(GString *text, const Arguments *arguments, const Argument *argument, const char *value)
{
    int rounds = count_rounds(arguments, argument->group);
    bool is_nested = argument->group >= 0 && arguments->items[argument->group].group != GROUP_NONE;
    for (int round = 0; round < (is_nested ? 1 : rounds); round++) {
        g_autofree char *name = g_strdup_printf("%s[%d]", argument->name, round);
        cell_append_pair(text, round ? name : argument->name, value);
    }
}

/* One that counts the rounds of a group whose values are chosen too, and so needs none itself. */
static bool is_counter(const Arguments *arguments, size_t index)
{
    for (size_t i = index + 1; arguments->repeats && i < arguments->count; i++)
        if (arguments->items[i].group == (int)index && !argument_has_default(&arguments->items[i]))
            return true;
    return false;
}

/* Values for the arguments that have no default, and the data that they give. NULL if there are no such values. */
static const char *choose_arguments(Input *input, const Command *command, Bytes *data)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < command->arguments.count; i++) {
        const Argument *argument = &command->arguments.items[i];
        if (argument_has_default(argument) || is_counter(&command->arguments, i))
            continue;
        g_autofree char *value = choose_value(argument);
        if (!value)
            return NULL;
        append_rounds(text, &command->arguments, argument, value);
    }
    Encoded encoded = {0};
    Cell cell = {input, command->place, "arguments", input_intern(input, text->str), false};
    if (!arguments_encode(&command->arguments, command->name, command->data, cell, NULL, &encoded))
        return NULL;
    *data = encoded.data;
    return cell.text;
}

static bool is_configured(const Command *command)
{
    for (size_t i = 0; i < command->criterion_count; i++)
        if (!keyword_matches(command->criteria[i].when, "before"))
            return true;
    return false;
}

/* The `arguments` cell, or NULL after saying why the command is left out. */
static const char *admit(const Traversal *traversal, const Commands *commands, const Command *command)
{
    Input *input = traversal->input;
    Bytes data = {0};
    const char *arguments = choose_arguments(input, command, &data), *why = NULL;
    g_autoptr(GPtrArray) hazards = g_ptr_array_new();
    if (arguments)
        commands_find_hazards(commands, command->id, data, hazards);
    if (!traversal->options.with_hazardous && (command->hazardous || hazards->len))
        why = command->hazardous ? _("it is hazardous (see --hazardous)")
                                 : _("its bytes spell out a hazardous command (see --hazardous)");
    else if (traversal->options.without_unconfigured && !is_configured(command))
        why = _("it has no criteria");
    else if (!arguments)
        why = _("no value was found for one of its arguments; give it a default");
    if (why || !arguments) {
        input_warning(input, command->place, "%s is left out: %s", command->name, why);
        return NULL;
    }
    if (arguments[0])
        input_warning(input, command->place, "%s has arguments without a default; review '%.200s' before a run",
                      command->name, arguments);
    if (!is_configured(command))
        input_warning(input, command->place, "%s has no criteria: a run asks, or needs --learn", command->name);
    return arguments;
}

static void add_steps(Traversal *traversal, const Group *group)
{
    for (size_t i = 0; i < group->commands->count; i++) {
        const Command *command = group->commands->items[i];
        const char *arguments = admit(traversal, group->commands, command);
        if (!arguments)
            continue;
        g_autofree char *cells = g_strjoin("\n", command->name, group->link, arguments, NULL);
        Step *step = g_hash_table_lookup(traversal->step_by_cells, cells);
        if (!step) {
            step = g_new(Step, 1);
            *step = (Step){command, arguments, group->link, g_ptr_array_new(), 0, traversal->steps->len};
            g_ptr_array_add(traversal->steps, step);
            g_hash_table_insert(traversal->step_by_cells, g_steal_pointer(&cells), step);
        }
        g_ptr_array_add(step->groups, (Group *)group);
        step->count += group->count;
    }
}

static char *state_key(const CriterionSpec *spec)
{
    return g_strconcat(spec->parameter, "\n", spec->value, NULL);
}

static int compare_ranks(const void *a, const void *b)
{
    size_t first = (*(Step *const *)a)->rank, second = (*(Step *const *)b)->rank;
    return (first > second) - (first < second);
}

/* A command that needs what one command switches on and a later one off, goes between the two. A hazardous one stays
 * behind its interlock. */
static void order_steps(GPtrArray *steps)
{
    g_autoptr(GHashTable) last_setter = g_hash_table_new(g_str_hash, g_str_equal);              /* by parameter */
    g_autoptr(GHashTable) maker = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL); /* by state_key */
    for (guint i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        const Command *command = step->command;
        for (const CriterionSpec *spec = command->criteria; spec < command->criteria + command->criterion_count;
             spec++) {
            if (!keyword_matches(spec->method, "eq"))
                continue;
            g_autofree char *key = state_key(spec);
            const Step *needed = g_hash_table_lookup(maker, key);
            if (!*spec->when || keyword_matches(spec->when, "after")) {
                g_hash_table_insert(last_setter, (char *)spec->parameter, step);
                g_hash_table_insert(maker, g_steal_pointer(&key), step);
            } else if (keyword_matches(spec->when, "before") && !command->hazardous && needed &&
                       needed != g_hash_table_lookup(last_setter, spec->parameter)) {
                step->rank = needed->rank;
            }
        }
    }
    g_ptr_array_sort(steps, compare_ranks);
}

/* Commands that judge one state, such as the two that switch a load, need each other. A case therefore reaches as far
 * as the last command that shares a parameter with one of its own. `inc` only counts, and ties nothing together. */
static guint *find_reaches(const GPtrArray *steps)
{
    g_autoptr(GHashTable) last_user = g_hash_table_new(g_str_hash, g_str_equal);
    guint *reaches = g_new(guint, steps->len + 1);
    for (guint i = steps->len; i-- > 0;) {
        const Command *command = ((const Step *)steps->pdata[i])->command;
        reaches[i] = i;
        for (const CriterionSpec *spec = command->criteria; spec < command->criteria + command->criterion_count;
             spec++) {
            if (!*spec->parameter || keyword_matches(spec->method, "inc"))
                continue;
            if (!g_hash_table_contains(last_user, spec->parameter))
                g_hash_table_insert(last_user, (char *)spec->parameter, GUINT_TO_POINTER(i));
            reaches[i] = MAX(reaches[i], GPOINTER_TO_UINT(g_hash_table_lookup(last_user, spec->parameter)));
        }
    }
    return reaches;
}

/* A case is named after its first command. */
static void append_case(GString *out, GHashTable *names, const char *command, guint number)
{
    g_autofree char *name =
        g_hash_table_add(names, (char *)command) ? g_strdup(command) : g_strdup_printf("%s %u", command, number);
    csv_append_cell(out, name, ',');
    g_string_append(out, ",case,,,,,,\n");
}

size_t traversal_write(Input *input, const Campaign *campaign, TraversalOptions options, GString *out)
{
    g_autoptr(GPtrArray) groups = group_satellites(input, campaign);
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    g_autoptr(GHashTable) step_by_cells = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Traversal traversal = {input, options, steps, step_by_cells};
    for (guint i = 0; i < groups->len; i++)
        add_steps(&traversal, groups->pdata[i]);
    order_steps(steps);

    g_autofree guint *reaches = find_reaches(steps);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_string_append(out, "step,action,satellite,command,arguments,link,on_fail,description\n");
    for (guint i = 0, case_end = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (i == case_end)
            append_case(out, names, step->command->name, i + 1);
        case_end = MAX(case_end, reaches[i] + 1);
        /* Under --only too, a blank cell would mean every satellite of the campaign. */
        g_autoptr(GString) ids = g_string_new(NULL);
        for (guint j = 0; step->count < campaign->listed_count && j < step->groups->len; j++)
            add_ids(ids, ((const Group *)step->groups->pdata[j])->ids->str);
        const char *cells[] = {ids->str, step->command->name,       step->arguments, step->link,
                               "warn",   step->command->description};
        g_string_append_printf(out, "%u,send", i + 1);
        for (size_t j = 0; j < G_N_ELEMENTS(cells); j++)
            csv_append_cell(g_string_append_c(out, ','), cells[j], ',');
        g_string_append_c(out, '\n');
    }
    return steps->len;
}
