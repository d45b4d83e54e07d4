/* The XTCE calibrators that become formulas: math operations, which are in postfix notation, and contexts. */
#include "import/xtce/xtce.h"

enum { MOST_TOKENS = 100, MOST_FORMULA_BYTES = 60000 };

/* Each becomes: before, the first operand, between and the second operand if it takes two, and after. */
static const struct {
    const char *name, *before, *between, *after;
} OPERATORS[] = {
    {"+", "(", " + ", ")"},       {"-", "(", " - ", ")"},       {"*", "(", " * ", ")"},
    {"/", "(", " / ", ")"},       {"^", "(", " ^ ", ")"},       {"ln", "ln(", NULL, ")"},
    {"log", "log10(", NULL, ")"}, {"e^x", "exp(", NULL, ")"},   {"1/x", "(1 / ", NULL, ")"},
    {"abs", "abs(", NULL, ")"},   {"sin", "sin(", NULL, ")"},   {"cos", "cos(", NULL, ")"},
    {"tan", "tan(", NULL, ")"},   {"asin", "asin(", NULL, ")"}, {"acos", "acos(", NULL, ")"},
    {"atan", "atan(", NULL, ")"},
};

/* False if it is unknown, or lacks an operand. */
static bool apply(Import *import, const char *name, GPtrArray *stack)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
        const char *between = OPERATORS[i].between;
        if (!g_str_equal(OPERATORS[i].name, name) || stack->len < (between ? 2U : 1U))
            continue;
        const char *second = between ? g_ptr_array_steal_index(stack, stack->len - 1) : "";
        void **top = &stack->pdata[stack->len - 1];
        *top = (char *)import_text(import, "%s%s%s%s%s", OPERATORS[i].before, (const char *)*top,
                                   between ? between : "", second, OPERATORS[i].after);
        return true;
    }
    return false;
}

static const char *raw_formula(Import *import, const Item *item)
{
    return item->decoding ? import_text(import, "(%s)", item->decoding) : "x";
}

/* All operands are made floats, since Lua's integers would wrap. */
static bool push(Import *import, const Element *node, const Item *item, GPtrArray *stack)
{
    const char *text = node->text ? node->text : "";
    Value value;
    if (xml_is(node, "ThisParameterOperand"))
        text = raw_formula(import, item);
    else if (xml_is(node, "ValueOperand") && value_parse(text, &value))
        text = import_number(import, value);
    else
        return xml_is(node, "Operator") && apply(import, text, stack);
    g_ptr_array_add(stack, (char *)import_text(import, "(%s + 0.0)", text));
    return true;
}

void xtce_read_math(Import *import, Element *calibrator, Item *item)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    const Element *node = calibrator->child;
    for (int count = 0; node && count < MOST_TOKENS; node = node->next, count++)
        if (!xml_is(node, "AncillaryDataSet") && !push(import, node, item, stack))
            break;
    xml_see_all(calibrator);
    if (node)
        item_keep_raw(
            import, item, node->place,
            import_text(import, _("satrun cannot follow this %s of its MathOperationCalibrator"), node->name));
    else if (stack->len != 1)
        item_keep_raw(import, item, calibrator->place, _("its MathOperationCalibrator does not leave one number"));
    else
        item_convert_formula(import, item, stack->pdata[0]);
}

static bool append_polynomial(Import *import, const Element *calibrator, const char *x, GString *formula)
{
    Polynomial polynomial = {0};
    if (!xtce_read_terms(xml_child(calibrator, "PolynomialCalibrator"), &polynomial) || !polynomial.count)
        return false;
    g_string_append(formula, polynomial_formula(import, &polynomial, x));
    return true;
}

/* A parameter has no calibrated value yet when its own context is tested, so useCalibratedValue makes no difference. */
static bool append_match(Xtce *xtce, Element *match, const char *x, Item *item, GString *formula)
{
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(Comparison));
    if (xtce_read_criteria(xtce, match, comparisons))
        return false;
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *each = &g_array_index(comparisons, Comparison, i);
        Value value;
        item->source = item->source ? item->source : each->target.parameter;
        if (each->target.parameter != item->source || each->target.name != xtce_name(each->target.parameter) ||
            each->alternative || !each->value || !value_parse(each->value, &value))
            return false;
        g_string_append_printf(formula, "%s %s %s and ", x,
                               each->sign[0] == '='   ? "=="
                               : each->sign[0] == '!' ? "~="
                                                      : each->sign,
                               import_number(xtce->import, value));
    }
    return comparisons->len > 0;
}

void xtce_read_contexts(Xtce *xtce, Element *list, const Element *fallback, Item *item)
{
    Import *import = xtce->import;
    const char *x = raw_formula(import, item);
    g_autoptr(GString) formula = g_string_new(NULL);
    bool sound = true;
    XML_EACH (context, list, "ContextCalibrator") {
        sound = sound && append_match(xtce, xml_child(context, "ContextMatch"), x, item, formula) &&
                append_polynomial(import, xml_child(context, "Calibrator"), x, formula);
        g_string_append(formula, " or ");
    }
    if (fallback)
        sound = sound && append_polynomial(import, fallback, x, formula);
    else
        g_string_append(formula, x);
    xml_see_all(list);
    if (sound && formula->len <= MOST_FORMULA_BYTES)
        item_convert_formula(import, item, formula->str);
    else
        item_keep_raw(import, item, list->place,
                      _("its ContextCalibratorList is more than polynomials for ranges of its own raw value"));
}

bool xtce_read_terms(const Element *calibrator, Polynomial *polynomial)
{
    bool sound = true;
    XML_EACH (term, calibrator, "Term") {
        Value power;
        Wide whole;
        sound &= value_parse(xml_attribute_or(term, "exponent", ""), &power) && value_to_integer(power, &whole) &&
                 whole >= 0 && is_modest(whole) &&
                 polynomial_add(polynomial, whole, xml_attribute(term, "coefficient"));
    }
    return sound;
}
