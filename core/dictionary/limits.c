/* Reads limits.csv. Rows make layers, which are laid over each other packet by packet, so that sets and satellites
 * share all that they do not change. */
#include "dictionary/limits.h"
#include "input/keywords.h"
#include "input/table.h"

#include <stdlib.h>
#include <string.h>

const char *const LIMIT_STATE_NAMES[LIMIT_STATES] = {"ok", "warning", "alarm"};

enum { SATELLITE, PARAMETER, SET, RED_LOW, YELLOW_LOW, YELLOW_HIGH, RED_HIGH, PERSISTENCE };
static const Column COLUMNS[] = {{"satellite", false}, {"parameter", true},   {"set", false},
                                 {"red_low", false},   {"yellow_low", false}, {"yellow_high", false},
                                 {"red_high", false},  {"persistence", false}};
enum { BOUNDS = 4, MOST_SETS = 256, UNRESOLVED = INT32_MAX };

typedef struct {
    Limit limit;
    const char *parameter;
    const char *satellite;
    unsigned line, set;
} LimitRow;

/* The limits of one packet, by rising index. A layer is an array of one for each packet, or NULL for none at all. */
typedef struct {
    const Limit **limits;
    size_t count;
} Shelf;

struct LimitsFile {
    Input *input;
    const char *path;
    GArray *rows;
    GPtrArray *set_names, *blank_rows;
    ScopedRows *own_rows;
    GHashTable *blank_by_kin; /* the layers that the blank rows make in each kind of dictionary */
    GHashTable *limits;       /* of Limits, by their kin and own rows */
};

struct Limits {
    const void *kin;
    const GPtrArray *own_rows;
    const LimitsFile *file;
    size_t packet_count;
    Shelf **layers; /* one for each set */
};

static bool is_outside(Value value, Value low, Value high)
{
    return value_compare(value, low) == ORDER_LESS || value_compare(value, high) == ORDER_GREATER;
}

LimitState limit_check(const Limit *limit, Value value)
{
    if (value.kind == VALUE_NONE)
        return LIMIT_OK;
    if (!value_is_number(value) || value_is_nan(value) || is_outside(value, limit->red_low, limit->red_high))
        return LIMIT_ALARM;
    return is_outside(value, limit->yellow_low, limit->yellow_high) ? LIMIT_WARNING : LIMIT_OK;
}

static bool find_set(const LimitsFile *file, const char *name, size_t *set)
{
    guint found = LIMITS_DEFAULT_SET;
    if (name[0] && !keyword_matches(name, "default") &&
        !(file && g_ptr_array_find_with_equal_func(file->set_names, name, g_str_equal, &found)))
        return false;
    *set = found;
    return true;
}

static unsigned read_set(LimitsFile *file, Cell cell)
{
    size_t set = file->set_names->len;
    if (find_set(file, cell.text, &set))
        return set;
    for (guint i = 0; i < set; i++)
        if (g_ascii_strcasecmp(file->set_names->pdata[i], cell.text) == 0) {
            cell_fault(cell, "an earlier row spells it '%s'; use one spelling",
                       (const char *)file->set_names->pdata[i]);
            return i;
        }
    if (set == MOST_SETS) {
        cell_fault(cell, "a file has at most %d sets", MOST_SETS);
        return set - 1;
    }
    g_ptr_array_add(file->set_names, (char *)cell_keep(cell));
    return set;
}

static void read_row(LimitsFile *file, const Row *row)
{
    LimitRow read = {.parameter = cell_keep(row_cell(row, PARAMETER)),
                     .satellite = row->texts[SATELLITE][0] ? input_intern(row->input, row->texts[SATELLITE]) : NULL,
                     .line = row->place.line,
                     .set = read_set(file, row_cell(row, SET))};
    Value *bounds[BOUNDS] = {&read.limit.red_low, &read.limit.yellow_low, &read.limit.yellow_high,
                             &read.limit.red_high};
    for (int i = 0, lower = -1; i < BOUNDS; i++) {
        Cell cell = row_cell(row, RED_LOW + i);
        if (!cell_given(cell) || !cell_value(cell, false, bounds[i]))
            continue;
        if (lower >= 0 && value_compare(*bounds[i], *bounds[lower]) == ORDER_LESS)
            cell_fault(cell, "it is below %s, which is %s", COLUMNS[RED_LOW + lower].name, row->texts[RED_LOW + lower]);
        lower = i;
    }
    int64_t persistence = 1;
    cell_integer(row_cell(row, PERSISTENCE), 1, INT32_MAX, &persistence);
    read.limit.persistence = persistence;
    read.limit.parameter = UNRESOLVED;
    g_array_append_val(file->rows, read);
}

static Cell row_cell_again(const LimitsFile *file, const LimitRow *row, int column, const char *text)
{
    return (Cell){file->input, {file->path, row->line}, COLUMNS[column].name, text, false};
}

static guint hash_limits(const void *limits)
{
    return g_direct_hash(((const Limits *)limits)->kin) ^ g_direct_hash(((const Limits *)limits)->own_rows);
}

static gboolean equal_limits(const void *left, const void *right)
{
    const Limits *a = left, *b = right;
    return a->kin == b->kin && a->own_rows == b->own_rows;
}

static void file_free(void *object)
{
    LimitsFile *file = object;
    g_array_unref(file->rows);
    g_ptr_array_unref(file->set_names);
    g_ptr_array_unref(file->blank_rows);
    scoped_rows_free(file->own_rows);
    g_hash_table_unref(file->blank_by_kin);
    g_hash_table_unref(file->limits);
    g_free(file);
}

LimitsFile *limits_load(Input *input, Place from, const char *path, Roster *roster)
{
    g_autoptr(Table) table = table_open(input, from, path, COLUMNS, G_N_ELEMENTS(COLUMNS));
    if (!table)
        return NULL;
    LimitsFile *file = input_own(input, g_new(LimitsFile, 1), file_free);
    *file = (LimitsFile){.input = input,
                         .path = input_keep(input, path),
                         .rows = g_array_new(FALSE, FALSE, sizeof(LimitRow)),
                         .set_names = g_ptr_array_new(),
                         .blank_rows = g_ptr_array_new(),
                         .own_rows = scoped_rows_new(roster),
                         .blank_by_kin = g_hash_table_new(NULL, NULL),
                         .limits = g_hash_table_new_full(hash_limits, equal_limits, g_free, NULL)};
    g_ptr_array_add(file->set_names, "default");
    for (const Row *row; (row = table_next(table));)
        read_row(file, row);
    for (guint i = 0; i < file->rows->len; i++) {
        LimitRow *row = &g_array_index(file->rows, LimitRow, i);
        if (row->satellite)
            scoped_rows_add(file->own_rows, row_cell_again(file, row, SATELLITE, row->satellite), row);
        else
            g_ptr_array_add(file->blank_rows, row);
    }
    return file;
}

static void *keep_zeros(const LimitsFile *file, size_t count, size_t size)
{
    return input_own(file->input, g_malloc0_n(count + 1, size), g_free);
}

typedef struct {
    const LimitRow *row;
    const Parameter *parameter;
} Entry;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->row->set != b->row->set)
        return a->row->set < b->row->set ? -1 : 1;
    if (a->parameter->packet != b->parameter->packet)
        return a->parameter->packet->index < b->parameter->packet->index ? -1 : 1;
    if (a->parameter != b->parameter)
        return a->parameter < b->parameter ? -1 : 1;
    return (a->row->line > b->row->line) - (a->row->line < b->row->line);
}

static bool resolve_row(const LimitsFile *file, LimitRow *row, const Telemetry *telemetry, Entry *entry)
{
    Cell cell = row_cell_again(file, row, PARAMETER, row->parameter);
    const Parameter *parameter = telemetry_require_parameter(telemetry, cell);
    if (!parameter)
        return false;
    if (!field_is_number(&parameter->field) && !parameter->conversion)
        return cell_fault(cell, "limits need a number, and its type is %s", FIELD_TYPE_NAMES[parameter->field.type]);
    /* A second dictionary may have the parameter at another index. */
    if (row->limit.parameter != UNRESOLVED && row->limit.parameter != parameter->index)
        row = input_own(file->input, g_memdup2(row, sizeof *row), g_free);
    row->limit.parameter = parameter->index;
    *entry = (Entry){row, parameter};
    return true;
}

/* One layer for each set, of what `rows` state. */
static Shelf **make_layers(const LimitsFile *file, const GPtrArray *rows, const Telemetry *telemetry)
{
    g_autofree Entry *entries = g_new(Entry, rows->len + 1);
    size_t count = 0;
    for (guint i = 0; i < rows->len; i++)
        count += resolve_row(file, rows->pdata[i], telemetry, &entries[count]);
    qsort(entries, count, sizeof *entries, compare_entries);
    Shelf **layers = keep_zeros(file, file->set_names->len, sizeof *layers);
    const Limit **next = keep_zeros(file, count, sizeof *next);
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        const LimitRow *row = entry->row;
        if (entry > entries && entry[-1].parameter == entry->parameter && entry[-1].row->set == row->set) {
            cell_fault(row_cell_again(file, row, PARAMETER, row->parameter),
                       "it has limits twice in one set; the others are at %s:%u", file->path, entry[-1].row->line);
            continue;
        }
        if (!layers[row->set])
            layers[row->set] = keep_zeros(file, telemetry->packet_count, sizeof(Shelf));
        Shelf *shelf = &layers[row->set][entry->parameter->packet->index];
        shelf->limits = shelf->count++ ? shelf->limits : next;
        *next++ = &row->limit;
    }
    return layers;
}

static Shelf cover_shelf(const LimitsFile *file, Shelf under, Shelf over)
{
    if (!under.count || !over.count)
        return under.count ? under : over;
    Shelf both = {keep_zeros(file, under.count + over.count, sizeof *both.limits), 0};
    for (size_t u = 0, o = 0; u < under.count || o < over.count;) {
        uint32_t lower = u < under.count ? under.limits[u]->parameter : UINT32_MAX;
        uint32_t upper = o < over.count ? over.limits[o]->parameter : UINT32_MAX;
        both.limits[both.count++] = upper <= lower ? over.limits[o] : under.limits[u];
        u += lower <= upper;
        o += upper <= lower;
    }
    return both;
}

static Shelf *cover_layer(const Limits *limits, Shelf *under, Shelf *over)
{
    if (!under || !over)
        return under ? under : over;
    Shelf *both = keep_zeros(limits->file, limits->packet_count, sizeof *both);
    for (size_t i = 0; i < limits->packet_count; i++)
        both[i] = cover_shelf(limits->file, under[i], over[i]);
    return both;
}

const Limits *limits_for(LimitsFile *file, const char *satellite, const Telemetry *telemetry)
{
    if (!file || !telemetry)
        return NULL;
    const GPtrArray *own_rows = scoped_rows_for(file->own_rows, satellite, g_direct_hash, g_direct_equal);
    Limits wanted = {telemetry->kin, own_rows, file, telemetry->packet_count, NULL};
    Limits *limits = g_hash_table_lookup(file->limits, &wanted);
    if (limits)
        return limits;
    Shelf **blank = g_hash_table_lookup(file->blank_by_kin, telemetry->kin);
    if (!blank) {
        blank = make_layers(file, file->blank_rows, telemetry);
        g_hash_table_insert(file->blank_by_kin, (void *)telemetry->kin, blank);
    }
    limits = g_memdup2(&wanted, sizeof wanted);
    Shelf **layers = limits->layers = make_layers(file, own_rows, telemetry);
    for (guint set = 0; set < file->set_names->len; set++) {
        Shelf *inherited = set == LIMITS_DEFAULT_SET ? NULL : layers[LIMITS_DEFAULT_SET];
        layers[set] = cover_layer(limits, inherited, cover_layer(limits, blank[set], layers[set]));
    }
    g_hash_table_add(file->limits, limits);
    return limits;
}

bool limits_find_set(const Limits *limits, const char *name, size_t *set)
{
    return find_set(limits ? limits->file : NULL, name, set);
}

bool limits_require_set(const Limits *limits, Cell cell, size_t *set)
{
    if (limits_find_set(limits, cell.text, set))
        return true;
    if (!limits)
        return cell_fault(cell, "unknown limit set: the satellite has no limits");
    const GPtrArray *names = limits->file->set_names;
    Hint hint = hint_start(cell.input, cell.text);
    for (guint i = 0; i < names->len && hint_offer(&hint, names->pdata[i]); i++) {
    }
    return cell_fault(cell, "%s has no such limit set%s", limits->file->path, hint_text(&hint));
}

const char *limits_set_name(const Limits *limits, size_t set)
{
    return limits ? limits->file->set_names->pdata[set] : "default";
}

const Limit *const *limits_of_packet(const Limits *limits, size_t set, const Packet *packet, size_t *count)
{
    Shelf shelf = limits && limits->layers[set] ? limits->layers[set][packet->index] : (Shelf){0};
    *count = shelf.count;
    return shelf.limits;
}

static int compare_index(const void *index, const void *limit)
{
    uint32_t a = *(const uint32_t *)index, b = (*(const Limit *const *)limit)->parameter;
    return (a > b) - (a < b);
}

const Limit *limits_of_parameter(const Limits *limits, size_t set, const Parameter *parameter)
{
    size_t count;
    const Limit *const *all = limits_of_packet(limits, set, parameter->packet, &count);
    const Limit *const *found = count ? bsearch(&parameter->index, all, count, sizeof *all, compare_index) : NULL;
    return found ? *found : NULL;
}

size_t limits_count(const Limits *limits, size_t set)
{
    size_t count = 0;
    for (size_t i = 0; limits && limits->layers[set] && i < limits->packet_count; i++)
        count += limits->layers[set][i].count;
    return count;
}
