/* From converted values back to raw ones. A field's raw values are cut into stretches on which the conversion only
 * rises or only falls; each stretch is then searched with the forward conversion, so the two cannot disagree. */
#include "dictionary/conversion_private.h"
#include "plugin/convert.h"

#include <float.h>
#include <math.h>

/* A rank counts a field's raw values in order: an integer is its own, and a float's is its bits with their sign. */
static Value raw_of_rank(const Field *field, Wide rank)
{
    if (field_is_integer(field))
        return value_integer(rank);
    Value size = field_value(field, (uint64_t)wide_magnitude(rank));
    return rank < 0 ? value_negate(size) : size;
}

/* The rank of a raw value next to `number`, or of the field's end that it lies beyond. */
static Wide rank_near(const Field *field, Value number)
{
    double real = value_to_double(number);
    if (field_is_integer(field)) {
        Wide least, greatest, whole;
        field_range(field, &least, &greatest);
        if (!value_to_integer(number, &whole))
            whole = (Wide)round(CLAMP(real, -0x1p65, 0x1p65));
        return CLAMP(whole, least, greatest);
    }
    Field plain = {0, field->bit_length, FIELD_FLOAT, FIELD_BE};
    uint8_t bytes[sizeof(double)] = {0};
    field_write(&plain, value_real(fmin(fabs(real), field->bit_length == 32 ? FLT_MAX : DBL_MAX)), bytes);
    Wide size = field_bits(&plain, (Bytes){bytes, sizeof bytes});
    return real < 0 ? -size : size;
}

/* Finds where a polynomial turns from falling to rising or back, in order, and returns how often it does. */
static size_t find_turns(const double *terms, size_t count, double *turns)
{
    if (count < 3)
        return 0;
    double slope[POLY_MOST_TERMS], edges[POLY_MOST_TERMS + 1] = {-DBL_MAX};
    for (size_t power = 1; power < count; power++)
        slope[power - 1] = (double)power * terms[power];
    size_t stretches = find_turns(slope, count - 1, edges + 1) + 1, found = 0;
    edges[stretches] = DBL_MAX;
    for (size_t i = 0; i < stretches; i++) {
        double low = edges[i], high = edges[i + 1];
        bool falls = rough_poly(slope, count - 1, low) < 0;
        if (falls == (rough_poly(slope, count - 1, high) < 0))
            continue;
        for (double middle; (middle = low / 2 + high / 2) > low && middle < high;)
            *((rough_poly(slope, count - 1, middle) < 0) == falls ? &low : &high) = middle;
        turns[found++] = high;
    }
    return found;
}

static void add_edges_around(GArray *edges, const Field *field, Value number)
{
    Wide least = rank_near(field, value_real(-INFINITY)), greatest = rank_near(field, value_real(INFINITY));
    Wide middle = rank_near(field, number);
    for (Wide rank = MAX(middle - 1, least); rank <= MIN(middle + 1, greatest); rank++)
        g_array_append_val(edges, rank);
}

static int compare_ranks(const void *left, const void *right)
{
    Wide a = *(const Wide *)left, b = *(const Wide *)right;
    return (a > b) - (a < b);
}

/* The ranks at which the stretches end, in order. */
static GArray *find_edges(const Conversion *conversion, const Field *field)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(Wide));
    add_edges_around(edges, field, value_integer(0));
    if (conversion->kind == CONVERSION_TABLE) {
        for (size_t i = 0; i < conversion->count; i++)
            add_edges_around(edges, field, conversion->points[i].raw);
    } else {
        double turns[POLY_MOST_TERMS + 2] = {-INFINITY, INFINITY};
        size_t count = 2 + find_turns(conversion->rough_terms, conversion->count, turns + 2);
        for (size_t i = 0; i < count; i++)
            add_edges_around(edges, field, value_real(turns[i]));
    }
    g_array_sort(edges, compare_ranks);
    return edges;
}

typedef struct {
    const Conversion *conversion;
    const Field *field;
    Value wanted;
    Wide rank; /* the nearest so far */
    Value value, distance;
    Value least, greatest; /* of all that were tried */
} Search;

static Value try_rank(Search *search, Wide rank)
{
    Value value = conversion_apply(search->conversion, raw_of_rank(search->field, rank), NULL);
    if (value_is_nan(value))
        return value;
    Value distance = value_abs(value_subtract(value, search->wanted));
    Ordering nearer = value_compare(distance, search->distance);
    /* Far beyond the range, all distances come out the same in 38 digits. */
    if (nearer == ORDER_EQUAL && value_compare(value, search->value) == value_compare(search->wanted, value))
        nearer = value_same(value, search->value) ? ORDER_EQUAL : ORDER_LESS;
    if (search->value.kind == VALUE_NONE || nearer == ORDER_LESS ||
        (value_same(value, search->value) && wide_magnitude(rank) < wide_magnitude(search->rank))) {
        search->rank = rank;
        search->value = value;
        search->distance = distance;
    }
    search->least = value_compare(search->least, value) == ORDER_LESS ? search->least : value;
    search->greatest = value_compare(search->greatest, value) == ORDER_GREATER ? search->greatest : value;
    return value;
}

/* With no value wanted, it finds the extremes alone. */
static Search search_raw(const Conversion *conversion, const Field *field, Value wanted)
{
    Search search = {.conversion = conversion, .field = field, .wanted = wanted};
    g_autoptr(GArray) edges = find_edges(conversion, field);
    Ordering before = ORDER_UNORDERED;
    for (guint i = 0; i < edges->len; i++) {
        Wide high = g_array_index(edges, Wide, i);
        Ordering side = value_compare(try_rank(&search, high), wanted);
        if (side * before == -1)
            for (Wide low = g_array_index(edges, Wide, i - 1); high - low > 1;) {
                Wide middle = low + (high - low) / 2;
                *(value_compare(try_rank(&search, middle), wanted) == side ? &high : &low) = middle;
            }
        before = side;
    }
    return search;
}

static bool is_curve(const Conversion *conversion)
{
    return conversion_kind(conversion) == CONVERSION_POLY || conversion_kind(conversion) == CONVERSION_TABLE;
}

bool conversion_range(const Conversion *conversion, const Field *field, Value *least, Value *greatest)
{
    if (!field_is_integer(field) || conversion_kind(conversion) == CONVERSION_PLUGIN)
        return false;
    if (is_curve(conversion)) {
        TableRange own = {0}, *range = conversion->kind == CONVERSION_TABLE ? conversion->range : &own;
        if (range->field.bit_length != field->bit_length || range->field.type != field->type) {
            Search search = search_raw(conversion, field, value_none());
            *range = (TableRange){*field, search.value.kind != VALUE_NONE, search.least, search.greatest};
        }
        *least = range->least;
        *greatest = range->greatest;
        return range->exists;
    }
    *least = *greatest = value_integer(0);
    field_range(field, &least->integer, &greatest->integer);
    return true;
}

Value conversion_nearest(const Conversion *conversion, const Field *field, Value value)
{
    if (conversion_kind(conversion) == CONVERSION_PLUGIN && !plugin_invert(conversion->plugin, value, &value, NULL))
        return value_none();
    if (!field_is_number(field))
        return field_accepts(field, value, NULL) ? value : value_none();
    if (!value_is_number(value) || value_is_nan(value))
        return value_is_nan(value) && field->type == FIELD_FLOAT ? value : value_none();
    if (!is_curve(conversion))
        return raw_of_rank(field, rank_near(field, value));
    Search search = search_raw(conversion, field, value);
    return search.value.kind == VALUE_NONE ? value_none() : raw_of_rank(field, search.rank);
}

static bool holds_raw(const Field *field, Value raw, GError **error)
{
    g_autoptr(GError) why = NULL;
    if (field_accepts(field, raw, &why))
        return true;
    g_autofree char *text = value_to_text(raw);
    return fail(error, "its raw value is %s, but %s", text, why->message);
}

/* In doubles, and without the fraction: the arithmetic of COSMOS. */
static bool follow_line(const double *line, const Field *field, Value value, Value *raw, GError **error)
{
    volatile double product = line[1] * value_to_double(value); /* so that it is rounded before the sum */
    double sum = line[0] + product;
    *raw = field_is_integer(field) && fabs(sum) < 0x1p65 ? value_integer((Wide)sum) : value_real(sum);
    return holds_raw(field, *raw, error);
}

static bool invert_curve(const Conversion *conversion, const Field *field, Value value, bool exact, Value *raw,
                         GError **error)
{
    if (!value_is_number(value) || value_is_nan(value))
        return fail(error, "a number is needed");
    if (conversion->to_raw[1] != 0)
        return follow_line(conversion->to_raw, field, value, raw, error);
    Search search = search_raw(conversion, field, value);
    if (search.value.kind == VALUE_NONE)
        return fail(error, "the table has no raw value that the field holds");
    if (value_compare(value, search.least) == ORDER_LESS || value_compare(value, search.greatest) == ORDER_GREATER) {
        g_autofree char *least = value_to_text(search.least), *greatest = value_to_text(search.greatest);
        return fail(error, "the field holds %s to %s", least, greatest);
    }
    if (exact && field_is_integer(field) && !value_same(search.value, value)) {
        g_autofree char *nearest = value_to_text(search.value);
        return fail(error, "no raw value gives exactly that; the nearest gives %s", nearest);
    }
    *raw = raw_of_rank(field, search.rank);
    return true;
}

static bool invert_plugin(const Conversion *conversion, const Field *field, Value value, Value *raw, GError **error)
{
    /* A plugin computes in doubles, so its whole numbers may be a little off. */
    const double slack = 1e-6;
    if (!plugin_invert_isolated(conversion->plugin, value, raw, error))
        return false;
    if (field_is_integer(field) && raw->kind == VALUE_REAL && fabs(raw->real - round(raw->real)) <= slack)
        *raw = value_real(round(raw->real));
    return holds_raw(field, *raw, error);
}

bool conversion_invert(const Conversion *conversion, const Field *field, Value value, Value *raw, GError **error)
{
    if (is_curve(conversion))
        return invert_curve(conversion, field, value, true, raw, error);
    if (conversion_kind(conversion) == CONVERSION_PLUGIN)
        return invert_plugin(conversion, field, value, raw, error);
    if (conversion && !conversion_label(conversion, value))
        return fail(error, "the enum has no label for it");
    *raw = value;
    return field_accepts(field, value, error);
}

bool conversion_round(const Conversion *conversion, const Field *field, Value value, Value *raw, GError **error)
{
    return is_curve(conversion) ? invert_curve(conversion, field, value, false, raw, error)
                                : conversion_invert(conversion, field, value, raw, error);
}

PluginUse *conversion_plugin(const Conversion *conversion)
{
    return conversion_kind(conversion) == CONVERSION_PLUGIN ? conversion->plugin : NULL;
}
