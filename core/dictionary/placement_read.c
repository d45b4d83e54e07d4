/* Reads the columns bit_offset, bit_length, count and bit_step. */
#include "dictionary/derived.h"
#include "dictionary/placement.h"
#include "dictionary/text_answer.h"
#include "input/keywords.h"

#include <string.h>

static bool is_plain(Cell cell)
{
    size_t digits = strspn(cell.text, "0123456789");
    return !cell.text[digits] || cell_is_numeric(cell);
}

static bool check_field(const Field *field, const PlacementCells *cells)
{
    const char *column, *fault = field_fault(field, &column);
    return !fault || cell_fault(strcmp(column, cells->length.column) ? cells->offset : cells->length, "%s", fault);
}

static bool read_part(const PlacementCells *cells, Parameter *parameter)
{
    static const Placement NO_BITS;
    int64_t part = 0;
    if (cell_given(cells->offset) || cell_given(cells->length) || cell_given(cells->count) || cell_given(cells->step))
        return cell_fault(cells->part, "a part of a text has no bit_offset, bit_length, count or bit_step");
    if (parameter->field.type == FIELD_COUNTER || parameter->field.type == FIELD_BYTES)
        return cell_fault(cells->part, "a part of a text has the type float, int, uint or string");
    if (!cell_integer(cells->part, 1, TEXT_MOST_PARTS, &part))
        return false;
    parameter->field = (Field){0, field_is_number(&parameter->field) ? 64 : 0, parameter->field.type, FIELD_BE};
    parameter->part = part;
    parameter->placement = &NO_BITS;
    return true;
}

static Cell kept(Cell cell)
{
    return cell_with(cell, cell_given(cell) ? cell_keep(cell) : "");
}

static Placement *placement_new(const PlacementCells *cells)
{
    Placement *placement = input_own(cells->offset.input, g_new0(Placement, 1), g_free);
    placement->cells = (PlacementCells){kept(cells->offset), kept(cells->length), kept(cells->count), kept(cells->step),
                                        .expression = kept(cells->expression)};
    return placement;
}

static bool read_derived(const PlacementCells *cells, Parameter *parameter)
{
    if (cell_given(cells->offset) || cell_given(cells->length) || cell_given(cells->count) || cell_given(cells->step) ||
        cell_given(cells->part))
        return cell_fault(cells->expression,
                          "a derived parameter has no bit_offset, bit_length, count, bit_step or field");
    if (parameter->field.type == FIELD_COUNTER || !field_is_number(&parameter->field))
        return cell_fault(cells->expression, "a derived parameter has the type float, int or uint");
    parameter->field = (Field){0, 64, parameter->field.type, FIELD_BE};
    Placement *placement = placement_new(cells);
    placement->is_derived = true;
    parameter->placement = placement;
    return true;
}

bool placement_read(PlacementCells cells, Parameter *parameter)
{
    bool has_form = cell_given(cells.encoding) || cell_given(cells.terminator);
    if (has_form && (parameter->field.type != FIELD_STRING || cell_given(cells.part)))
        return cell_fault(cell_given(cells.encoding) ? cells.encoding : cells.terminator,
                          "only a string with a bit_offset has this");
    if (cell_given(cells.expression))
        return read_derived(&cells, parameter);
    if (cell_given(cells.part))
        return read_part(&cells, parameter);
    Field *field = &parameter->field;
    int64_t offset = 0, length = 0;
    bool fixed_offset = is_plain(cells.offset), fixed_length = is_plain(cells.length);
    bool good =
        cell_require(cells.offset) && (!fixed_offset || cell_integer(cells.offset, 0, FIELD_MOST_BITS, &offset));
    if (field_is_number(field))
        good &= cell_require(cells.length) && cell_integer(cells.length, 0, FIELD_MOST_BITS, &length);
    else if (fixed_length)
        good &= cell_integer(cells.length, 1, FIELD_MOST_BITS, &length);
    field->bit_offset = offset;
    field->bit_length = length;
    if (!good || !check_field(field, &cells))
        return false;
    if (fixed_offset && length && !cell_given(cells.count) && !cell_given(cells.step) && !has_form)
        return true;
    Placement *placement = placement_new(&cells);
    parameter->placement = placement;
    return !has_form || (placement->layout.form = text_form_read(cells.encoding, cells.terminator));
}

typedef struct {
    const PacketSite *site;
    const Parameter *parameter; /* the one being resolved */
    GArray *bases;
    GHashTable *base_of; /* a Parameter's, plus 1 */
} Resolver;

static Amount fixed(int64_t number)
{
    return (Amount){FROM_ZERO, 0, 1, number};
}

static Layout layout_of(const Parameter *parameter)
{
    Field field = parameter->field;
    if (parameter->placement)
        return parameter->placement->layout;
    return (Layout){field, fixed(field.bit_offset), fixed(field.bit_length), fixed(1), .step = field.bit_length};
}

static const Parameter *find_earlier(const Resolver *resolver, Cell cell, const char *name)
{
    const Parameter *other = site_parameter(resolver->site, name);
    if (other && parameter_is_derived(other))
        cell_fault(cell, "'%s' is derived, and a field of the packet is needed here", name);
    else if (other && other < resolver->parameter)
        return other;
    else if (other)
        cell_fault(cell, "'%s' must stand on an earlier row", name);
    else
        site_lacks(resolver->site, cell, name);
    return NULL;
}

static bool use_base(Resolver *resolver, Cell cell, const Parameter *other, Amount *amount)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(resolver->base_of, other));
    if (!number) {
        if (resolver->bases->len == MOST_BASE_FIELDS)
            return cell_fault(cell, "a packet has at most %d parameters that others depend on", MOST_BASE_FIELDS);
        Layout layout = layout_of(other);
        number = g_array_append_val(resolver->bases, layout)->len;
        g_hash_table_insert(resolver->base_of, (void *)other, GUINT_TO_POINTER(number));
    }
    amount->base = number - 1;
    return true;
}

static bool parse_bits(const char *text, int64_t *number)
{
    Value value;
    if (!value_parse(text, &value) || value.kind != VALUE_INTEGER || value.integer < 0 ||
        value.integer > FIELD_MOST_BITS)
        return false;
    *number = (int64_t)value.integer;
    return true;
}

/* Cuts a last `+N` or `-N` off `text`, and returns it. */
static int64_t cut_constant(char *text)
{
    char *sign = text + strlen(text);
    while (sign > text && *sign != '+' && *sign != '-')
        sign--;
    int64_t number;
    if (sign == text || !parse_bits(sign + 1 + strspn(sign + 1, " "), &number))
        return 0;
    number = *sign == '-' ? -number : number;
    *sign = '\0';
    g_strchomp(text);
    return number;
}

/* Takes a factor off `N*name` or `name*N`, and returns the name. */
static const char *cut_factor(char *text, int64_t *factor)
{
    char *star = strchr(text, '*');
    if (!star)
        return text;
    *star = '\0';
    const char *left = g_strchomp(text), *right = g_strchug(star + 1);
    if (parse_bits(left, factor))
        return right;
    return parse_bits(right, factor) ? left : NULL;
}

/* `name`, `8*name-16`, or, for a length, `end-16`. A name may itself hold any of these signs. */
static bool read_amount(Resolver *resolver, Cell cell, bool is_length, Amount *amount)
{
    g_autofree char *text = g_strdup(cell.text);
    const char *name = text;
    *amount = (Amount){FROM_BASE_VALUE, 0, 1, 0};
    if (!site_parameter(resolver->site, name))
        amount->constant = cut_constant(text);
    if (is_length && (!text[0] || keyword_matches(text, "end"))) {
        amount->origin = FROM_PACKET_END;
        return amount->constant <= 0 || cell_fault(cell, "that is beyond the packet");
    }
    if (!site_parameter(resolver->site, name) && !(name = cut_factor(text, &amount->factor)))
        return cell_fault(cell, "write a number, or something like 8*size-16");
    const Parameter *other = find_earlier(resolver, cell, name);
    if (!other)
        return false;
    Layout layout = layout_of(other);
    if (!field_is_integer(&other->field) || !layout_is_single(&layout))
        return cell_fault(cell, "'%s' must be an integer with a single value", name);
    return use_base(resolver, cell, other, amount);
}

static bool read_offset_list(Cell cell, const PlacementCells *cells, Layout *layout)
{
    g_auto(CellList) list = {0};
    if (!cell_list(cell, &list))
        return false;
    if (cell_given(cells->count) || !layout->field.bit_length)
        return cell_fault(cell, "a list of offsets needs a fixed bit_length, and no count");
    uint32_t *offsets = input_own(cell.input, g_new(uint32_t, list.count), g_free);
    for (size_t i = 0; i < list.count; i++) {
        int64_t offset = 0;
        if (!cell_integer(list.items[i], 0, FIELD_MOST_BITS, &offset))
            return false;
        if (i && offset <= offsets[i - 1])
            return cell_fault(cell, "the offsets must rise");
        Field field = layout->field;
        field.bit_offset = offsets[i] = offset;
        if (!check_field(&field, cells))
            return false;
        layout->offset = i ? layout->offset : fixed(offset);
    }
    layout->offsets = offsets;
    layout->count = fixed((int64_t)list.count);
    return true;
}

/* From its first value's start to its last value's end, with all that is not fixed at 0. */
static int64_t least_span(const Layout *layout)
{
    int64_t count = layout->count.origin == FROM_ZERO ? layout->count.constant : 0;
    int64_t last = layout->offsets ? layout->offsets[count - 1] - layout->offsets[0] : (count - 1) * layout->step;
    if (layout->length.origin == FROM_TERMINATOR)
        return 8 * (int64_t)text_form_terminator(layout->form).size;
    return CLAMP(last + layout->field.bit_length, -(int64_t)FIELD_MOST_BITS, FIELD_MOST_BITS);
}

static bool read_after(Resolver *resolver, Cell cell, const char *name, int64_t gap, Layout *layout)
{
    const Parameter *other = find_earlier(resolver, cell, name);
    if (!other)
        return false;
    Layout before = layout_of(other);
    int64_t least = before.field.bit_offset + least_span(&before) + gap;
    layout->field.bit_offset = CLAMP(least, 0, FIELD_MOST_BITS);
    if (before.length.origin != FROM_ZERO || before.count.origin != FROM_ZERO) {
        layout->offset = (Amount){FROM_BASE_END, 0, 1, gap};
        return use_base(resolver, cell, other, &layout->offset);
    }
    /* What has a fixed size needs no base field, so a long run of such fields costs nothing. */
    layout->offset = before.offset;
    layout->offset.constant += least_span(&before) + gap;
    return layout->offset.origin != FROM_ZERO || least >= 0 || cell_fault(cell, "that is before the packet");
}

static bool read_offset(Resolver *resolver, const PlacementCells *cells, Layout *layout)
{
    Cell cell = cells->offset;
    if (is_plain(cell))
        return true;
    g_autofree char *text = g_strdup(cell.text);
    int64_t gap = cut_constant(text);
    if (keyword_matches(text, "end")) {
        layout->offset = (Amount){FROM_PACKET_END, 0, 1, gap};
        return -gap >= layout->field.bit_length || cell_fault(cell, "the field ends beyond the packet");
    }
    char *open = strchr(text, '('), *close = text + strlen(text) - 1;
    if (open && *close == ')') {
        *open = *close = '\0';
        if (keyword_matches(g_strchomp(text), "after"))
            return read_after(resolver, cell, g_strstrip(open + 1), gap, layout);
    }
    if (strchr(cell.text, '|'))
        return read_offset_list(cell, cells, layout);
    return cell_fault(cell, "write a whole number of bits, after(name), end-16, or a list such as 48|112");
}

static bool read_repeats(Resolver *resolver, const PlacementCells *cells, Layout *layout)
{
    if (!cell_given(cells->count))
        return !cell_given(cells->step) || cell_fault(cells->step, "it needs a count");
    if (!layout->field.bit_length)
        return cell_fault(cells->count, "it needs a fixed bit_length");
    if (!cell_integer(cells->step, 1, FIELD_MOST_BITS, &layout->step))
        return false;
    const char *column;
    Field next = {layout->step % 8, layout->field.bit_length, layout->field.type, layout->field.order};
    const char *fault = field_fault(&next, &column);
    if (fault)
        return cell_fault(cells->step, "%s", fault);
    if (!is_plain(cells->count))
        return read_amount(resolver, cells->count, false, &layout->count);
    return cell_integer(cells->count, 1, FIELD_MOST_BITS / layout->step, &layout->count.constant);
}

static void resolve(Resolver *resolver, Parameter *parameter)
{
    Input *input = resolver->site->input;
    if (!resolver->bases) {
        resolver->bases = input_own(input, g_array_new(FALSE, FALSE, sizeof(Layout)), (GDestroyNotify)g_array_unref);
        resolver->base_of = g_hash_table_new(NULL, NULL);
    }
    const PlacementCells *cells = &parameter->placement->cells;
    TextForm *form = parameter->placement->layout.form;
    resolver->parameter = parameter;
    parameter->placement = NULL;
    Layout layout = layout_of(parameter);
    layout.form = form;
    if (!read_offset(resolver, cells, &layout) || !read_repeats(resolver, cells, &layout) ||
        (!layout.field.bit_length && !read_amount(resolver, cells->length, true, &layout.length)))
        return;
    if (form && text_form_terminator(form).size && !cell_given(cells->length))
        layout.length.origin = FROM_TERMINATOR;
    if (layout.offset.origin == FROM_ZERO) {
        layout.field.bit_offset = MIN(layout.offset.constant, FIELD_MOST_BITS);
        if (!check_field(&layout.field, cells))
            return;
    }
    Placement *placement = input_own(input, g_new(Placement, 1), g_free);
    *placement = (Placement){*cells, layout, resolver->bases, .base_count = resolver->bases->len};
    parameter->placement = placement;
    parameter->field = layout.field;
}

void placements_resolve(const PacketSite *site)
{
    Resolver resolver = {.site = site};
    const Parameter *first = NULL;
    int64_t head = 0, tail = 0; /* bits that are counted from the packet's start, and from its end */
    for (size_t i = 0; i < site->packet->parameter_count; i++) {
        Parameter *parameter = &site->parameters[i];
        if (parameter_is_derived(parameter))
            continue;
        first = first ? first : parameter;
        if (!parameter->part != !first->part) {
            /* A row that was refused has no field either. */
            if (!input_fault_count(site->input))
                input_fault(site->input, (Place){site->packet->place.file, parameter->line},
                            "field: packet %s is text or bits, so give all its rows a field, or none",
                            site->packet->name);
            break;
        }
        if (parameter->part)
            continue;
        if (parameter->placement)
            resolve(&resolver, parameter);
        Layout layout = layout_of(parameter);
        if (layout.offset.origin == FROM_PACKET_END)
            tail = MAX(tail, -layout.offset.constant);
        else
            head = MAX(head, layout.field.bit_offset + MAX(least_span(&layout), 0));
        if (layout.length.origin == FROM_PACKET_END)
            tail = MAX(tail, -layout.length.constant);
    }
    site->packet->size = (head + 7) / 8 + (tail + 7) / 8;
    g_clear_pointer(&resolver.base_of, g_hash_table_unref);
}
