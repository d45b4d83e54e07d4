/* AlarmConditions. They are first written as one expression that gives the Level. If that depends only on the
 * parameter's own value, and the good values form a range, they become its limits. Otherwise the expression becomes the
 * derived parameter NAME_alarm, which has the limits. */
#include "import/xtce/xtce.h"

#include <string.h>

enum { MOST_COMPARISONS = 32 };

typedef struct {
    Builder *builder;
    Item *item;
    GArray *edges; /* the Values that it is compared with */
    bool reads_others;
    int comparisons;
    const char *flaw;
} Alarm;

/* Each part is 1 if it holds, and else 0. */
static const char *join(Import *import, const char *function, const char *left, const char *right)
{
    return left && right ? import_text(import, "%s(%s|%s)", function, left, right) : left ? left : right;
}

static const char *compare(Alarm *alarm, const char *left, const char *sign, const char *right)
{
    Import *import = alarm->builder->import;
    if (++alarm->comparisons > MOST_COMPARISONS)
        alarm->flaw = _("it has too many conditions");
    const char *order = import_text(import, "sign(%s - %s)", *sign == '<' ? right : left, *sign == '<' ? left : right);
    if (*sign == '=' || *sign == '!')
        return import_text(import, *sign == '=' ? "1 - abs(%s)" : "abs(%s)", order);
    return import_text(import, sign[1] ? "min(%s + 1|1)" : "max(%s|0)", order);
}

static const char *compare_number(Alarm *alarm, const char *left, const char *sign, Value number)
{
    g_array_append_val(alarm->edges, number);
    return compare(alarm, left, sign, import_number(alarm->builder->import, number));
}

static const char *compare_label(Alarm *alarm, const Item *item, const char *left, const char *sign, const Label *first)
{
    Import *import = alarm->builder->import;
    size_t count;
    const Label *labels = conversion_labels(item->parsed, &count);
    const char *any = NULL;
    if (strpbrk(sign, "<>"))
        return compare_number(
            alarm, left, sign,
            value_integer(g_str_equal(sign, "<=") || g_str_equal(sign, ">") ? first->high : first->low));
    for (const Label *label = first; label < labels + count && !alarm->flaw; label++)
        if (label->name == first->name)
            any = join(import, "max", any,
                       label->low == label->high
                           ? compare_number(alarm, left, "=", value_integer(label->low))
                           : join(import, "min", compare_number(alarm, left, ">=", value_integer(label->low)),
                                  compare_number(alarm, left, "<=", value_integer(label->high))));
    return *sign == '!' && any ? import_text(import, "1 - (%s)", any) : any;
}

static const Item *find_input(Alarm *alarm, Target target, bool calibrated)
{
    Import *import = alarm->builder->import;
    /* The parameter may stand in the packet several times. */
    bool is_own = target.parameter == alarm->item->source && g_str_equal(target.name, alarm->item->name);
    const Item *item = is_own ? alarm->item : builder_find(alarm->builder, target);
    if (!item)
        alarm->flaw = import_text(import, _("%s is not in the packet"), target.name);
    else if (!item_is_number(item) || (item->unconverted && calibrated))
        alarm->flaw =
            import_text(import, _("it depends on %s, which is no number or keeps its raw value"), target.name);
    alarm->reads_others |= !is_own || (!calibrated && item_is_calibrated(item));
    return alarm->flaw ? NULL : item;
}

static const char *read_comparison(Alarm *alarm, Element *node)
{
    Import *import = alarm->builder->import;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Comparison));
    if ((alarm->flaw = xtce_read_comparison(alarm->builder->xtce, node, found)))
        return NULL;
    const Comparison *comparison = (const Comparison *)found->data;
    const Item *item = find_input(alarm, comparison->target, comparison->calibrated);
    if (!item)
        return NULL;
    const char *left = derived_operand(import, item, !comparison->calibrated).text;
    if (!comparison->value) {
        bool calibrated = comparison->other_calibrated;
        const Item *other = find_input(alarm, comparison->other, calibrated);
        alarm->reads_others = true;
        return other ? compare(alarm, left, comparison->sign, derived_operand(import, other, !calibrated).text) : NULL;
    }
    const char *text = xtce_value(import, item, comparison->value);
    const Label *label = comparison->calibrated ? conversion_find_label(item->parsed, text) : NULL;
    Value number;
    if (label)
        return compare_label(alarm, item, left, comparison->sign, label);
    if (value_parse(text, &number))
        return compare_number(alarm, left, comparison->sign, number);
    alarm->flaw = import_text(import, _("%s cannot be compared with '%s'"), item->name, text);
    return NULL;
}

/* NULL if it has no condition. */
static const char *read_conditions(Alarm *alarm, const Element *list)
{
    static const char *const LISTS[] = {"ComparisonList", "BooleanExpression", "ANDedConditions", "ORedConditions",
                                        NULL};
    const char *all = NULL;
    for (Element *node = list ? list->child : NULL; node && !alarm->flaw; node = node->next) {
        const char *one = NULL;
        if (xml_is(node, "Comparison") || xml_is(node, "Condition"))
            one = read_comparison(alarm, node);
        else if (g_strv_contains(LISTS, node->name))
            one = read_conditions(alarm, node);
        else
            alarm->flaw = import_text(alarm->builder->import, _("it depends on a %s"), node->name);
        all = join(alarm->builder->import, xml_is(list, "ORedConditions") ? "max" : "min", all, one);
    }
    return all;
}

static Datum read_probe(void *value, G_GNUC_UNUSED const Reference *reference)
{
    return (Datum){.value = *(const Value *)value};
}

typedef struct {
    Value from, to; /* an edge itself, or the stretch between two, which are not part of it; no value for no end */
    Wide level;
} Stretch;

static void add_stretch(const Item *item, const Expression *levels, Stretch stretch, GArray *stretches)
{
    Value half = value_decimal(5, -1), one = value_integer(1), least, most;
    bool is_edge = value_same(stretch.from, stretch.to);
    Value probe = stretch.from.kind == VALUE_NONE ? value_subtract(stretch.to, one)
                  : stretch.to.kind == VALUE_NONE ? value_add(stretch.from, one)
                                                  : value_multiply(value_add(stretch.from, stretch.to), half);
    Field field = item_field(item);
    Wide whole;
    if (item_is_integer(item) && !item_is_calibrated(item) && conversion_range(NULL, &field, &least, &most) &&
        (value_compare(stretch.to, least) < (is_edge ? ORDER_EQUAL : ORDER_GREATER) ||
         value_compare(most, stretch.from) < (is_edge ? ORDER_EQUAL : ORDER_GREATER) ||
         (value_to_integer(stretch.from, &whole) && value_same(value_add(stretch.from, one), stretch.to))))
        return;
    Datum level;
    if (expression_evaluate(levels, &(Evaluation){read_probe, &probe, NULL}, &level, NULL) &&
        value_to_integer(level.value, &stretch.level))
        g_array_append_val(stretches, stretch);
}

/* False unless the stretches up to `level` are all together. */
static bool bound_level(const GArray *stretches, Level level, const Stretch **first, const Stretch **last)
{
    *first = *last = NULL;
    for (const Stretch *each = (const Stretch *)stretches->data;
         each < (const Stretch *)stretches->data + stretches->len; each++) {
        if (each->level > level)
            continue;
        if (*last && *last != each - 1)
            return false;
        *first = *first ? *first : each;
        *last = each;
    }
    return *first;
}

static int compare_values(const void *left, const void *right)
{
    return value_compare(*(const Value *)left, *(const Value *)right);
}

static bool add_as_limits(const Alarm *alarm, const char *text, Place place, Bounds bounds)
{
    Import *import = alarm->builder->import;
    const Expression *levels = alarm->reads_others || alarm->item->bounds ? NULL : derived_parse(import, text);
    if (!levels)
        return false;
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
    g_array_sort(alarm->edges, compare_values);
    Value before = value_none();
    for (guint i = 0; i < alarm->edges->len; i++) {
        Value edge = g_array_index(alarm->edges, Value, i);
        if (value_same(before, edge))
            continue;
        add_stretch(alarm->item, levels, (Stretch){before, edge, 0}, stretches);
        add_stretch(alarm->item, levels, (Stretch){edge, edge, 0}, stretches);
        before = edge;
    }
    add_stretch(alarm->item, levels, (Stretch){before, value_none(), 0}, stretches);
    const Stretch *ends[BOUND_COUNT], *all = (const Stretch *)stretches->data;
    if (!bound_level(stretches, LEVEL_GREEN, &ends[YELLOW_LOW], &ends[YELLOW_HIGH]) ||
        !bound_level(stretches, LEVEL_YELLOW, &ends[RED_LOW], &ends[RED_HIGH]))
        return false;
    for (int b = 0; b < BOUND_COUNT; b++) {
        bool is_low = b <= YELLOW_LOW, is_red_too = ends[b] == ends[is_low ? RED_LOW : RED_HIGH];
        if (ends[b] == (is_low ? all : all + stretches->len - 1) || (b != RED_LOW && b != RED_HIGH && is_red_too))
            continue;
        Value edge = is_low ? ends[b]->from : ends[b]->to;
        bounds.values[b] = value_same(ends[b]->from, ends[b]->to)
                               ? edge
                               : item_exclusive_limit(import, alarm->item, place, edge, is_low);
    }
    item_add_bounds(import, alarm->item, place, bounds);
    return true;
}

static void add_as_parameter(const Alarm *alarm, const char *text, Place place, int64_t persistence)
{
    Import *import = alarm->builder->import;
    const char *name = import_text(import, "%s_alarm", alarm->item->name);
    Item *item = derived_add(import, alarm->builder->definition,
                             &(Item){.name = name, .place = place, .type = FIELD_UINT}, text);
    State all[] = {{0, 0, "normal", LEVEL_GREEN, place},
                   {1, 1, "warning", LEVEL_YELLOW, place},
                   {2, 2, "critical", LEVEL_RED, place}};
    g_autoptr(GArray) states = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(State)), all, G_N_ELEMENTS(all));
    item_convert_states(import, item, place, states, NULL);
    ((Bounds *)item->bounds)->persistence = MAX(persistence, 1);
    import_lose(import, place, "the AlarmConditions of %s become the parameter %s, which has the limits",
                alarm->item->name, name);
}

typedef struct {
    Item *item;
    Element *conditions;
} Noted;

void xtce_note_alarm_conditions(Builder *builder, const Element *type, Item *item)
{
    Noted noted = {item, xml_child(xtce_alarm(builder->xtce, type), "AlarmConditions")};
    if (noted.conditions)
        g_ptr_array_add(builder->alarms, memcpy(import_alloc(builder->import, sizeof noted), &noted, sizeof noted));
}

void xtce_add_alarm_conditions(Builder *builder)
{
    Import *import = builder->import;
    for (guint i = 0; i < builder->alarms->len && import_step(import, builder->definition->place, 0); i++) {
        const Noted *noted = builder->alarms->pdata[i];
        Place place = noted->conditions->place;
        g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Value));
        Alarm alarm = {builder, noted->item, .edges = edges};
        const char *text = NULL;
        for (const Element *level = noted->conditions->child; level; level = level->next) {
            const char *holds = read_conditions(&alarm, level);
            bool is_yellow = xml_is(level, "WatchAlarm") || xml_is(level, "WarningAlarm");
            text = join(import, "max", text, holds && !is_yellow ? import_text(import, "2 * (%s)", holds) : holds);
        }
        xml_see_all(noted->conditions);
        int64_t persistence = xtce_integer(builder->xtce, noted->conditions,
                                           xml_attribute(noted->conditions->parent, "minViolations"), 1);
        if (alarm.flaw)
            import_lose(import, place, "the limits of %s are left out: %s", noted->item->name, alarm.flaw);
        else if (text && !add_as_limits(&alarm, text, place, (Bounds){.persistence = persistence}))
            add_as_parameter(&alarm, text, place, persistence);
    }
}
