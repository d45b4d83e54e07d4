/* Writes the `conversion` column: with satrun's own forms wherever they are exact, and else as a formula. */
#include "import/meaning.h"

#include <string.h>

void item_keep_raw(Import *import, Item *item, Place place, const char *why)
{
    import_lose(import, place, "%s keeps its raw value, without unit or limits: %s", item->name, why);
    item->unconverted = true;
    item->conversion = item->decoding = NULL;
    item->parsed = NULL;
    item->bounds = NULL;
}

static void convert(Import *import, Item *item, Place place, const char *text)
{
    if (item->unconverted)
        return;
    if (!item_is_number(item)) {
        import_lose(import, place, "the conversion or states of %s are left out: it is not a number", item->name);
        return;
    }
    const Conversion *parsed = g_hash_table_lookup(import->conversions, text);
    Field field = {0, 64, FIELD_FLOAT, FIELD_BE};
    if (!parsed &&
        !conversion_read((Cell){import->scratch, NOWHERE, "conversion", text, false}, &field, NULL, &parsed)) {
        item_keep_raw(import, item, place, import_scratch_fault(import));
        return;
    }
    g_hash_table_insert(import->conversions, (char *)text, (void *)parsed);
    item->conversion = text;
    item->parsed = parsed;
}

void item_convert_formula(Import *import, Item *item, const char *formula)
{
    if (item->unconverted || !item_is_number(item))
        return;
    item->conversion = import_text(import, "lua(%s)", formula);
    item->parsed = NULL;
}

/* Both halves of a signed code are straight lines, so a table is exact, and has an inverse. */
static void decode_signed(Import *import, Item *item, Place place, bool ones_complement)
{
    Wide half = (Wide)1 << (item->length.constant - 1);
    const char *top = import_number(import, value_integer(half - 1)),
               *sign = import_number(import, value_integer(half));
    const char *all = import_number(import, value_integer(2 * half - 1));
    convert(import, item, place,
            ones_complement ? import_text(import, "table(0=0|%s=%s|%s=-%s|%s=0)", top, top, sign, top, all)
                            : import_text(import, "table(0=0|%s=%s|%s=0|%s=-%s)", top, top, sign, all, top));
    item->decoding = ones_complement ? import_text(import, "iif(x < %s, x, x - %s)", sign, all)
                                     : import_text(import, "iif(x < %s, x, %s - x)", sign, sign);
}

static const char *bcd_formula(Import *import, int64_t bits, int digit_bits)
{
    const char *formula = import_text(import, "x %% %d", 1 << digit_bits);
    for (int64_t at = digit_bits, weight = 10; at < bits; at += digit_bits, weight *= 10)
        formula =
            import_text(import, "%s + (x >> %d) %% %d * %" G_GINT64_FORMAT, formula, (int)at, 1 << digit_bits, weight);
    return formula;
}

static const char *decoding_formula(Import *import, NumberCode code, int64_t bits)
{
    /* MIL-STD-1750A: a signed 24-bit fraction, a signed 8-bit exponent and, in the long form, 16 bits more. */
    if (code == CODE_MIL_1750A && bits == 32)
        return "(((x >> 8) + 0x800000) % 0x1000000 - 0x800000) * 2^((x + 128) % 256 - 151)";
    if (code == CODE_MIL_1750A && bits == 48)
        return "((((x >> 24) + 0x800000) % 0x1000000 - 0x800000) * 65536 + x % 65536) * "
               "2^(((x >> 16) + 128) % 256 - 167)";
    if (code == CODE_HALF)
        return "(1 - (x >> 15) * 2) * iif(x % 32768 >= 31744, iif(x % 1024 == 0, huge, nan), "
               "iif(x % 32768 < 1024, x % 1024 * 2, x % 1024 + 1024) * 2^((x >> 10) % 32 - 25))";
    if (code == CODE_MIL_1750A || bits > 60)
        return NULL;
    return bcd_formula(import, bits, code == CODE_BCD ? 8 : 4);
}

void item_decode(Import *import, Item *item, Place place, NumberCode code)
{
    int64_t bits = item->length.constant;
    item->type = FIELD_UINT;
    if (code <= CODE_ONES_COMPLEMENT && bits >= 2 && bits <= 64)
        decode_signed(import, item, place, code == CODE_ONES_COMPLEMENT);
    else if (code > CODE_ONES_COMPLEMENT && (item->decoding = decoding_formula(import, code, bits)))
        item_convert_formula(import, item, item->decoding);
    else
        item_keep_raw(import, item, place, _("its encoding cannot be read at that size"));
}

bool polynomial_add(Polynomial *polynomial, size_t power, const char *coefficient)
{
    Value term;
    if (power >= G_N_ELEMENTS(polynomial->terms) || !coefficient || !value_parse(coefficient, &term))
        return false;
    while (polynomial->count <= power)
        polynomial->terms[polynomial->count++] = value_integer(0);
    bool is_first = value_to_double(polynomial->terms[power]) == 0;
    polynomial->terms[power] = is_first ? term : value_add(polynomial->terms[power], term);
    return true;
}

static size_t term_count(const Polynomial *polynomial)
{
    size_t count = polynomial->count;
    while (count > 1 && value_to_double(polynomial->terms[count - 1]) == 0)
        count--;
    return count;
}

bool polynomial_is_line(const Polynomial *polynomial)
{
    return term_count(polynomial) == 2;
}

const char *polynomial_formula(Import *import, const Polynomial *polynomial, const char *x)
{
    const char *formula = import_number(import, polynomial->terms[0]);
    for (size_t i = 1; i < term_count(polynomial); i++)
        if (value_to_double(polynomial->terms[i]) != 0)
            formula =
                import_text(import, "%s + %s * %s^%zu", formula, import_number(import, polynomial->terms[i]), x, i);
    return formula;
}

void item_convert_polynomial(Import *import, Item *item, Place place, const Polynomial *polynomial)
{
    if (!polynomial->count) {
        item_keep_raw(import, item, place, _("its polynomial has no terms"));
    } else if (item->decoding) {
        item_convert_formula(import, item,
                             polynomial_formula(import, polynomial, import_text(import, "(%s)", item->decoding)));
    } else {
        g_autoptr(GString) text = g_string_new("poly");
        for (size_t i = 0; i < term_count(polynomial); i++)
            value_append(g_string_append_c(text, i ? '|' : '('), polynomial->terms[i]);
        g_string_append_c(text, ')');
        convert(import, item, place, import_copy(import, text->str, text->len));
    }
}

void item_convert_to_raw(Import *import, Item *item, Place place, const Polynomial *line)
{
    convert(import, item, place,
            import_text(import, "to_raw(%s|%s)", import_number(import, line->terms[0]),
                        import_number(import, line->terms[1])));
}

static int compare_segments(const void *left, const void *right)
{
    return value_compare(((const Polynomial *)left)->from, ((const Polynomial *)right)->from);
}

void item_convert_segments(Import *import, Item *item, Place place, GArray *segments)
{
    g_array_sort(segments, compare_segments);
    const Polynomial *all = (const Polynomial *)segments->data;
    if (segments->len == 1) {
        item_convert_polynomial(import, item, place, all);
        return;
    }
    g_autoptr(GString) formula = g_string_new(NULL);
    for (guint i = segments->len - 1; i > 0; i--)
        g_string_append_printf(formula, "x >= %s and %s or ", import_number(import, all[i].from),
                               polynomial_formula(import, &all[i], "x"));
    item_convert_formula(import, item, g_string_append(formula, polynomial_formula(import, all, "x"))->str);
}

static int compare_points(const void *left, const void *right)
{
    return value_compare(((const Point *)left)->raw, ((const Point *)right)->raw);
}

static Point point_on_line(Point near, Point far, Value raw)
{
    Value rise = value_multiply(value_subtract(near.value, far.value), value_subtract(raw, near.raw));
    Value value = value_add(near.value, value_divide(rise, value_subtract(near.raw, far.raw)));
    return (Point){raw, value_real(value_to_double(value))};
}

/* Carries the outer lines on to the ends of the field's range. */
static void extend_lines(const Item *item, GArray *points)
{
    Field field = item_field(item);
    Wide least = -((Wide)1 << 40), most = (Wide)1 << 40;
    if (item_is_integer(item) && field.bit_length >= 1 && field.bit_length <= 64)
        field_range(&field, &least, &most);
    const Point *all = (const Point *)points->data;
    Point first = all[0], last = all[points->len - 1];
    Point below = point_on_line(first, all[1], value_integer(least));
    Point above = point_on_line(last, all[points->len - 2], value_integer(most));
    if (value_compare(below.raw, first.raw) == ORDER_LESS)
        g_array_prepend_val(points, below);
    if (value_compare(above.raw, last.raw) == ORDER_GREATER)
        g_array_append_val(points, above);
}

/* An integer's value holds up to one short of the next point. */
static void add_steps(GArray *points)
{
    for (guint i = points->len - 1; i > 0; i--) {
        Point before = g_array_index(points, Point, i - 1);
        Point end = {value_subtract(g_array_index(points, Point, i).raw, value_integer(1)), before.value};
        if (value_compare(end.raw, before.raw) == ORDER_GREATER)
            g_array_append_val(points, end);
    }
    g_array_sort(points, compare_points);
}

void item_convert_points(Import *import, Item *item, Place place, GArray *points, CurveShape shape)
{
    if (item->decoding || points->len < 2 || (shape == CURVE_STEPS && !item_is_integer(item))) {
        item_keep_raw(import, item, place,
                      points->len < 2 ? _("its curve has fewer than two points")
                                      : _("its curve does not suit its encoding"));
        return;
    }
    g_array_sort(points, compare_points);
    if (shape == CURVE_EXTENDED_LINES)
        extend_lines(item, points);
    else if (shape == CURVE_STEPS)
        add_steps(points);
    g_autoptr(GString) text = g_string_new("table");
    for (guint i = 0; i < points->len; i++) {
        value_append(g_string_append_c(text, i ? '|' : '('), g_array_index(points, Point, i).raw);
        value_append(g_string_append_c(text, '='), g_array_index(points, Point, i).value);
    }
    g_string_append_c(text, ')');
    convert(import, item, place, import_copy(import, text->str, text->len));
}

int state_compare(const void *left, const void *right)
{
    Wide a = ((const State *)left)->low, b = ((const State *)right)->low;
    return (a > b) - (a < b);
}

static void add_other(GArray *states, const State *other, Wide low, Wide high)
{
    if (other && low <= high)
        g_array_append_vals(states, &(State){low, high, other->label, other->level, other->place}, 1);
}

/* Labels that a reader would compose into one must stay two. `given` has each label so far, by how it is read. */
static void settle_label(Import *import, State *state, GHashTable *given)
{
    const char *label = state->label, *other;
    while ((other = g_hash_table_lookup(given, import_composed(import, state->label))) && !g_str_equal(other, label))
        state->label = import_text(import, "%s_%u", state->label, g_hash_table_size(given) + 1);
    g_hash_table_insert(given, (char *)import_composed(import, state->label), (char *)label);
    if (state->label != label)
        import_lose(import, state->place, "%s is renamed to %s, as its name is taken", label, state->label);
}

/* In order and without overlaps, with `other` in the gaps. */
static GArray *tidy_states(Import *import, const Item *item, GArray *states, const State *other)
{
    g_array_sort(states, state_compare);
    GArray *tidy = g_array_new(FALSE, FALSE, sizeof(State));
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    Wide next = item->type == FIELD_UINT ? 0 : INT64_MIN;
    for (guint i = 0; i < states->len; i++) {
        State state = g_array_index(states, State, i);
        if ((tidy->len && state.low < next) || state.high < state.low || !state.label[0]) {
            import_lose(import, state.place, "the label '%s' of %s is left out: %s", state.label, item->name,
                        state.label[0] && state.low <= state.high ? _("its number has another") : _("it is empty"));
            continue;
        }
        add_other(tidy, other, next, state.low - 1);
        settle_label(import, &state, given);
        g_array_append_val(tidy, state);
        next = state.high + 1;
    }
    add_other(tidy, other, next, UINT64_MAX);
    return tidy;
}

/* Under a signed code, gives each state the bits of its number. False if one is a range that reaches below 0. */
static bool recode_states(const Item *item, GArray *states)
{
    Wide half = (Wide)1 << (item->length.constant - 1);
    bool is_sign_magnitude = value_to_double(item_converted(item, value_integer(half))) == 0;
    for (guint i = 0; i < states->len; i++) {
        State *state = &g_array_index(states, State, i);
        if (state->low < 0 && state->low != state->high)
            return false;
        if (state->low < 0)
            state->low = state->high = is_sign_magnitude ? half - state->low : 2 * half - 1 + state->low;
    }
    return true;
}

void item_convert_states(Import *import, Item *item, Place place, GArray *states, const State *other)
{
    if (item->decoding && item->parsed && recode_states(item, states)) {
        item->conversion = item->decoding = NULL;
        item->parsed = NULL;
    }
    if (item->conversion) {
        import_lose(import, place, "the labels of %s are left out: it has a conversion too", item->name);
        return;
    }
    g_autoptr(GArray) tidy = tidy_states(import, item, states, other);
    g_autoptr(GString) pairs = g_string_new(NULL);
    for (guint i = 0; i < tidy->len; i++) {
        const State *state = &g_array_index(tidy, State, i);
        const char *numbers = state->low == INT64_MIN ? "" : import_number(import, value_integer(state->low));
        if (state->high != state->low || !numbers[0])
            numbers = import_text(import, "%s..%s", numbers,
                                  state->high == UINT64_MAX ? "" : import_number(import, value_integer(state->high)));
        cell_append_pair(pairs, numbers, state->label);
    }
    if (tidy->len)
        convert(import, item, place, import_text(import, "enum(%s)", pairs->str));
    item_limit_states(import, item, place, tidy);
}
