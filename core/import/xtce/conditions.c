/* XTCE's match criteria, which restrict containers, verify commands and decide whether an entry is there. */
#include "import/xtce/xtce.h"

#include <string.h>

static const struct {
    const char *xtce, *sign, *mirrored;
} SIGNS[] = {{"==", "=", "="},   {"!=", "!=", "!="}, {"<", "<", ">"},
             {"<=", "<=", ">="}, {">", ">", "<"},    {">=", ">=", "<="}};

bool xtce_is_earlier(Xtce *xtce, const Element *reference)
{
    return xtce_integer(xtce, reference, xml_attribute(reference, "instance"), 0) != 0;
}

const char *xtce_read_comparison(Xtce *xtce, Element *node, GArray *comparisons)
{
    bool is_short = xml_is(node, "Comparison");
    const Element *left = is_short ? node : xml_child(node, "ParameterInstanceRef");
    const Element *right = is_short ? NULL : xml_next(left);
    const char *sign =
        is_short ? xml_attribute_or(node, "comparisonOperator", "==") : xml_child_text(node, "ComparisonOperator");
    if (!left || !xml_attribute(left, "parameterRef"))
        return _("a condition is not on a parameter");
    Comparison comparison = {.node = node,
                             .target = xtce_target(xtce, left),
                             .other = right ? xtce_target(xtce, right) : (Target){0},
                             .value = is_short ? xml_attribute(node, "value") : xml_child_text(node, "Value"),
                             .calibrated = xml_flag(left, "useCalibratedValue", true),
                             .other_calibrated = xml_flag(right, "useCalibratedValue", true)};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS); i++)
        if (g_strcmp0(SIGNS[i].xtce, sign) == 0)
            comparison.sign = SIGNS[i].sign;
    if (!comparison.target.parameter || (right && !comparison.other.parameter))
        return import_text(xtce->import, _("there is no parameter %s"),
                           comparison.target.parameter ? comparison.other.name : comparison.target.name);
    if (!comparison.sign || !(comparison.value || right))
        return import_text(xtce->import, _("a condition on %s lacks its operator or value"), comparison.target.name);
    if (xtce_is_earlier(xtce, left) || xtce_is_earlier(xtce, right))
        return import_text(xtce->import, _("it depends on an earlier value of %s"),
                           xtce_is_earlier(xtce, left) ? comparison.target.name : comparison.other.name);
    g_array_append_val(comparisons, comparison);
    return NULL;
}

static bool is_same_target(Target left, Target right)
{
    return left.parameter == right.parameter && g_str_equal(left.name, right.name);
}

static const char *read_alternatives(Xtce *xtce, Element *list, GArray *comparisons)
{
    guint first = comparisons->len, branches = 0;
    const char *flaw = xtce_read_criteria(xtce, list, comparisons);
    for (const Element *branch = list->child; branch; branch = branch->next)
        branches++;
    for (guint i = first; i < comparisons->len && branches > 1 && !flaw; i++) {
        Comparison *each = &g_array_index(comparisons, Comparison, i);
        each->alternative = i > first;
        if (comparisons->len - first != branches || each->sign[0] != '=' || !each->value ||
            !is_same_target(each->target, g_array_index(comparisons, Comparison, first).target))
            flaw = _("its ORedConditions are more than a choice of values for one parameter");
    }
    if (flaw)
        g_array_set_size(comparisons, first);
    return flaw;
}

const char *xtce_read_criteria(Xtce *xtce, Element *criteria, GArray *comparisons)
{
    static const char *const LISTS[] = {"ComparisonList", "BooleanExpression", "ANDedConditions", NULL};
    static const char *const OTHERS[] = {"CustomAlgorithm", "NextContainer", NULL};
    const char *first_flaw = NULL;
    for (Element *node = criteria ? criteria->child : NULL; node; node = node->next) {
        const char *flaw;
        if (xml_is(node, "Comparison") || xml_is(node, "Condition"))
            flaw = xtce_read_comparison(xtce, node, comparisons);
        else if (xml_is(node, "ORedConditions"))
            flaw = read_alternatives(xtce, node, comparisons);
        else if (g_strv_contains(LISTS, node->name))
            flaw = xtce_read_criteria(xtce, node, comparisons);
        else if (g_strv_contains(OTHERS, node->name))
            flaw = import_text(xtce->import, _("it depends on a %s"), node->name);
        else
            continue;
        xml_see_all(node);
        first_flaw = first_flaw ? first_flaw : flaw;
    }
    return first_flaw;
}

const char *xtce_value(Import *import, const Item *item, const char *text)
{
    if (!text || item->type == FIELD_STRING)
        return text;
    text = g_strstrip((char *)import_copy(import, text, strlen(text)));
    if (conversion_find_label(item->parsed, text))
        return text;
    if (item->type == FIELD_BYTES)
        return text[0] && !g_str_has_prefix(text, "0x") ? import_text(import, "0x%s", text) : text;
    bool is_true = g_ascii_strcasecmp(text, "true") == 0;
    if (is_true || g_ascii_strcasecmp(text, "false") == 0)
        return is_true ? "1" : "0";
    int radix = g_str_has_prefix(text, "0b") ? 2 : g_str_has_prefix(text, "0o") ? 8 : 0;
    guint64 number;
    if (radix && g_ascii_string_to_unsigned(text + 2, radix, 0, UINT64_MAX, &number, NULL))
        return import_number(import, value_integer(number));
    return text;
}

const char *xtce_raw_condition(Import *import, const Comparison *comparison, Item *item, Condition *condition)
{
    const char *name = comparison->target.name;
    if (!item || !comparison->value)
        return import_text(import, item ? _("%s is compared with another parameter") : _("%s is not in the packet"),
                           name);
    *condition = (Condition){item, comparison->sign, xtce_value(import, item, comparison->value)};
    const Label *label = conversion_find_label(item->parsed, condition->raw);
    Value raw;
    if (!item_is_number(item) || (!comparison->calibrated && !item->decoding && value_parse(condition->raw, &raw)))
        return NULL;
    if (label && label->high == UINT64_MAX && condition->sign[0] == '=') {
        *condition = (Condition){item, ">=", import_number(import, value_integer(label->low))};
        return NULL;
    }
    if (!label && !item->unconverted && !item_is_calibrated(item))
        return NULL;
    raw = item_raw(import, item, condition->raw);
    if (raw.kind == VALUE_NONE || (item->decoding && (!comparison->calibrated || strpbrk(condition->sign, "<>"))))
        return import_text(import, _("no raw value of %s stands for '%s'"), name, comparison->value);
    condition->raw = import_number(import, raw);
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNS) && item_falls(item, raw); i++)
        if (g_str_equal(SIGNS[i].sign, comparison->sign))
            condition->sign = SIGNS[i].mirrored;
    return NULL;
}

bool xtce_is_same_value(const char *left, const char *right)
{
    Value a, b;
    return value_parse(left, &a) && value_parse(right, &b) ? value_same(a, b) : g_str_equal(left, right);
}

/* In a match, all = on one item are alternatives. So a second choice of values can only narrow the first. */
static void require_choice(Builder *builder, const Condition *choice, guint count)
{
    Definition *packet = builder->definition;
    bool narrows = false, remains = false;
    for (guint i = packet->conditions->len; choice->sign[0] == '=' && i--;) {
        const Condition *earlier = &g_array_index(packet->conditions, Condition, i);
        if (earlier->item != choice->item || earlier->sign[0] != '=')
            continue;
        bool shared = false;
        for (guint c = 0; c < count; c++)
            shared |= xtce_is_same_value(earlier->raw, choice[c].raw);
        narrows = true;
        remains |= shared;
        if (!shared)
            g_array_remove_index(packet->conditions, i);
    }
    if (narrows && !remains)
        definition_leave_out(
            packet, import_text(builder->import, _("its conditions on %s exclude each other"), choice->item->name));
    for (guint c = 0; c < count && !narrows; c++)
        packet_require(packet, choice[c].item, choice[c].sign, choice[c].raw);
}

void xtce_restrict_packet(Builder *builder)
{
    const GArray *all = builder->restrictions;
    g_autoptr(GArray) choice = g_array_new(FALSE, FALSE, sizeof(Condition));
    for (guint i = 0; i < all->len && import_step(builder->import, builder->definition->place, 0); i++) {
        const Comparison *comparison = &g_array_index(all, Comparison, i);
        Condition condition;
        const char *flaw =
            xtce_raw_condition(builder->import, comparison, builder_find(builder, comparison->target), &condition);
        definition_leave_out(builder->definition, flaw);
        if (!flaw)
            g_array_append_val(choice, condition);
        if (choice->len && (i + 1 == all->len || !comparison[1].alternative)) {
            require_choice(builder, (const Condition *)choice->data, choice->len);
            g_array_set_size(choice, 0);
        }
    }
}
