/* The rows of arguments.csv, and where they put each argument. */
#include "dictionary/argument_value.h"

#include "dictionary/argument_groups.h"
#include "dictionary/command_text.h"
#include "dictionary/field_datum.h"
#include "input/charset.h"

#include <string.h>

/* As in ARGUMENT_COLUMNS. */
enum { NAME, BIT_OFFSET, BIT_LENGTH, TYPE, BYTE_ORDER_NAME, CONVERSION, LEAST, MOST, FALLBACK, FIXED, COUNT, ENCODING };

#define MOST_BITS ((int64_t)ARGUMENTS_MAX_END * 8)

/* A number, `after(name)` or `after(name)+8`. */
static bool read_offset(Cell cell, Argument *argument, int64_t *offset)
{
    if (cell_is_numeric(cell) || !g_unichar_isalpha(g_utf8_get_char(cell.text)))
        return cell_integer(cell, 0, MOST_BITS, offset);
    g_auto(CellList) sum = {0}, call = {0};
    bool has_gap = cell_split(cell, (const char *[]){"+", "＋", NULL}, &sum);
    if (!cell_call(has_gap ? sum.items[0] : cell, &call))
        return false;
    if (cell_find_keyword(call.items[0], (const char *[]){"after", NULL}) < 0 || !cell_given(call.items[1]) ||
        (has_gap && !cell_given(sum.items[1])))
        return cell_fault(cell, "not a number; for a place that moves, write after(NAME) or after(NAME)+BITS");
    argument->after = cell_keep(call.items[1]);
    return !has_gap || cell_integer(sum.items[1], 0, MOST_BITS, offset);
}

static bool read_field(const Row *row, Argument *argument)
{
    int64_t offset = 0, length = 0;
    argument->placeless = !cell_given(row_cell(row, BIT_OFFSET));
    int type = argument->placeless ? FIELD_FLOAT : FIELD_UINT, order = FIELD_BE;
    bool sound = argument->placeless || read_offset(row_cell(row, BIT_OFFSET), argument, &offset);
    sound &= cell_integer(row_cell(row, BIT_LENGTH), 1, MOST_BITS - offset, &length);
    sound &= cell_keyword(row_cell(row, TYPE), FIELD_TYPE_NAMES, &type);
    sound &= cell_keyword(row_cell(row, BYTE_ORDER_NAME), FIELD_ORDER_NAMES, &order);
    if (argument->placeless && type <= FIELD_FLOAT && (!length || type == FIELD_FLOAT))
        length = 64;
    argument->field = (Field){offset, length, type, order};
    const Field known = {argument->after ? 0 : offset, length, type, order};
    const char *column = NULL, *why = sound ? field_fault(&known, &column) : NULL;
    for (int i = BIT_OFFSET; why && i <= BYTE_ORDER_NAME; i++)
        if (strcmp(row->columns[i].name, column) == 0)
            cell_fault(row_cell(row, i), "%s", why);
    return sound && !why;
}

/* `choice(LABEL=text|...)` is for strings what `enum` is for numbers. */
static bool read_conversion(Cell cell, Host *host, Argument *argument)
{
    g_auto(CellList) call = {0}, pairs = {0};
    if (argument->field.type == FIELD_STRING && !cell_call(cell, &call))
        return false;
    if (!call.count || cell_find_keyword(call.items[0], (const char *[]){"choice", NULL}) < 0)
        return conversion_read(cell, &argument->field, host, &argument->conversion);
    if (!cell_require(call.items[1]) || !cell_pairs(call.items[1], &pairs))
        return false;
    TextChoice *choices = input_own(cell.input, g_new0(TextChoice, pairs.count + 1), g_free);
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < pairs.count; i++) {
        choices[i] = (TextChoice){input_keep(cell.input, pairs.names[i]), cell_keep(pairs.items[i])};
        if (!g_hash_table_add(labels, (char *)choices[i].label))
            return cell_fault(cell, "'%s' is given twice", choices[i].label);
    }
    argument->choices = choices;
    return true;
}

static bool read_charset(Cell cell, Argument *argument)
{
    if (!cell_given(cell))
        return true;
    if (argument->field.type != FIELD_STRING || argument->placeless)
        return cell_fault(cell, "only a string with a bit_offset has an encoding");
    argument->charset = cell_keep(cell);
    return charset_unit(cell, cell.text);
}

/* Double quotes keep text as it is, as they do in a procedure. */
static bool read_default(Argument *argument, Cell cell, const ExpressionNames *names)
{
    g_autofree char *pair = g_strconcat("default=", cell.text, NULL);
    g_auto(CellList) pairs = {0};
    bool quoted = cell.text[0] == '"';
    if (quoted && !cell_pairs(cell_with(cell, pair), &pairs))
        return false;
    if (pairs.count > 1)
        return cell_fault(cell, "a value that starts with a quote must end with one");
    ArgumentValue out = {&argument->fallback, &argument->fallback_raw, &argument->fallback_failure};
    return argument_read_value(argument, quoted ? pairs.items[0] : cell, quoted, names, out, &argument->formula) &&
           (!(expression_reads(argument->formula) & REFERENCE_NOW) ||
            cell_fault(cell, "a default cannot read the clock; give now() in the procedure"));
}

void argument_from_row(const Row *row, Host *host, Argument *argument)
{
    Cell name = row_cell(row, NAME), fallback = row_cell(row, FALLBACK);
    *argument = (Argument){.name = cell_keep(name),
                           .group = GROUP_NONE,
                           .is_checksum = argument_names_checksum(name.text),
                           .counter = cell_given(row_cell(row, COUNT)) ? cell_keep(row_cell(row, COUNT)) : NULL,
                           .place = row->place,
                           .faulty = true,
                           .decimal_comma = row->decimal_comma};
    if (strpbrk(name.text, "|="))
        cell_fault(name, "a name cannot hold | or =");
    if (!read_field(row, argument) || !read_conversion(row_cell(row, CONVERSION), host, argument) ||
        !read_charset(row_cell(row, ENCODING), argument))
        return;
    bool sound = argument_read_bound(argument, row_cell(row, LEAST), &argument->min);
    sound &= argument_read_bound(argument, row_cell(row, MOST), &argument->max);
    g_autoptr(GError) error = NULL;
    if (!argument_check_range(argument, argument->min, &error))
        sound = cell_fault(row_cell(row, LEAST), "%s", error->message);
    sound &= cell_yes_no(row_cell(row, FIXED), &argument->fixed) && (!argument->fixed || cell_require(fallback));
    if (fallback.text[0] != '"' && (strchr(fallback.text, '$') || strstr(fallback.text, "＄")))
        argument->formula_text = cell_keep(fallback);
    else if (sound && cell_given(fallback))
        sound = read_default(argument, fallback, NULL);
    if (argument->fixed && value_is_number(argument->fallback))
        argument->min = argument->max = argument->fallback;
    argument->faulty = !sound;
}

typedef struct {
    Arguments *arguments;
    Input *input;
    GHashTable *by_name;
    Argument *at_hand;
} Layout;

static bool follow(const Layout *layout, Argument *argument)
{
    Cell cell = {layout->input, argument->place, "bit_offset: after", argument->after, false};
    const Argument *base = g_hash_table_lookup(layout->by_name, argument->after);
    if (!base || base >= argument)
        return cell_fault(cell, "the command has no such argument above this row%s",
                          base ? "" : hint_among_keys(layout->input, cell.text, layout->by_name));
    if (base->faulty)
        return false;
    argument->open_before = base->open_before + !base->field.bit_length;
    argument->field.bit_offset += base->field.bit_offset + base->field.bit_length;
    const char *column = NULL, *why = field_fault(&argument->field, &column);
    if (argument->open_before >= ARGUMENTS_MOST_OPEN)
        return cell_fault(cell, "at most %d arguments without a length can stand before one", ARGUMENTS_MOST_OPEN - 1);
    if (field_end(&argument->field) > ARGUMENTS_MAX_END)
        why = _("the argument would end beyond the first MiB");
    return !why || cell_fault(cell, "%s", why);
}

/* Defaults are worked out from the top down. */
static bool find_for_default(void *context, char sign, const char *name, Reference *reference)
{
    const Layout *layout = context;
    const Argument *found = sign == '$' ? g_hash_table_lookup(layout->by_name, name) : NULL;
    if (!found || (found >= layout->at_hand && found->formula_text) ||
        !argument_is_within(layout->arguments, layout->at_hand, found))
        return false;
    *reference = argument_reference(layout->arguments, found - layout->arguments->items);
    return true;
}

static void report_for_default(void *context, Cell cell, char sign, const char *name)
{
    const Layout *layout = context;
    const Argument *found = g_hash_table_lookup(layout->by_name, name);
    if (sign == '@')
        cell_fault(cell, "a default cannot read telemetry");
    else if (found && !argument_is_within(layout->arguments, layout->at_hand, found))
        cell_fault(cell, "'%s' repeats, so only a default in its own group can read it", name);
    else if (found)
        cell_fault(cell, "the default of '%s' is computed too, so its row must stand above this one", name);
    else
        cell_fault(cell, "the command has no argument '%s'%s", name,
                   hint_among_keys(cell.input, name, layout->by_name));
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
    for (size_t i = field.bit_offset / 8; i < field_end(&field); i++) {
        claimed |= mask[i];
        mask[i] = 0xFF;
    }
    return !claimed;
}

/* Nothing may lie beyond the start of an open argument, unless that moves it. */
static uint8_t *claim_all_bits(const Arguments *arguments, Input *input, size_t size)
{
    const Argument *open[ARGUMENTS_MOST_OPEN] = {0};
    size_t ends[ARGUMENTS_MOST_OPEN] = {0};
    for (size_t i = 0; i < arguments->count; i++)
        if (!arguments->items[i].faulty)
            size = MAX(size, field_end(&arguments->items[i].field));
    uint8_t *mask = g_malloc0(size + 1);
    for (const Argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        if (argument->faulty)
            continue;
        unsigned moved = argument->open_before;
        bool is_open = !argument->field.bit_length, fits = !(is_open && open[moved]);
        open[moved] = is_open && fits ? argument : open[moved];
        size_t end = field_end(&argument->field), limit = open[moved] ? field_end(&open[moved]->field) : SIZE_MAX;
        ends[moved] = MAX(ends[moved], end);
        if (!claim_bits(argument->field, mask, size) || !fits || (is_open ? ends[moved] : end) > limit)
            input_fault(input, argument->place,
                        "argument '%s': its bit_offset and bit_length overlap another argument of the command (one "
                        "without a length runs to the end, unless the next is placed with after)",
                        argument->name);
    }
    if (open[0])
        memset(mask + field_end(&open[0]->field), 0xFF, size - field_end(&open[0]->field));
    return mask;
}

static bool check_place(const Arguments *arguments, Input *input, const Argument *argument)
{
    const char *why = !arguments->text
                          ? argument->placeless ? _("it needs a bit_offset, as its command has no text") : NULL
                      : !argument->placeless ? _("it goes into its command's text, so leave bit_offset blank")
                      : argument->field.type == FIELD_BYTES ? _("a text takes numbers and strings, not bytes")
                                                            : NULL;
    if (why)
        input_fault(input, argument->place, "argument '%s': %s", argument->name, why);
    return !why;
}

const uint8_t *arguments_lay_out(Arguments *arguments, Input *input, size_t size)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Layout layout = {arguments, input, by_name, NULL};
    Argument *end = arguments->items + arguments->count;
    for (Argument *argument = arguments->items; argument < end; argument++) {
        if (!g_hash_table_contains(by_name, argument->name)) {
            g_hash_table_insert(by_name, (char *)argument->name, argument);
            continue;
        }
        input_fault(input, argument->place, "argument '%s': the command has it already", argument->name);
        argument->faulty = true;
    }
    for (Argument *argument = arguments->items; argument < end; argument++)
        argument->faulty = argument->faulty || !check_place(arguments, input, argument) ||
                           (argument->after && !follow(&layout, argument));
    argument_groups_settle(arguments, by_name, input, size);
    const ExpressionNames names = {&layout, find_for_default, report_for_default, false, NULL};
    for (Argument *argument = arguments->items; argument < end; argument++) {
        Cell fallback = {input, argument->place, "default", argument->formula_text, argument->decimal_comma};
        layout.at_hand = argument;
        argument->faulty = argument->faulty || (fallback.text && !read_default(argument, fallback, &names));
    }
    if (arguments->text)
        return NULL;
    g_autofree uint8_t *mask = claim_all_bits(arguments, input, size);
    return input_own(input, g_memdup2(mask, size + 1), g_free);
}

bool argument_names_checksum(const char *name)
{
    static const char *const WORDS[] = {"checksum", "check_sum", "chksum", "cksum", "csum", "crc", "校验"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++)
        if (strstr(lower, WORDS[i]))
            return true;
    return false;
}

int arguments_find(const Arguments *arguments, const char *name)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

Reference argument_reference(const Arguments *arguments, size_t index)
{
    const Argument *argument = &arguments->items[index];
    return (Reference){REFERENCE_ARGUMENT, (int)index,
                       argument->faulty ? DATUM_ANY : field_datum_type(&argument->field), .name = argument->name};
}

uint8_t *arguments_unknown_bits(const Encoded *planned, bool *may_grow)
{
    const Arguments *arguments = planned->arguments;
    size_t size = planned->data.size;
    uint8_t *mask = g_malloc0(size + 1);
    *may_grow = false;
    for (size_t i = 0; i < arguments->count; i++) {
        const Argument *argument = &arguments->items[i];
        size_t start = argument->field.bit_offset / 8;
        if (!planned->expressions[i])
            continue;
        if (argument->field.bit_length && !argument->open_before)
            claim_bits(argument->field, mask, size);
        else
            memset(mask + start, 0xFF, size - start);
        *may_grow |= !argument->field.bit_length;
    }
    return mask;
}

/* An open argument's size, where another that comes before it says so through its default. Otherwise -1. */
static int64_t stated_size(const Arguments *arguments, const Argument *open, Bytes data)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const Argument *other = &arguments->items[i];
        const Reference *sized = expression_size_of(other->formula);
        Wide size = 0;
        if (sized && &arguments->items[sized->index] == open && other->open_before <= open->open_before &&
            value_to_integer(conversion_apply(other->conversion, arguments_read(arguments, i, data), NULL), &size))
            return size >= 0 && size <= (Wide)data.size ? (int64_t)size : -1;
    }
    return -1;
}

Value arguments_read(const Arguments *arguments, size_t index, Bytes data)
{
    if (arguments->text)
        return command_text_argument(arguments, index, data);
    const Argument *wanted = &arguments->items[index], *open[ARGUMENTS_MOST_OPEN + 1] = {0};
    Field field = wanted->field;
    if (field.bit_length && !wanted->open_before && !wanted->moves)
        return field_read(&field, data);
    if (arguments->repeats)
        return value_none();
    size_t least = 0, moved = 0;
    for (const Argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        least = MAX(least, field_end(&argument->field));
        open[argument->open_before] = argument->field.bit_length ? open[argument->open_before] : argument;
    }
    for (unsigned i = 0; i < wanted->open_before + !field.bit_length; i++) {
        /* The last one takes what the others leave. */
        int64_t size = open[i + 1] ? stated_size(arguments, open[i], data) : (int64_t)(data.size - least - moved);
        if (size < 0 || least + moved + size > data.size)
            return value_none();
        if (open[i] == wanted)
            data.size = field_end(&field) + moved + size;
        else
            moved += size;
    }
    field.bit_offset += moved * 8;
    return field_read(&field, data);
}
