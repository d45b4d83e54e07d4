/* Each line as an expression of every type. Binding its variables first must not change what it gives. */
#include "expression/expression.h"

#include <string.h>

static bool find(G_GNUC_UNUSED void *context, char sign, const char *name, Reference *reference)
{
    *reference = (Reference){.kind = sign == '$' ? REFERENCE_VARIABLE : REFERENCE_PARAMETER, .index = name[0] - 'a'};
    return name[0] >= 'a' && name[0] <= 'f' && (!name[1] || g_str_equal(name + 1, "-1"));
}

static void report(G_GNUC_UNUSED void *context, Cell cell, G_GNUC_UNUSED char sign, const char *name)
{
    cell_fault(cell, "%s is unknown", name);
}

static Datum read_name(G_GNUC_UNUSED void *context, const Reference *reference)
{
    const Datum values[] = {{.value = value_integer(0)},         {.value = value_decimal(-33, -1)},
                            {value_integer(12), .text = "0012"}, {.value = value_text("A5\xFF", 3)},
                            {.value = value_real(1e308 * 10)},   {.value = value_none()}};
    return values[reference->index];
}

static void evaluate(Input *input, const Expression *expression)
{
    const Evaluation evaluation = {read_name, NULL, scratch_of(input)};
    Datum direct, after_binding;
    if (!expression || !expression_evaluate(expression, &evaluation, &direct, NULL))
        return;
    const Expression *bound = expression_bind(expression, REFERENCE_VARIABLE, &evaluation, NULL);
    g_assert(bound && expression_evaluate(bound, &evaluation, &after_binding, NULL));
    g_assert(value_same(direct.value, after_binding.value));
    g_autofree char *text = datum_to_text(direct);
    g_assert(g_utf8_validate(text, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Input) input = input_new();
    input_supply(input, "a", (Bytes){data, size});
    input_forbid_disk(input);
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const ExpressionNames names = {NULL, find, report, size % 3, NULL};
    for (char **line = lines; *line; line++) {
        Cell cell = {input, {"p", 1}, "value", *line, size % 2};
        const Expression *expression = NULL;
        for (DatumType type = DATUM_NUMBER; type <= DATUM_BYTES; type++)
            if (expression_read(cell, type, &names, &expression))
                evaluate(input, expression);
        evaluate(input, expression_read_any(cell, false, &names));
        evaluate(input, expression_read_prose(cell, &names));
        expression_read_literal(cell, &(Datum){0});
    }
    g_free(input_messages(input));
    return 0;
}
