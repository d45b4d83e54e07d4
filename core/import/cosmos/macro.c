/* MACRO_APPEND, with which older COSMOS targets repeat items under numbered names. */
#include "import/cosmos/cosmos.h"

/* Fills in %s and %d, the latter perhaps with a width, as in %02d. NULL unless the format has both, and no other. */
static const char *format_name(Import *import, const char *format, const char *name, int number)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int names = 0, numbers = 0;
    for (const char *at = format; *at; at++) {
        if (*at != '%') {
            g_string_append_c(text, *at);
        } else if (*++at == 's' && !names++) {
            g_string_append(text, name);
        } else {
            int width = at[0] == '0' && g_ascii_isdigit(at[1]) ? g_ascii_digit_value(at[1]) : 0;
            at += width ? 2 : 0;
            if (*at != 'd' || numbers++)
                return NULL;
            g_string_append_printf(text, "%0*d", width, number);
        }
    }
    return names && numbers ? import_copy(import, text->str, text->len) : NULL;
}

void cosmos_start_macro(Cosmos *cosmos, const CosmosLine *line)
{
    Import *import = cosmos->import;
    const char *format = line->words->len > 2 ? cosmos_word(line, 2) : "%s%d";
    if (cosmos->macro.packet)
        input_fault(import->input, line->place, "MACRO_APPEND_START cannot stand inside another");
    if (!format_name(import, format, "", 0)) {
        input_fault(import->input, line->place, "MACRO_APPEND_START: '%s' needs one %%s, and one %%d or %%02d", format);
        format = "%s%d";
    }
    cosmos->macro = (CosmosMacro){.packet = cosmos->packet,
                                  .place = line->place,
                                  .first_item = cosmos->packet->items->len,
                                  .first = cosmos_integer(import, line, 0),
                                  .last = cosmos_integer(import, line, 1),
                                  .format = format};
}

/* The items that were appended since the start give way to a numbered copy of them for each index. */
void cosmos_end_macro(Cosmos *cosmos, const CosmosLine *line)
{
    Import *import = cosmos->import;
    CosmosPacket *packet = cosmos->packet;
    CosmosMacro macro = cosmos->macro;
    cosmos->macro.packet = NULL;
    cosmos->item = NULL;
    if (macro.packet != packet) {
        input_fault(import->input, line->place, "MACRO_APPEND_END has no MACRO_APPEND_START in its packet");
        return;
    }
    g_autoptr(GArray) models = g_array_new(FALSE, FALSE, sizeof(CosmosItem));
    for (guint i = macro.first_item; i < packet->items->len; i++) {
        CosmosItem *item = packet->items->pdata[i];
        if (!item->is_appended || item->deleted)
            continue;
        g_array_append_val(models, *item);
        item->deleted = true;
        g_autofree char *key = g_ascii_strup(item->item.name, -1);
        g_hash_table_remove(packet->items_by_name, key);
    }
    if (models->len > 1)
        import_lose(import, macro.place, "these items repeat as a group; early COSMOS versions repeat each in turn");
    int64_t step = macro.first < macro.last ? 1 : -1;
    for (int64_t index = macro.first; index != macro.last + step && import_step(import, macro.place, 0); index += step)
        for (guint i = 0; i < models->len && import_step(import, macro.place, 0); i++) {
            CosmosItem copy = g_array_index(models, CosmosItem, i);
            copy.item.name = format_name(import, macro.format, copy.item.name, (int)index);
            if (index != macro.first)
                copy.offset = packet->head_bits + packet->tail_bits;
            cosmos_add_item(cosmos, &copy);
        }
}
