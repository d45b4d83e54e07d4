#include "procedure/variables.h"

#include "judge/criterion_bind.h"
#include "procedure/declarations.h"

#include <inttypes.h>

typedef struct {
    Datum datum;
    Scratch *scratch; /* NULL until a value needs it */
} Holder;

struct Variables {
    const Plan *plan;
    const Satellite *satellite;
    const Program *program;
    Holder *slots;
    GHashTable *others; /* of Holder: readings by their names, and copies by "slot kept_for" */
    bool has_had_doubt;
    GString *shown;
    char number[VALUE_NUMBER_SIZE];
};

static void holder_free(void *holder)
{
    g_clear_pointer(&((Holder *)holder)->scratch, g_ptr_array_unref);
    g_free(holder);
}

Variables *variables_new(const Plan *plan, const Satellite *satellite)
{
    const Program *program = plan_program(plan);
    Variables *variables = g_new(Variables, 1);
    *variables = (Variables){plan,
                             satellite,
                             program,
                             g_new0(Holder, program->variable_count),
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, holder_free),
                             .shown = g_string_new(NULL)};
    for (int slot = 0; slot < program->own.variable_count; slot++)
        variables->slots[slot].datum = settings_own(plan_settings(plan), satellite->index, slot);
    return variables;
}

void variables_free(Variables *variables)
{
    for (int slot = 0; slot < variables->program->variable_count; slot++)
        g_clear_pointer(&variables->slots[slot].scratch, g_ptr_array_unref);
    g_free(variables->slots);
    g_hash_table_unref(variables->others);
    g_string_free(variables->shown, TRUE);
    g_free(variables);
}

/* The new value may point into the old. */
static void hold(Holder *holder, Datum datum)
{
    if (!holder->scratch)
        holder->scratch = scratch_new();
    guint old = holder->scratch->len;
    holder->datum = datum_keep_as_typed(datum, holder->scratch);
    if (old)
        g_ptr_array_remove_range(holder->scratch, 0, old);
}

Datum variables_get_reading(const Variables *variables, const char *name)
{
    const Holder *holder = g_hash_table_lookup(variables->others, name);
    return holder ? holder->datum : (Datum){0};
}

void variables_set_reading(Variables *variables, const char *name, Datum datum)
{
    Holder *holder = g_hash_table_lookup(variables->others, name);
    if (!holder)
        g_hash_table_insert(variables->others, g_strdup(name), holder = g_new0(Holder, 1));
    hold(holder, datum);
}

static Words key_of(VariablePlace place)
{
    return words_format("%d %" PRId64, place.slot, place.kept_for);
}

Datum variables_get(const Variables *variables, VariablePlace place)
{
    bool is_copy = place.kept_for && place.slot >= variables->program->own.variable_count;
    return is_copy ? variables_get_reading(variables, key_of(place).text) : variables->slots[place.slot].datum;
}

void variables_set(Variables *variables, VariablePlace place, Datum datum)
{
    variables->has_had_doubt |= place.kept_for <= VARIABLES_IN_DOUBT;
    if (place.kept_for)
        variables_set_reading(variables, key_of(place).text, datum);
    else
        hold(&variables->slots[place.slot], datum);
}

bool variables_has_any(const Variables *variables, const ProgramFile *file)
{
    for (int i = 0; i < file->variable_count; i++)
        if (variables->slots[file->first_variable + i].datum.value.kind != VALUE_NONE)
            return true;
    return false;
}

void variables_forget(Variables *variables, const ProgramFile *file)
{
    for (int i = 0; i < file->variable_count; i++)
        variables->slots[file->first_variable + i].datum = (Datum){0};
}

Datum variables_read(void *context, const Reference *reference)
{
    const VariableView *view = context;
    if (reference->kind == REFERENCE_VARIABLE)
        return variables_get(view->variables, (VariablePlace){reference->index, view->kept_for});
    if (!view->step)
        return (Datum){0};
    return variables_get_reading(view->variables, reference->kind == REFERENCE_NOW
                                                      ? VARIABLES_CLOCK
                                                      : view->step->values->readings.items[reference->index]->name);
}

static const GPtrArray *files_of(const Variables *variables)
{
    return input_files(host_input(plan_campaign(variables->plan)->host));
}

/* The record has the inputs already, so a part of one is told by its place. */
static bool describe_part_of_file(const Variables *variables, Bytes bytes, Assignment *assignment)
{
    const GPtrArray *files = files_of(variables);
    for (guint i = files->len; i-- > 0;) {
        const InputFile *file = files->pdata[i];
        uintptr_t offset = (uintptr_t)bytes.data - (uintptr_t)file->bytes.data;
        if (offset <= file->bytes.size && bytes.size <= file->bytes.size - offset) {
            assignment->source = file->path;
            assignment->offset = (int64_t)offset;
            return true;
        }
    }
    return false;
}

void variables_describe(Variables *variables, Datum datum, Assignment *assignment)
{
    Value value = datum.value;
    if (value.kind == VALUE_NONE)
        return;
    Datum rounded = datum;
    rounded.value = value_round_for_people(datum.value);
    datum_append(g_string_truncate(variables->shown, 0), rounded);
    assignment->value = variables->shown->str;
    assignment->text = datum.text;
    if (value_is_number(value)) {
        value_format_number(value, variables->number);
        assignment->number = variables->number;
    } else if (value.kind == VALUE_BYTES) {
        assignment->size = (int64_t)value.bytes.size;
        if (!datum.lasting || !describe_part_of_file(variables, value.bytes, assignment))
            assignment->bytes = value.bytes;
    }
}

static Datum part_of_file(const Variables *variables, const Assignment *assignment)
{
    const GPtrArray *files = files_of(variables);
    for (guint i = 0; i < files->len; i++) {
        const InputFile *file = files->pdata[i];
        size_t offset = assignment->offset, size = assignment->size;
        if (g_str_equal(file->path, assignment->source) && offset <= file->bytes.size &&
            size <= file->bytes.size - offset)
            return (Datum){value_bytes((Bytes){file->bytes.data + offset, size}), .lasting = true};
    }
    return (Datum){0};
}

static Datum datum_in(const Variables *variables, const Assignment *assignment)
{
    Datum datum = {.text = assignment->text};
    if (assignment->source)
        return part_of_file(variables, assignment);
    if (assignment->number)
        value_parse(assignment->number, &datum.value);
    else if (assignment->text)
        datum.value = value_text(assignment->text, strlen(assignment->text));
    else if (assignment->value)
        datum.value = value_bytes(assignment->bytes);
    return datum;
}

void variables_take(Variables *variables, const Assignment *assignment)
{
    if (!assignment->file) {
        if (assignment->name)
            variables_set_reading(variables, assignment->name, datum_in(variables, assignment));
        return;
    }
    const ProgramFile *file = g_hash_table_lookup(variables->program->files, assignment->file);
    int slot = file && assignment->name ? declarations_find(file, assignment->name) : -1;
    if (file && !assignment->name)
        variables_forget(variables, file);
    else if (slot >= 0)
        variables_set(variables, (VariablePlace){slot, assignment->kept_for}, datum_in(variables, assignment));
}

static bool verdict_reads_doubt(VariableView view, const Step *planned)
{
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    for (size_t i = 0; i < planned->judgement.criteria.count; i++)
        criterion_list_references(planned->judgement.criteria.items[i], references);
    if (planned->values->timeout)
        expression_list_references(planned->values->timeout, references);
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = references->pdata[i];
        VariablePlace place = variables_doubt_of((VariablePlace){reference->index, view.kept_for});
        if (reference->kind == REFERENCE_VARIABLE && place.slot >= view.variables->program->own.variable_count &&
            variables_get(view.variables, place).value.kind != VALUE_NONE)
            return true;
    }
    return false;
}

const Step *variables_bind_step(VariableView view, const Step *planned, BoundStep *room, bool safing, GError **error)
{
    if (!planned->values)
        return planned;
    view.step = planned;
    Binding binding = {view.variables->satellite, variables_read, &view, safing};
    if (!view.variables->has_had_doubt || planned->judgement.kind == JUDGEMENT_PRESENT ||
        !verdict_reads_doubt(view, planned))
        return step_bind(room, planned, &binding, error);
    Step doubted = *planned;
    doubted.criterion_fault = _("it reads a variable that depends on a condition without a value");
    return step_bind(room, &doubted, &binding, error);
}

const Step *variables_find_step(VariableView view, SatelliteSteps *steps, int row, GError **error)
{
    g_autoptr(GPtrArray) scratch = scratch_new();
    return steps_get_named(steps, row, &(Evaluation){variables_read, &view, scratch}, error);
}
