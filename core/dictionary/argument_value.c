#include "dictionary/argument_value.h"

#include "dictionary/field_datum.h"
#include "plugin/convert.h"

#include <math.h>
#include <string.h>

/* An enum's number gives way to its label. */
static Value labelled(const Argument *argument, Value value)
{
    const char *label = conversion_label(argument->conversion, value);
    return label ? value_text(label, strlen(label)) : value;
}

/* Takes a label; else one of the texts; else the only label that differs in its letter case alone. */
static bool choose_text(const Argument *argument, Value *value, GError **error)
{
    const TextChoice *alike = NULL;
    size_t alike_count = 0;
    bool is_a_text = !argument->choices;
    for (const TextChoice *choice = argument->choices; choice && choice->label; choice++) {
        is_a_text |= value_same(value_text(choice->text, strlen(choice->text)), *value);
        if (strlen(choice->label) != value->bytes.size ||
            g_ascii_strncasecmp(choice->label, (const char *)value->bytes.data, value->bytes.size) != 0)
            continue;
        if (value_same(value_text(choice->label, value->bytes.size), *value)) {
            *value = value_text(choice->text, strlen(choice->text));
            return true;
        }
        alike = choice;
        alike_count++;
    }
    if (!is_a_text && alike_count == 1)
        *value = value_text(alike->text, strlen(alike->text));
    return is_a_text || alike_count == 1 || fail(error, "it is none of the choices");
}

/* The raw value of text, in the argument's character set. */
static bool encode_text(const Argument *argument, Value text, Scratch *scratch, Value *raw, GError **error)
{
    gsize size = 0;
    const char *start = text.bytes.size ? (const char *)text.bytes.data : "";
    char *encoded = g_convert(start, (gssize)text.bytes.size, argument->charset, "UTF-8", NULL, &size, NULL);
    if (!encoded)
        return fail(error, "it has a character that %s lacks", argument->charset);
    *raw = value_text(scratch_own(scratch, encoded), size);
    return field_accepts(&argument->field, *raw, error);
}

/* A converted value; of an enum, its number. */
static bool parse_value(const Argument *argument, Cell cell, Value *value)
{
    if (argument->field.type == FIELD_STRING) {
        *value = value_text(cell_keep(cell), strlen(cell.text));
        return true;
    }
    if (argument->field.type == FIELD_BYTES) {
        *value = value_bytes((Bytes){(const uint8_t *)"", 0});
        return cell_hex(cell, &value->bytes);
    }
    ConversionKind kind = conversion_kind(argument->conversion);
    const Label *label = conversion_find_label(argument->conversion, cell.text);
    if (label) {
        *value = value_integer(label->low);
        return true;
    }
    if (!cell_require(cell))
        return false;
    if (kind == CONVERSION_ENUM && !cell_is_numeric(cell))
        return cell_fault(cell, "no such label%s", conversion_label_hint(argument->conversion, cell.input, cell.text));
    return cell_value(cell, field_is_integer(&argument->field) && kind == CONVERSION_NONE, value);
}

bool argument_read_bound(const Argument *argument, Cell cell, Value *bound)
{
    if (!cell_given(cell))
        return true;
    if (!field_is_number(&argument->field))
        return cell_fault(cell, "only a number has a range");
    return parse_value(argument, cell, bound);
}

bool argument_check_range(const Argument *argument, Value value, GError **error)
{
    bool below = value_compare(value, argument->min) == ORDER_LESS;
    if (!below && value_compare(value, argument->max) != ORDER_GREATER)
        return true;
    g_autofree char *bound = value_to_text(labelled(argument, below ? argument->min : argument->max));
    return fail(error, below ? N_("below the min of %s") : N_("above the max of %s"), bound);
}

/* Takes the error, if it is a plugin's crash that must not refuse the run. */
static bool tolerate_crash(Cell cell, GError **error, ArgumentValue out)
{
    if (!g_error_matches(*error, SATRUN_ERROR, PLUGIN_LOST))
        return cell_fault(cell, "%s", (*error)->message);
    input_warning(cell.input, cell.place, "%s", (*error)->message);
    *out.failure = input_intern(cell.input, (*error)->message);
    *out.raw = value_integer(0);
    return true;
}

static bool read_literal(const Argument *argument, Cell cell, ArgumentValue out)
{
    Value parsed = value_none();
    if (!parse_value(argument, cell, &parsed))
        return false;
    g_autoptr(GError) error = NULL;
    if (!choose_text(argument, &parsed, &error))
        return cell_fault(cell, "%s", error->message);
    *out.value = labelled(argument, parsed);
    if (argument->charset)
        return encode_text(argument, parsed, scratch_of(cell.input), out.raw, &error) ||
               cell_fault(cell, "%s", error->message);
    return (argument_check_range(argument, parsed, &error) &&
            conversion_invert(argument->conversion, &argument->field, parsed, out.raw, &error)) ||
           tolerate_crash(cell, &error, out);
}

bool argument_read_value(const Argument *argument, Cell cell, bool quoted, const ExpressionNames *names,
                         ArgumentValue out, const Expression **expression)
{
    const Expression *read = *expression = NULL;
    if (!quoted && !conversion_find_label(argument->conversion, cell.text) &&
        !expression_read(cell, field_datum_type(&argument->field), names, &read))
        return false;
    if (!read)
        return read_literal(argument, cell, out);
    if (!field_check_expression(&argument->field, argument->conversion, cell, read))
        return false;
    if (expression_reads(read)) {
        *expression = read;
        return true;
    }
    g_autoptr(GError) error = NULL;
    Datum datum;
    expression_evaluate(read, NULL, &datum, NULL);
    return argument_take_datum(argument, datum, true, scratch_of(cell.input), out, &error) ||
           tolerate_crash(cell, &error, out);
}

static bool invert_by_plugin(const Argument *argument, bool loading, Value *value, Value *raw, GError **error)
{
    PluginUse *plugin = conversion_plugin(argument->conversion);
    if (!(loading ? plugin_invert_isolated : plugin_invert)(plugin, *value, raw, error))
        return false;
    if (field_is_integer(&argument->field) && raw->kind == VALUE_REAL)
        *raw = value_real(round(raw->real));
    return field_accepts(&argument->field, *raw, error) && (loading || plugin_convert(plugin, *raw, value, error));
}

/* `value` becomes what is really sent, since that is what criteria must wait for. */
static bool find_raw(const Argument *argument, bool loading, Value *value, Value *raw, GError **error)
{
    const Conversion *conversion = argument->conversion;
    ConversionKind kind = conversion_kind(conversion);
    if (kind == CONVERSION_PLUGIN)
        return invert_by_plugin(argument, loading, value, raw, error);
    if (!conversion_round(conversion, &argument->field, *value, raw, error))
        return false;
    if (argument->field.type == FIELD_FLOAT)
        *raw = conversion_nearest(NULL, &argument->field, *raw);
    *value = conversion_apply(conversion, *raw, NULL);
    return true;
}

bool argument_take_datum(const Argument *argument, Datum datum, bool loading, Scratch *scratch, ArgumentValue out,
                         GError **error)
{
    Datum taken;
    if (!field_take_datum(&argument->field, argument->conversion, datum, scratch, &taken, error))
        return false;
    Value wanted = datum_keep((Datum){taken.value, NULL, .lasting = taken.lasting}, scratch).value,
          sent = *out.value = wanted;
    bool is_encoded = argument->charset && datum.value.kind != VALUE_BYTES;
    if (!choose_text(argument, &sent, error) || !argument_check_range(argument, wanted, error) ||
        !(is_encoded ? encode_text(argument, sent, scratch, out.raw, error)
                     : find_raw(argument, loading, &sent, out.raw, error))) {
        g_autofree char *text = datum_to_text(datum);
        g_prefix_error(error, "%.200s: ", text);
        return false;
    }
    *out.value = labelled(argument, sent);
    g_autoptr(GError) why = NULL;
    /* A float cannot hold every bound, and a literal one is let through too. */
    if (argument->field.type == FIELD_FLOAT || argument_check_range(argument, sent, &why))
        return true;
    g_autofree char *text = value_to_text(sent);
    return fail(error, "the nearest that can be sent is %s: %s", text, why->message);
}
