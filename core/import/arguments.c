/* A command's item as a row of arguments.csv. */
#include "import/meaning.h"

#include <string.h>

/* NULL unless a reader would compose the string into other bytes. */
static const char *string_as_hex(Import *import, const Item *item)
{
    if (item->type != FIELD_STRING || import_composed(import, item->fallback) == item->fallback)
        return NULL;
    size_t size;
    g_autofree char *bytes = g_convert(item->fallback, -1, item->encoding ?: "UTF-8", "UTF-8", NULL, &size, NULL);
    return bytes ? import_hex(import, (Bytes){(const uint8_t *)bytes, size}) : NULL;
}

/* In double quotes, unless nothing in it could be trimmed or taken for an expression. */
static const char *literal_cell(Import *import, const Item *item)
{
    static const char PLAIN[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_./:- ";
    const char *text = item->fallback;
    if (!text)
        return NULL;
    const char *hex = item->fallback_is_hex ? text : string_as_hex(import, item);
    if (hex)
        return import_text(import, "hex(%s)", hex);
    bool is_plain = item->type == FIELD_STRING
                        ? !text[strspn(text, PLAIN)] && text[0] != ' ' && !g_str_has_suffix(text, " ")
                        : !strpbrk(text, "$\"");
    if (is_plain && text[0])
        return text;
    g_autoptr(GString) quoted = g_string_new(text);
    g_string_replace(quoted, "\"", "\"\"", 0);
    return import_text(import, "\"%s\"", quoted->str);
}

static const char *default_cell(Import *import, const Item *item)
{
    Amount by = item->measure;
    if (item->copies)
        return import_text(import, "${%s}", item->copies->name);
    if (!by.of)
        return literal_cell(import, item);
    const char *size = import_text(import, "size(${%s})", by.of->name);
    if (by.factor == 8 && by.constant % 8 == 0)
        return by.constant ? import_text(import, "%s%+jd", size, (intmax_t)-by.constant / 8) : size;
    return import_text(import, "(8*%s%+jd)/%jd", size, (intmax_t)-by.constant, (intmax_t)by.factor);
}

void item_argument_cells(Import *import, const Item *item, const char *cells[ARGUMENT_COLUMN_COUNT])
{
    const char *offset = import_number(import, value_integer(item->at.bits));
    if (item->at.anchor == AT_ITEM_END)
        offset = import_text(import, item->at.bits ? "after(%s)+%s" : "after(%s)", item->at.item->name, offset);
    uint32_t length = item_field(item).bit_length;
    const char *all[ARGUMENT_COLUMN_COUNT] = {
        item->name,
        offset,
        length ? import_number(import, value_integer(length)) : NULL,
        FIELD_TYPE_NAMES[item->type],
        item->order == FIELD_BE ? NULL : FIELD_ORDER_NAMES[item->order],
        item->choices ? item->choices : item->conversion,
        item->least,
        item->most,
        default_cell(import, item),
        item->fixed || item->copies || item->measure.of ? "yes" : NULL,
        item->counter     ? item->counter->name
        : item->uncounted ? "*"
                          : NULL,
        item->encoding,
    };
    for (size_t i = 0; i < ARGUMENT_COLUMN_COUNT; i++)
        cells[i] = all[i] ? all[i] : "";
}

void item_read_as_argument(Import *import, const Item *item, Argument *argument)
{
    static const Column COLUMNS[] = {ARGUMENT_COLUMNS};
    const char *cells[ARGUMENT_COLUMN_COUNT];
    item_argument_cells(import, item, cells);
    argument_from_row(&(Row){.input = import->scratch, .columns = COLUMNS, .texts = cells}, NULL, argument);
}

const char *item_try_as_argument(Import *import, const Item *item, Value *fallback_raw)
{
    if (item->conversion && !item->parsed)
        return _("its conversion has no inverse");
    Item alone = *item;
    alone.name = "value";
    alone.at = (Position){0};
    alone.fixed = false;
    Argument argument;
    item_read_as_argument(import, &alone, &argument);
    *fallback_raw = argument.fallback_raw;
    return argument.faulty ? import_scratch_fault(import) : NULL;
}
