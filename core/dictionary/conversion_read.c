/* Reads the `conversion` column. */
#include "dictionary/conversion_private.h"

#include <stdlib.h>
#include <string.h>

/* A conversion with `size` bytes after it, in one block. */
static Conversion *conversion_new(Input *input, ConversionKind kind, size_t count, size_t size, void **extra)
{
    Conversion *conversion = input_own(input, g_malloc0(sizeof *conversion + size), g_free);
    G_STATIC_ASSERT(sizeof *conversion % _Alignof(Wide) == 0);
    *conversion = (Conversion){.kind = kind, .count = count};
    *extra = conversion + 1;
    return conversion;
}

static Conversion *read_poly(Cell inside)
{
    g_auto(CellList) list = {0};
    if (!cell_list(inside, &list))
        return NULL;
    if (list.count > POLY_MOST_TERMS) {
        cell_fault(inside, "a polynomial has at most %d coefficients", POLY_MOST_TERMS);
        return NULL;
    }
    void *extra;
    Conversion *poly =
        conversion_new(inside.input, CONVERSION_POLY, 1, list.count * (sizeof(Decimal) + sizeof(double)), &extra);
    Decimal *terms = extra;
    double *rough_terms = (double *)(terms + list.count);
    bool good = true;
    for (size_t i = 0; i < list.count; i++) {
        Value term = value_none();
        good &= cell_value(list.items[i], false, &term) && decimal_from_value(term, &terms[i]);
        rough_terms[i] = value_to_double(term);
        poly->count = terms[i].digits ? i + 1 : poly->count;
    }
    poly->terms = terms;
    poly->rough_terms = rough_terms;
    return good ? poly : NULL;
}

static int compare_points(const void *left, const void *right)
{
    return value_compare(((const TablePoint *)left)->raw, ((const TablePoint *)right)->raw);
}

static bool read_points(Cell inside, const CellList *list, TablePoint *points)
{
    bool good = list->count >= 2 || cell_fault(inside, "a table needs two points or more");
    for (size_t i = 0; i < list->count; i++) {
        Cell raw = cell_with(inside, list->names[i]), value = list->items[i];
        if (cell_given(raw) && cell_given(value))
            good &= cell_value(raw, false, &points[i].raw) && cell_value(value, false, &points[i].value);
        else
            good = cell_fault(inside, "each point is raw=value");
        points[i].rough_raw = value_to_double(points[i].raw);
        points[i].rough_value = value_to_double(points[i].value);
    }
    if (!good)
        return false;
    qsort(points, list->count, sizeof *points, compare_points);
    for (size_t i = 1; i < list->count; i++)
        if (!compare_points(&points[i - 1], &points[i])) {
            g_autofree char *raw = value_to_text(points[i].raw);
            return cell_fault(inside, "the raw value %s has two points", raw);
        }
    return true;
}

static Conversion *read_table(Cell inside)
{
    g_auto(CellList) list = {0};
    if (!cell_pairs(inside, &list))
        return NULL;
    void *points;
    Conversion *table =
        conversion_new(inside.input, CONVERSION_TABLE, list.count, list.count * sizeof(TablePoint), &points);
    table->points = points;
    table->range = input_own(inside.input, g_new0(TableRange, 1), g_free);
    return read_points(inside, &list, points) ? table : NULL;
}

static bool read_whole(Cell cell, Wide *number)
{
    Value value = value_integer(*number);
    return cell_value(cell, true, &value) &&
           (value_to_integer(value, number) || cell_fault(cell, "not a whole number"));
}

/* `3`, `1..5`, `..0` or `6..` */
static bool read_label_numbers(Cell cell, Label *label)
{
    const char *dots = strstr(cell.text, "..");
    if (!dots) {
        bool good = cell_require(cell) && read_whole(cell, &label->low);
        label->high = label->low;
        return good;
    }
    g_autofree char *low = g_strstrip(g_strndup(cell.text, dots - cell.text));
    g_autofree char *high = g_strstrip(g_strdup(dots + 2));
    label->low = INT64_MIN;
    label->high = UINT64_MAX;
    return read_whole(cell_with(cell, low), &label->low) && read_whole(cell_with(cell, high), &label->high) &&
           (label->low <= label->high || cell_fault(cell, "a range goes from low to high"));
}

static int compare_labels(const void *left, const void *right)
{
    Wide a = ((const Label *)left)->low, b = ((const Label *)right)->low;
    return (a > b) - (a < b);
}

static bool read_labels(Cell inside, const CellList *list, Label *labels)
{
    bool good = true;
    for (size_t i = 0; i < list->count; i++) {
        labels[i].name = input_intern(inside.input, list->items[i].text);
        good &= read_label_numbers(cell_with(inside, list->names[i]), &labels[i]);
        good &= cell_given(list->items[i]) || cell_fault(inside, "%s has no label", list->names[i]);
    }
    if (!good)
        return false;
    qsort(labels, list->count, sizeof *labels, compare_labels);
    for (size_t i = 1; i < list->count; i++)
        if (labels[i].low <= labels[i - 1].high) {
            g_autofree char *number = value_to_text(value_integer(labels[i].low));
            return cell_fault(inside, "%s has two labels, '%s' and '%s'", number, labels[i - 1].name, labels[i].name);
        }
    return true;
}

static guint hash_name(const void *name)
{
    guint hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + g_ascii_tolower(*at);
    return hash;
}

static gboolean alike_names(const void *left, const void *right)
{
    return g_ascii_strcasecmp(left, right) == 0;
}

static void index_labels(Input *input, Conversion *conversion)
{
    const size_t most_searched = 32;
    if (conversion->count <= most_searched)
        return;
    conversion->by_name =
        input_own(input, g_hash_table_new(hash_name, alike_names), (GDestroyNotify)g_hash_table_unref);
    for (size_t i = conversion->count; i--;)
        g_hash_table_insert(conversion->by_name, (char *)conversion->labels[i].name, (Label *)&conversion->labels[i]);
}

static Conversion *read_enum(Cell inside)
{
    g_auto(CellList) list = {0};
    if (!cell_pairs(inside, &list))
        return NULL;
    void *labels;
    Conversion *conversion =
        conversion_new(inside.input, CONVERSION_ENUM, list.count, list.count * sizeof(Label), &labels);
    conversion->labels = labels;
    if (!read_labels(inside, &list, labels))
        return NULL;
    index_labels(inside.input, conversion);
    return conversion;
}

static Conversion *read_to_raw(Cell inside)
{
    Conversion *line = read_poly(inside);
    if (!line || (line->count != 2 && !cell_fault(inside, "give an offset, and a factor that is not 0")))
        return NULL;
    Value offset = value_decimal(line->terms[0].digits, line->terms[0].exponent),
          factor = value_decimal(line->terms[1].digits, line->terms[1].exponent);
    const Value inverse[] = {value_divide(value_negate(offset), factor), value_divide(value_integer(1), factor)};
    for (size_t i = 0; i < 2; i++) {
        line->to_raw[i] = line->rough_terms[i];
        ((double *)line->rough_terms)[i] = value_to_double(inverse[i]);
        if (!decimal_from_value(inverse[i], (Decimal *)&line->terms[i])) {
            cell_fault(inside, "its factor is too small");
            return NULL;
        }
    }
    return line;
}

static const char *const BUILTIN_NAMES[] = {"poly", "table", "enum", "to_raw", NULL};
static const struct {
    Conversion *(*read)(Cell inside);
    const char *example;
} BUILTINS[] = {{read_poly, "poly(0|0.01)"},
                {read_table, "table(0=-40|255=85)"},
                {read_enum, "enum(0=OFF|1=ON)"},
                {read_to_raw, "to_raw(0|100)"}};

static Conversion *read_plugin(Cell name, Cell setting, Host *host)
{
    if (!host) {
        cell_fault(name, "unknown conversion; use poly, table or enum");
        return NULL;
    }
    host_set_builtins(host, PLUGIN_CONVERSION, BUILTIN_NAMES);
    void *fault;
    Conversion *conversion = conversion_new(name.input, CONVERSION_PLUGIN, 0, FAULT_SIZE, &fault);
    conversion->fault = fault;
    conversion->plugin = host_use_conversion(host, name.place, name.text, setting.text);
    return conversion->plugin ? conversion : NULL;
}

bool conversion_read(Cell cell, const Field *field, Host *host, const Conversion **conversion)
{
    *conversion = NULL;
    if (!cell_given(cell))
        return true;
    g_auto(CellList) call = {0};
    if (!cell_call(cell, &call))
        return false;
    int builtin = cell_find_keyword(call.items[0], BUILTIN_NAMES);
    if (builtin < 0)
        *conversion = read_plugin(call.items[0], call.items[1], host);
    else if (!field_is_number(field))
        cell_fault(cell, "it needs a number, and the type is %s", FIELD_TYPE_NAMES[field->type]);
    else if (!cell_given(call.items[1]))
        cell_fault(cell, "write it like %s", BUILTINS[builtin].example);
    else
        *conversion = BUILTINS[builtin].read(call.items[1]);
    return *conversion;
}
