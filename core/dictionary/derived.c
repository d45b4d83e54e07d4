#include "dictionary/derived.h"

#include "codec/decimal.h"
#include "dictionary/placement.h"
#include "expression/expression.h"

#include <math.h>
#include <string.h>

/* A Reference's index is twice that of its parameter, plus 1 for the raw value. */
struct Derivation {
    const Expression *expression;
    GPtrArray *references;
    unsigned readings;
};

static const Parameter *input_of(const Parameter *parameter, const Reference *reference)
{
    return &parameter->packet->parameters[reference->index / 2];
}

bool parameter_is_derived(const Parameter *parameter)
{
    return parameter->placement && parameter->placement->is_derived;
}

static bool find_input(void *context, char sign, const char *name, Reference *reference)
{
    const Parameter *input = sign == '@' ? site_parameter(context, name) : NULL;
    bool is_raw = sign == '@' && !input && g_str_has_suffix(name, ".raw");
    if (is_raw) {
        g_autofree char *stem = g_strndup(name, strlen(name) - strlen(".raw"));
        input = site_parameter(context, stem);
    }
    if (input)
        *reference = (Reference){REFERENCE_PARAMETER, 2 * (int)input->index + is_raw, .type = DATUM_NUMBER};
    return input;
}

static void report_input(void *context, Cell cell, char sign, const char *name)
{
    const PacketSite *site = context;
    Slot elsewhere;
    if (sign != '@')
        cell_fault(cell, "there are no variables in a dictionary; write @ before a parameter");
    else if (names_find_parameter(site->names, strchr(name, '.') ? strchr(name, '.') + 1 : name, &elsewhere) &&
             elsewhere.packet != site->packet->index)
        cell_fault(cell,
                   "'%s' is not in packet %s; values of two packets are of two moments, so combine them in a criterion",
                   name, site->packet->name);
    else
        site_lacks(site, cell, name);
}

static bool check_input(Cell cell, const Parameter *parameter, const Reference *reference, unsigned *readings)
{
    if (reference->kind != REFERENCE_PARAMETER)
        return cell_fault(cell, "a parameter depends only on its packet, and not on the time");
    const Parameter *input = input_of(parameter, reference);
    const Placement *placement = input->placement;
    if (parameter_is_derived(input)) {
        if (input >= parameter)
            return cell_fault(cell, "'%s' must stand on an earlier row", input->name);
        *readings += 1 + (placement->derivation ? placement->derivation->readings : 0);
    } else if (!field_is_number(&input->field) ||
               (placement && !input->part && !layout_is_single(&placement->layout))) {
        return cell_fault(cell, "'%s' must be a number with a single value", input->name);
    }
    return *readings <= DERIVED_MOST_READINGS ||
           cell_fault(cell, "it reads derived parameters more than %d times, directly or through others",
                      DERIVED_MOST_READINGS);
}

static const Derivation *read_derivation(const PacketSite *site, const Parameter *parameter, Cell cell)
{
    ExpressionNames names = {(void *)site, find_input, report_input, true, NULL};
    Derivation derivation = {0};
    if (!expression_read(cell, DATUM_NUMBER, &names, &derivation.expression))
        return NULL;
    if (!expression_reads(derivation.expression) || expression_type(derivation.expression) != DATUM_NUMBER) {
        cell_fault(cell, "write a number that comes from other parameters, such as @volts * @amps");
        return NULL;
    }
    derivation.references = input_own(site->input, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    expression_list_references(derivation.expression, derivation.references);
    for (guint i = 0; i < derivation.references->len; i++)
        if (!check_input(cell, parameter, derivation.references->pdata[i], &derivation.readings))
            return NULL;
    return input_own(site->input, g_memdup2(&derivation, sizeof derivation), g_free);
}

void derived_resolve(const PacketSite *site)
{
    for (Parameter *each = site->parameters; each < site->parameters + site->packet->parameter_count; each++) {
        if (!parameter_is_derived(each))
            continue;
        Placement *own = input_own(site->input, g_memdup2(each->placement, sizeof *own), g_free);
        own->derivation = read_derivation(site, each, own->cells.expression);
        each->placement = own;
    }
}

bool derived_has_inputs(const Parameter *parameter, Bytes data)
{
    const Derivation *derivation = parameter->placement->derivation;
    for (guint i = 0; derivation && i < derivation->references->len; i++)
        if (!parameter_count(input_of(parameter, derivation->references->pdata[i]), data))
            return false;
    return derivation;
}

typedef struct {
    const Parameter *parameter;
    Bytes data;
    const char *fault;
} Inputs;

static Datum read_input(void *context, const Reference *reference)
{
    Inputs *inputs = context;
    const Parameter *input = input_of(inputs->parameter, reference);
    Value value;
    if (reference->index % 2 && !parameter_is_derived(input)) {
        value = parameter_raw(input, inputs->data, 0);
    } else {
        Reading reading = parameter_read(input, inputs->data, 0);
        value = reference->index % 2 ? reading.raw : reading.value;
        inputs->fault = inputs->fault ? inputs->fault : reading.fault;
    }
    return (Datum){.value = value_is_number(value) ? value : value_none()};
}

Value derived_raw(const Parameter *parameter, Bytes data, const char **fault)
{
    const int most_written_digits = 25; /* as in conversions */
    if (!derived_has_inputs(parameter, data))
        return value_none();
    Inputs inputs = {parameter, data, NULL};
    Datum result;
    bool sound = expression_evaluate(parameter->placement->derivation->expression,
                                     &(Evaluation){read_input, &inputs, NULL}, &result, NULL);
    *fault = inputs.fault;
    Wide whole;
    if (!sound)
        return value_real(NAN);
    if (field_is_integer(&parameter->field))
        return value_to_integer(result.value, &whole) && field_accepts(&parameter->field, value_integer(whole), NULL)
                   ? value_integer(whole)
                   : value_real(NAN);
    if (result.value.kind == VALUE_INTEGER)
        return decimal_to_real((Decimal){result.value.integer, 0});
    return decimal_width(result.value.digits) > most_written_digits ? value_real(result.value.real) : result.value;
}

static const GPtrArray *references_of(const Parameter *parameter)
{
    static const GPtrArray NONE;
    const Derivation *derivation = parameter->placement ? parameter->placement->derivation : NULL;
    return derivation ? derivation->references : &NONE;
}

void derived_list_sources(const Parameter *parameter, GPtrArray *sources)
{
    const GPtrArray *references = references_of(parameter);
    for (guint i = 0; i < references->len; i++) {
        const Parameter *input = input_of(parameter, references->pdata[i]);
        if (parameter_is_derived(input))
            derived_list_sources(input, sources);
        else if (!g_ptr_array_find(sources, input, NULL))
            g_ptr_array_add(sources, (Parameter *)input);
    }
}

bool parameter_calls_plugin(const Parameter *parameter)
{
    const GPtrArray *references = references_of(parameter);
    for (guint i = 0; i < references->len; i++)
        if (parameter_calls_plugin(input_of(parameter, references->pdata[i])))
            return true;
    return conversion_kind(parameter->conversion) == CONVERSION_PLUGIN;
}
