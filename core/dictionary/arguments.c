#include "dictionary/arguments.h"

#include "plugin/convert.h"

#include <string.h>

/* As in ARGUMENT_COLUMNS. */
enum { NAME, BIT_OFFSET, BIT_LENGTH, TYPE, BYTE_ORDER_NAME, CONVERSION, LEAST, MOST, FALLBACK };

/* An enum's number gives way to its label. */
static Value labelled(const Argument *argument, Value value)
{
    const char *label = conversion_label(argument->conversion, value);
    return label ? value_text(label, strlen(label)) : value;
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

static bool bound_fault(const Argument *argument, Cell cell, const char *words, Value bound)
{
    g_autofree char *text = value_to_text(labelled(argument, bound));
    return cell_fault(cell, "%s of %s", words, text);
}

/* Sets `failure` if a plugin's crash leaves the raw value unknown, and that must not refuse the run. */
static bool accept_value(const Argument *argument, Cell cell, Value *value, Value *raw, const char **failure)
{
    Value parsed = value_none();
    if (!parse_value(argument, cell, &parsed))
        return false;
    if (value_compare(parsed, argument->min) == ORDER_LESS)
        return bound_fault(argument, cell, "below the min", argument->min);
    if (value_compare(parsed, argument->max) == ORDER_GREATER)
        return bound_fault(argument, cell, "above the max", argument->max);
    g_autoptr(GError) error = NULL;
    if (!conversion_invert(argument->conversion, &argument->field, parsed, raw, &error)) {
        if (!g_error_matches(error, SATRUN_ERROR, PLUGIN_LOST))
            return cell_fault(cell, "%s", error->message);
        input_warning(cell.input, cell.place, "%s", error->message);
        *failure = input_intern(cell.input, error->message);
        *raw = value_integer(0);
    }
    *value = labelled(argument, parsed);
    return true;
}

static bool read_field(const Row *row, Field *field)
{
    int64_t offset = 0, length = 0, most = (int64_t)ARGUMENTS_MAX_END * 8;
    int type = FIELD_UINT, order = FIELD_BE;
    bool sound = cell_integer(row_cell(row, BIT_OFFSET), 0, most, &offset);
    sound &= cell_integer(row_cell(row, BIT_LENGTH), 1, most - offset, &length);
    sound &= cell_keyword(row_cell(row, TYPE), FIELD_TYPE_NAMES, &type);
    sound &= cell_keyword(row_cell(row, BYTE_ORDER_NAME), FIELD_ORDER_NAMES, &order);
    *field = (Field){offset, length, type, order};
    const char *column = NULL, *why = sound ? field_fault(field, &column) : NULL;
    for (int i = BIT_OFFSET; why && i <= BYTE_ORDER_NAME; i++)
        if (strcmp(row->columns[i].name, column) == 0)
            cell_fault(row_cell(row, i), "%s", why);
    return sound && !why;
}

static bool read_bound(const Argument *argument, Cell cell, Value *bound)
{
    if (!cell_given(cell))
        return true;
    if (!field_is_number(&argument->field))
        return cell_fault(cell, "only a number has a range");
    return parse_value(argument, cell, bound);
}

void argument_from_row(const Row *row, Host *host, Argument *argument)
{
    Cell name = row_cell(row, NAME), fallback = row_cell(row, FALLBACK);
    *argument = (Argument){.name = cell_keep(name), .place = row->place, .faulty = true};
    if (strpbrk(name.text, "|="))
        cell_fault(name, "a name cannot hold | or =");
    if (!read_field(row, &argument->field) ||
        !conversion_read(row_cell(row, CONVERSION), &argument->field, host, &argument->conversion))
        return;
    bool sound = read_bound(argument, row_cell(row, LEAST), &argument->min);
    sound &= read_bound(argument, row_cell(row, MOST), &argument->max);
    if (value_compare(argument->min, argument->max) == ORDER_GREATER)
        sound = bound_fault(argument, row_cell(row, LEAST), "above the max", argument->max);
    if (sound && cell_given(fallback))
        sound =
            accept_value(argument, fallback, &argument->fallback, &argument->fallback_raw, &argument->fallback_failure);
    argument->faulty = !sound;
}

/* Sets the field's bits in `mask`. False if one of them was set already. */
static bool claim_bits(Field field, uint8_t *mask, size_t size)
{
    if (field_is_number(&field)) {
        field.type = FIELD_UINT;
        bool unclaimed = field_read(&field, (Bytes){mask, size}).integer == 0;
        field_write(&field, value_integer(((Wide)1 << field.bit_length) - 1), mask);
        return unclaimed;
    }
    uint8_t claimed = 0;
    for (size_t i = field.bit_offset / 8; i < (field.bit_length ? field_end(&field) : size); i++) {
        claimed |= mask[i];
        mask[i] = 0xFF;
    }
    return !claimed;
}

const uint8_t *arguments_lay_out(const Arguments *arguments, Input *input, size_t size)
{
    size_t end = size;
    for (size_t i = 0; i < arguments->count; i++)
        if (!arguments->items[i].faulty)
            end = MAX(end, field_end(&arguments->items[i].field) + 1);
    g_autofree uint8_t *mask = g_malloc0(end + 1);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        if (!g_hash_table_add(names, (char *)argument->name))
            input_fault(input, argument->place, "argument '%s': the command has it already", argument->name);
        else if (!argument->faulty && !claim_bits(argument->field, mask, end))
            input_fault(input, argument->place,
                        "argument '%s': its bit_offset and bit_length overlap another argument of the command (one "
                        "without a length runs to the end)",
                        argument->name);
    }
    return input_own(input, g_memdup2(mask, size + 1), g_free);
}

int arguments_find(const Arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

static void report_unknown(const Arguments *arguments, const char *command, Cell cell, const char *name)
{
    Hint hint = hint_start(cell.input, name);
    for (size_t i = 0; i < arguments->count && hint_offer(&hint, arguments->items[i].name); i++) {
    }
    cell_fault(cell, "%s has no argument '%s'%s", command, name, hint_text(&hint));
}

/* Fills `values` and `raws` with what the cell gives, and `given` with which those are. */
static bool read_given(const Arguments *arguments, const char *command, const CellList *pairs, Cell cell, bool *given,
                       Value *values, Value *raws, const char **failure)
{
    bool sound = true;
    for (size_t i = 0; i < pairs->count; i++) {
        int index = arguments_find(arguments, pairs->names[i]);
        if (index < 0) {
            report_unknown(arguments, command, cell, pairs->names[i]);
            sound = false;
        } else if (given[index]) {
            sound = cell_fault(cell, "'%s' is given twice", pairs->names[i]);
        } else {
            g_autofree char *column = g_strdup_printf("%s: %s of %s is", cell.column, pairs->names[i], command);
            Cell value = pairs->items[i];
            value.column = column;
            given[index] = true;
            const Argument *argument = &arguments->items[index];
            sound &= !argument->faulty && accept_value(argument, value, &values[index], &raws[index], failure);
        }
    }
    return sound;
}

static Bytes write_over(const Arguments *arguments, const Value *raws, Bytes data, Input *input)
{
    size_t size = data.size;
    for (size_t i = 0; i < arguments->count; i++) {
        const Field *field = &arguments->items[i].field;
        size = MAX(size, field_end(field) + (field->bit_length ? 0 : raws[i].bytes.size));
    }
    uint8_t *written = input_own(input, g_malloc0(size + 1), g_free);
    if (data.size)
        memcpy(written, data.data, data.size);
    for (size_t i = 0; i < arguments->count; i++)
        field_write(&arguments->items[i].field, raws[i], written);
    return (Bytes){written, size};
}

bool arguments_encode(const Arguments *arguments, const char *command, Bytes data, Cell cell, Encoded *encoded)
{
    *encoded = (Encoded){.data = data};
    if (arguments->count == 0)
        return !cell_given(cell) || cell_fault(cell, "%s takes no arguments", command);
    g_auto(CellList) pairs = {0};
    if (!cell_pairs(cell, &pairs))
        return false;
    Value *values = input_own(cell.input, g_new0(Value, 2 * arguments->count), g_free);
    Value *raws = values + arguments->count;
    g_autofree bool *given = g_new0(bool, arguments->count);
    const char *failure = NULL;
    bool sound = read_given(arguments, command, &pairs, cell, given, values, raws, &failure);
    for (size_t i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        if (given[i])
            continue;
        values[i] = argument->fallback;
        raws[i] = argument->fallback_raw;
        failure = failure ? failure : argument->fallback_failure;
        if (argument->faulty)
            sound = false;
        else if (argument->fallback.kind == VALUE_NONE)
            sound = cell_fault(cell, "%s needs '%s', which has no default", command, argument->name);
    }
    if (sound)
        *encoded = (Encoded){write_over(arguments, raws, data, cell.input), values, raws, failure};
    return sound;
}
