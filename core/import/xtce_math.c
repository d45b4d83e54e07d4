/* XTCE's MathOperationCalibrator, which is in postfix notation, as a formula. */
#include "import/xtce.h"

enum { MOST_TOKENS = 100 };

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

/* All operands are made floats, since Lua's integers would wrap. */
static bool push(Import *import, const Element *node, const Item *item, GPtrArray *stack)
{
    const char *text = node->text ? node->text : "";
    Value value;
    if (xml_is(node, "ThisParameterOperand"))
        text = item->decoding ? import_text(import, "(%s)", item->decoding) : "x";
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
        item_keep_raw(import, item, node->place,
                      import_text(import, "satrun cannot follow this %s of its MathOperationCalibrator", node->name));
    else if (stack->len != 1)
        item_keep_raw(import, item, calibrator->place, "its MathOperationCalibrator does not leave one number");
    else
        item_convert_formula(import, item, stack->pdata[0]);
}
