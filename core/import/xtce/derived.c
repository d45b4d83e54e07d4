/* A MathAlgorithm becomes a derived parameter of each packet that holds all its operands. */
#include "import/xtce/xtce.h"

#include <string.h>

enum { MOST_TOKENS = 200, LONGEST_TERM = 8192 };

/* Without marking it as seen. */
static Element *operation_of(const Element *algorithm)
{
    Element *child = xml_is(algorithm, "MathAlgorithm") ? algorithm->child : NULL;
    while (child && !xml_is(child, "MathOperation"))
        child = child->next;
    return child;
}

static void index_algorithm(Xtce *xtce, Element *algorithm)
{
    const Element *operation = operation_of(algorithm);
    for (const Element *node = operation ? operation->child : NULL; node; node = node->next) {
        Element *parameter = xml_is(node, "ParameterInstanceRefOperand") ? xtce_target(xtce, node).parameter : NULL;
        GPtrArray *readers = g_hash_table_lookup(xtce->algorithms, parameter);
        if (parameter && !readers)
            g_hash_table_insert(xtce->algorithms, parameter, readers = g_ptr_array_new());
        if (parameter && (!readers->len || readers->pdata[readers->len - 1] != algorithm))
            g_ptr_array_add(readers, algorithm);
    }
}

void xtce_index_algorithms(Xtce *xtce)
{
    const GPtrArray *systems = xtce->all[XTCE_SYSTEM];
    for (guint i = 0; i < systems->len; i++)
        XML_EACH (set, xml_child(systems->pdata[i], "TelemetryMetaData"), "AlgorithmSet")
            for (Element *algorithm = set->child; algorithm; algorithm = algorithm->next)
                index_algorithm(xtce, algorithm);
}

/* False if it is unknown, or lacks an operand. */
static bool apply(Import *import, const char *name, GArray *stack)
{
    static const char *const SAME[] = {"abs", "ln", "sin", "cos", "tan", "asin", "acos", "atan", NULL};
    if (!stack->len)
        return false;
    Term *top = &g_array_index(stack, Term, stack->len - 1), last = *top;
    const char *function = g_strv_contains(SAME, name) ? name
                           : g_str_equal(name, "log")  ? "log10"
                           : g_str_equal(name, "e^x")  ? "exp"
                                                       : NULL;
    if (function) {
        *top = term_call(import, function, last, NULL, true);
    } else if (g_str_equal(name, "1/x")) {
        *top = term_combine(import, (Term){"1", true, 0}, '/', last);
    } else if (stack->len > 1 && name[0] && !name[1] && strchr("+-*/^", *name)) {
        top[-1] =
            *name == '^' ? term_call(import, "pow", top[-1], &last, true) : term_combine(import, top[-1], *name, last);
        g_array_set_size(stack, stack->len - 1);
    } else {
        return false;
    }
    return strlen(g_array_index(stack, Term, stack->len - 1).text) <= LONGEST_TERM;
}

static bool push(Builder *builder, const Element *node, GArray *stack)
{
    Import *import = builder->import;
    const char *text = node->text ? node->text : "";
    Value value;
    Term term;
    if (xml_is(node, "ValueOperand") && value_parse(text, &value)) {
        term = (Term){import_number(import, value), true, value_to_double(value) < 0};
    } else if (xml_is(node, "ParameterInstanceRefOperand")) {
        const Item *item = builder_find(builder, xtce_target(builder->xtce, node));
        bool is_raw = !xml_flag(node, "useCalibratedValue", true);
        if (!item || (item->unconverted && !is_raw) || xtce_is_earlier(builder->xtce, node))
            return false;
        term = derived_operand(import, item, is_raw);
    } else {
        return xml_is(node, "TriggerSet") || xml_is(node, "AncillaryDataSet") ||
               (xml_is(node, "Operator") && apply(import, text, stack));
    }
    g_array_append_val(stack, term);
    return true;
}

/* One that cannot be followed in any packet stays unseen, and is listed for that. */
static void add_algorithm(Builder *builder, Element *algorithm)
{
    Xtce *xtce = builder->xtce;
    const Element *operation = operation_of(algorithm);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Term));
    int count = 0;
    for (const Element *node = operation->child; node; node = node->next)
        if (++count > MOST_TOKENS || !push(builder, node, stack))
            return;
    Element *output =
        stack->len == 1 ? xtce_resolve(xtce, XTCE_PARAMETER, operation, "outputParameterRef", false) : NULL;
    Element *type = output ? xtce_resolve(xtce, XTCE_PARAMETER_TYPE, output, "parameterTypeRef", false) : NULL;
    bool is_whole = xml_is(type, "IntegerParameterType");
    if ((!is_whole && !xml_is(type, "FloatParameterType")) ||
        builder_find(builder, (Target){output, xtce_name(output)}))
        return;
    Term term = g_array_index(stack, Term, 0);
    term.is_float = true;
    Item *item = derived_add(builder->import, builder->definition,
                             &(Item){.name = xtce_name(output),
                                     .unit = xtce_unit(xtce, type),
                                     .description = xtce_description(output) ?: xtce_description(algorithm),
                                     .scope = xtce_scope(output),
                                     .source = output,
                                     .place = algorithm->place,
                                     .type = is_whole ? FIELD_INT : FIELD_FLOAT},
                             (is_whole ? term_truncate(builder->import, term) : term).text);
    g_hash_table_insert(builder->latest, (char *)item->name, item);
    xml_see_all(xtce_encoding(xtce, type));
    xtce_read_alarms(xtce, type, item);
    xtce_note_alarm_conditions(builder, type, item);
    xml_see_all(algorithm);
}

void xtce_add_algorithms(Builder *builder)
{
    const GPtrArray *items = builder->definition->items;
    for (guint i = 0; i < items->len; i++) {
        const GPtrArray *readers =
            g_hash_table_lookup(builder->xtce->algorithms, ((const Item *)items->pdata[i])->source);
        for (guint r = 0; readers && r < readers->len && import_step(builder->import, builder->definition->place, 0);
             r++)
            add_algorithm(builder, readers->pdata[r]);
    }
}
