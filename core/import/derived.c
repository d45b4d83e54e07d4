/* Until names are settled, an expression has an item's index in their place, as in @{12} or @{12.raw}. */
#include "import/derived.h"

#include "dictionary/derived.h"

#include <string.h>

Term derived_operand(Import *import, const Item *item, bool is_raw)
{
    is_raw &= item->conversion != NULL;
    return (Term){import_text(import, "@{%u%s}", item->index, is_raw ? ".raw" : ""),
                  item->type == FIELD_FLOAT || (!is_raw && item_is_calibrated(item)), 0};
}

Item *derived_add(Import *import, Definition *packet, const Item *model, const char *expression)
{
    Item item = *model;
    item.expression = expression;
    item.length = amount_fixed(64);
    item.order = FIELD_BE;
    return layout_add(import, packet, &(Position){AT_START, NULL, 0}, &item);
}

static bool find_any(G_GNUC_UNUSED void *context, G_GNUC_UNUSED char sign, const char *name, Reference *reference)
{
    *reference = (Reference){REFERENCE_PARAMETER, 0, .type = DATUM_NUMBER};
    return !strchr(name, '}');
}

const Expression *derived_parse(Import *import, const char *text)
{
    const Expression *expression = NULL;
    expression_read((Cell){import->scratch, NOWHERE, "expression", text, false}, DATUM_NUMBER,
                    &(ExpressionNames){.find = find_any}, &expression);
    return expression;
}

static const char *input_flaw(Import *import, const Item *input, bool is_raw)
{
    if (!input->kept)
        return import_text(import, _("it depends on %s, which is left out or comes later"), input->name);
    if (!item_is_number(input) || input->step || input->later_offsets)
        return import_text(import, _("it depends on %s, which is not a single number"), input->name);
    if (is_raw && input->decoding)
        return import_text(import, _("it depends on the raw value of %s, which satrun has only as bits"), input->name);
    if (strchr(input->name, '}') || g_str_has_suffix(input->name, ".raw") ||
        strlen(input->name) + strlen(".raw") > EXPRESSION_LONGEST_NAME)
        return import_text(import, _("the name %s cannot stand in an expression"), input->name);
    return NULL;
}

const char *derived_settle(Import *import, Item *item, const GPtrArray *items)
{
    size_t faults = input_fault_count(import->scratch);
    if (item->flaw)
        return item->flaw;
    if (!strchr(item->expression, '@'))
        return _("it depends on no parameter");
    if (!derived_parse(import, item->expression))
        return input_fault_count(import->scratch) > faults ? import_scratch_fault(import) : _("it is no arithmetic");
    g_autoptr(GString) text = g_string_new(NULL);
    const char *rest = item->expression;
    for (char *at, *end; (at = strchr(rest, '@')); rest = strchr(end, '}') + 1) {
        const Item *input = items->pdata[g_ascii_strtoull(at + strlen("@{"), &end, 10)];
        const char *flaw = input_flaw(import, input, *end == '.');
        if (flaw)
            return flaw;
        item->readings += input->expression ? 1 + input->readings : 0;
        g_string_append_len(text, rest, at - rest);
        g_string_append_printf(text, expression_is_name(input->name) ? "@%s%s" : "@{%s%s}", input->name,
                               *end == '.' ? ".raw" : "");
    }
    item->expression = import_text(import, "%s%s", text->str, rest);
    return item->readings > DERIVED_MOST_READINGS ? _("it reads too many derived parameters") : NULL;
}
