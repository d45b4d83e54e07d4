/* From the values of a command's arguments to its data. */
#include "dictionary/argument_value.h"

#include "dictionary/argument_groups.h"
#include "dictionary/command_text.h"

#include <string.h>

typedef struct {
    const Arguments *arguments;
    Value *values, *raws;
    const char *failure;
    const Expression **expressions;
    const Evaluation *outer; /* for all but arguments */
    const Argument *at_hand;
} Encoder;

static ArgumentValue place_of(Encoder *encoder, size_t index)
{
    return (ArgumentValue){&encoder->values[index], &encoder->raws[index], &encoder->failure};
}

static void report_unknown(const Arguments *arguments, const char *command, Cell cell, const char *name)
{
    Hint hint = hint_start(cell.input, name);
    for (size_t i = 0; i < arguments->count && hint_offer(&hint, arguments->items[i].name); i++) {
    }
    cell_fault(cell, "%s has no argument '%s'%s", command, name, hint_text(&hint));
}

/* A repeated argument's bare name means its first round. */
static int find_given(const Arguments *rows, const Arguments *arguments, const char *name)
{
    int index = arguments_find(arguments, name);
    index = index < 0 ? arguments_find(rows, name) : index;
    return index >= 0 && arguments->items[index].absent ? -1 : index;
}

/* Sets `given` for each argument that the cell has. */
static bool read_given(Encoder *encoder, const Arguments *rows, const char *command, Cell cell, const CellList *pairs,
                       const ExpressionNames *names, bool *given)
{
    bool sound = true;
    for (size_t i = 0; i < pairs->count; i++) {
        int index = find_given(rows, encoder->arguments, pairs->names[i]);
        if (index < 0) {
            report_unknown(encoder->arguments, command, cell, pairs->names[i]);
            sound = false;
        } else if (given[index]) {
            sound = cell_fault(cell, "'%s' is given twice", pairs->names[i]);
        } else {
            g_autofree char *column = g_strdup_printf(_("%s: %s of %s is"), cell.column, pairs->names[i], command);
            Cell value = pairs->items[i];
            value.column = column;
            given[index] = true;
            const Argument *argument = &encoder->arguments->items[index];
            const Expression **expression = &encoder->expressions[index];
            bool is_read = !argument->faulty && argument_read_value(argument, value, pairs->quoted[i], names,
                                                                    place_of(encoder, index), expression);
            if (is_read && argument->fixed &&
                (*expression || (!argument->formula && !value_same(encoder->raws[index], argument->fallback_raw))))
                is_read = cell_fault(value, "it is fixed, so leave it out");
            sound &= is_read;
        }
    }
    return sound;
}

/* An argument without a value is left out. The caller frees the data. */
static Bytes write_over(const Arguments *arguments, const Value *raws, Bytes data)
{
    if (arguments->text)
        return command_text_fill(arguments, raws);
    size_t moved[ARGUMENTS_MOST_OPEN + 1] = {0}, size = data.size, most_open = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (!arguments->items[i].field.bit_length && !arguments->items[i].absent) {
            moved[arguments->items[i].open_before + 1] = raws[i].bytes.size;
            most_open++;
        }
    for (size_t i = 0; i < most_open; i++)
        moved[i + 1] += moved[i];
    for (const Argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++)
        if (!argument->absent)
            size = MAX(size, field_end(&argument->field) + moved[argument->open_before + !argument->field.bit_length]);
    uint8_t *written = g_malloc0(size + 1);
    if (data.size)
        memcpy(written, data.data, data.size);
    for (size_t i = 0; i < arguments->count; i++)
        if (raws[i].kind != VALUE_NONE)
            field_write(&arguments->items[i].field, raws[i], written + moved[arguments->items[i].open_before]);
    return (Bytes){written, size};
}

Datum arguments_datum(const Arguments *arguments, const Encoded *encoded, size_t index)
{
    const char *label = conversion_label(arguments->items[index].conversion, encoded->raws[index]);
    return (Datum){label ? encoded->raws[index] : encoded->values[index], label, .lasting = false};
}

static Datum read_reference(void *context, const Reference *reference)
{
    const Encoder *encoder = context;
    if (reference->kind != REFERENCE_ARGUMENT)
        return encoder->outer->read(encoder->outer->context, reference);
    size_t index = argument_in_round(encoder->arguments, reference->index, encoder->at_hand);
    const Argument *reader = encoder->at_hand;
    const char *charset = encoder->arguments->items[index].charset;
    /* A size or a checksum is that of the bytes which go out, but a copy has its own character set. */
    if (charset && !(reader->field.type == FIELD_STRING && g_strcmp0(charset, reader->charset) != 0 &&
                     expression_as_reference(reader->formula)))
        return (Datum){.value = value_bytes(encoder->raws[index].bytes)};
    return arguments_datum(encoder->arguments, &(Encoded){.values = encoder->values, .raws = encoder->raws}, index);
}

/* What the row gives comes first, since defaults read it. */
static bool evaluate_all(Encoder *encoder, bool loading, Scratch *scratch, GError **error)
{
    const Evaluation evaluation = {read_reference, encoder, scratch};
    for (int defaults = 0; defaults < 2; defaults++)
        for (size_t i = 0; i < encoder->arguments->count; i++) {
            const Argument *argument = &encoder->arguments->items[i];
            const Expression *expression = encoder->expressions[i];
            Datum datum;
            Value stated = encoder->raws[i];
            encoder->at_hand = argument;
            if (!expression || (expression == argument->formula) != defaults ||
                (expression_evaluate(expression, &evaluation, &datum, error) &&
                 argument_take_datum(argument, datum, loading, scratch, place_of(encoder, i), error) &&
                 (!argument->fixed || stated.kind == VALUE_NONE || value_same(stated, encoder->raws[i]) ||
                  fail(error, "it is fixed, so leave it out"))))
                continue;
            g_prefix_error(error, "%s=%.200s: ", argument->name, expression_text(expression));
            return false;
        }
    return true;
}

bool arguments_encode(const Arguments *rows, const char *command, Bytes data, Cell cell, const ExpressionNames *names,
                      Encoded *encoded)
{
    *encoded = (Encoded){.data = data, .arguments = rows};
    if (rows->count == 0)
        return !cell_given(cell) || cell_fault(cell, "%s takes no arguments", command);
    g_auto(CellList) pairs = {0};
    if (!cell_pairs(cell, &pairs))
        return false;
    const Arguments *arguments = rows->repeats ? argument_groups_unroll(rows, command, cell, &pairs) : rows;
    if (!arguments)
        return false;
    size_t count = arguments->count;
    Value *values = input_own(cell.input, g_new0(Value, 2 * count), g_free);
    g_autofree const Expression **expressions = g_new0(const Expression *, count);
    g_autofree bool *given = g_new0(bool, count);
    Encoder encoder = {arguments, values, values + count, .expressions = expressions};
    bool sound = read_given(&encoder, rows, command, cell, &pairs, names, given), waits = false, has_formula = false;
    for (size_t i = 0; i < count; i++) {
        const Argument *argument = &arguments->items[i];
        waits |= expressions[i] != NULL;
        if (given[i] && argument->fixed && argument->formula) {
            expressions[i] = argument->formula;
            has_formula = true;
        }
        if (given[i] || argument->absent)
            continue;
        values[i] = argument->fallback;
        encoder.raws[i] = argument->fallback_raw;
        has_formula |= (expressions[i] = argument->formula) != NULL;
        encoder.failure = encoder.failure ? encoder.failure : argument->fallback_failure;
        if (argument->faulty)
            sound = false;
        else if (!argument_has_default(argument))
            sound = cell_fault(cell, "%s needs '%s', which has no default", command, argument->name);
    }
    g_autoptr(GError) error = NULL;
    if (sound && has_formula && !waits && !evaluate_all(&encoder, true, scratch_of(cell.input), &error))
        return cell_fault(cell, "the default of %s: %s", command, error->message);
    if (!sound)
        return false;
    if (!command_text_accepts(arguments, encoder.raws, &error))
        return cell_fault(cell, "%s", error->message);
    *encoded = (Encoded){write_over(arguments, encoder.raws, data),
                         values,
                         encoder.raws,
                         encoder.failure,
                         waits ? input_own(cell.input, g_steal_pointer(&expressions), g_free) : NULL,
                         arguments};
    input_own(cell.input, (uint8_t *)encoded->data.data, g_free);
    return true;
}

bool arguments_compute(Bytes data, const Encoded *planned, const Evaluation *evaluation, Encoded *encoded,
                       GError **error)
{
    const Arguments *arguments = planned->arguments;
    /* The raw values follow the converted ones. */
    Value *values = scratch_own(evaluation->scratch, g_memdup2(planned->values, 2 * arguments->count * sizeof *values));
    Encoder encoder = {
        arguments,  values, values + arguments->count, planned->failure, (const Expression **)planned->expressions,
        evaluation, NULL};
    if (!evaluate_all(&encoder, false, evaluation->scratch, error) ||
        !command_text_accepts(arguments, encoder.raws, error))
        return false;
    *encoded =
        (Encoded){write_over(arguments, encoder.raws, data), values, encoder.raws, encoder.failure, NULL, arguments};
    scratch_own(evaluation->scratch, (uint8_t *)encoded->data.data);
    return true;
}

void arguments_append(GString *out, const Encoded *encoded)
{
    const Arguments *arguments = encoded->arguments;
    for (size_t i = 0, shown = 0; i < arguments->count; i++) {
        if (arguments->items[i].absent)
            continue;
        Value value = encoded->values[i];
        bool quotes = value.kind == VALUE_TEXT && memchr(value.bytes.data, '|', value.bytes.size);
        g_string_append(g_string_append(out, shown++ ? "|" : ""), arguments->items[i].name);
        datum_append(g_string_append(out, quotes ? "=\"" : "="), (Datum){.value = value});
        g_string_append(out, quotes ? "\"" : "");
    }
}
