/* How COSMOS makes the bytes of a command: it writes all defaults in the order of their offsets, and then what the
 * operator gave. Each value goes through the parameter's states, and then through its conversion. */
#include "import/cosmos/cosmos.h"

#include <string.h>

static int compare_offsets(const void *left, const void *right)
{
    /* Those that count from the end come last. */
    uint64_t a = (*(CosmosItem *const *)left)->offset, b = (*(CosmosItem *const *)right)->offset;
    return (a > b) - (a < b);
}

void cosmos_sort_parameters(GPtrArray *items)
{
    g_ptr_array_sort(items, compare_offsets);
}

void cosmos_change_structure(const CosmosPacket *packet)
{
    if (packet->is_command)
        definition_leave_out(packet->definition, _("a later line changes one of its STRUCTUREs"));
}

void cosmos_convert_parameter(Import *import, const CosmosItem *source, Item *item)
{
    const Polynomial *line = (const Polynomial *)source->segments->data;
    if (source->is_array || !item_is_number(item))
        item->flaw = _("it has a write conversion, and is not a single number");
    else if (source->segments->len > 1 || !polynomial_is_line(line) || source->states)
        item_keep_raw(import, item, source->conversion_place,
                      _("its write conversion is not a straight line, or it has states too"));
    else
        item_convert_to_raw(import, item, source->conversion_place, line);
}

static void add_choices(Import *import, const GArray *texts, Item *item)
{
    g_autoptr(GString) pairs = g_string_new(NULL);
    const char *named = NULL;
    /* Backwards, since a state replaces an earlier one of its name, and satrun takes the first. */
    for (guint i = texts->len; i--;) {
        TextChoice choice = g_array_index(texts, TextChoice, i);
        if (item->type != FIELD_STRING || strpbrk(choice.label, "|=()\"") ||
            import_composed(import, choice.text) != choice.text)
            item->flaw = _("satrun cannot follow its states");
        if (!named && item->fallback && !item->fallback_is_hex && g_ascii_strcasecmp(item->fallback, choice.label) == 0)
            named = choice.text;
        cell_append_pair(pairs, choice.label, choice.text);
    }
    if (item->fallback && import_composed(import, item->fallback) != item->fallback)
        item->flaw = _("satrun cannot follow its states");
    if (item->fixed)
        item->fallback = named ? named : item->fallback;
    else
        item->choices = import_text(import, "choice(%s)", pairs->str);
}

/* COSMOS pads with zeros. */
static void pad_block(Import *import, Item *item, int64_t size)
{
    g_autoptr(GString) padded = g_string_new(item->fallback + (g_str_has_prefix(item->fallback, "0x") ? 2 : 0));
    while ((int64_t)(padded->len + 1) / 3 < size)
        g_string_append(padded, padded->len ? " 00" : "00");
    item->fallback = import_text(import, "%s%s", padded->len == 2 ? "0x" : "", padded->str);
}

void cosmos_settle_default(Import *import, const CosmosItem *source, Item *item)
{
    item->encoding = item->type == FIELD_STRING ? import_charset(import) : NULL;
    if (source->is_array && item->fallback) {
        import_lose(import, item->place, "the DEFAULT_VALUE of the array %s is left out", item->name);
        item->fallback = NULL;
    } else if (source->is_array) {
        item->fallback = item_is_number(item) ? item_converted_text(import, item, "0") : "";
    } else if (!item->fixed && item->fallback && conversion_kind(item->parsed) == CONVERSION_ENUM &&
               !conversion_find_label(item->parsed, item->fallback)) {
        item->fallback = item_converted_text(import, item, item->fallback) ?: item->fallback;
    }
    if (source->texts)
        add_choices(import, source->texts, item);
    if (source->required && !item->fixed)
        item->fallback = NULL;
    if (item->type == FIELD_BYTES && item->fallback && !source->sizer && source->size > 0 &&
        source->size <= 8 * IMPORT_MAX_ELEMENTS)
        pad_block(import, item, source->size / 8);
}

bool cosmos_length_suits(Import *import, const CosmosItem *source, Amount bits)
{
    Value length = bits.of->fallback ? item_raw(import, bits.of, bits.of->fallback) : value_integer(0);
    int64_t defined = source->is_array ? source->array_size : source->size;
    return length.kind == VALUE_INTEGER && length.integer * bits.factor == MAX(defined, 0) && !bits.constant &&
           (!source->is_array || source->size == 8);
}

bool cosmos_repeat_parameter(Import *import, Definition *command, Amount bits)
{
    command_repeat(import, command, command->items->len - 1, bits.of, value_decimal((Wide)bits.factor * 125, -3),
                   value_integer(0));
    bits.of->fallback = "0"; /* an array is empty unless it is given */
    return !bits.of->fixed;
}

/* The size of the last thing that takes what the items around it leave: 0, or less by what follows it. */
static bool find_filler(const CosmosPacket *packet, int64_t *size)
{
    guint count = 0;
    for (guint i = 0; i < packet->items->len; i++) {
        const CosmosItem *item = packet->items->pdata[i];
        int64_t bits = item->is_array ? item->array_size : item->size;
        if (bits > 0 || item->deleted || item->sizer || item->structure || item->item.flaw)
            continue;
        *size = item->offset == packet->head_bits && !count++ ? bits : INT64_MAX;
    }
    return count || *size;
}

void cosmos_finish_command(Import *import, const CosmosPacket *packet)
{
    Definition *command = packet->definition;
    command->given_wins = true;
    int64_t filler_size = 0, whole = (packet->head_bits + packet->tail_bits + 7) / 8 * 8, end = 0;
    if (find_filler(packet, &filler_size) && filler_size != -packet->tail_bits)
        definition_leave_out(command, _("a parameter of varying size lies on others"));
    /* Where the items that count from the end start. */
    Position tail = {AT_START, NULL, whole - packet->tail_bits};
    bool varies = false;
    for (guint i = 0; i < command->items->len; i++) {
        Item *item = command->items->pdata[i];
        if (item->at.anchor == AT_PACKET_END)
            item->at = (Position){tail.anchor, tail.item, tail.bits + packet->tail_bits + item->at.bits};
        if (item->to_end || item->uncounted) {
            item->length.constant = item->to_end ? 0 : item->length.constant;
            tail = item->to_end ? (Position){AT_ITEM_END, item, 0}
                                : (Position){item->at.anchor, item->at.item, item->at.bits + item->length.constant};
        } else if (item->length.of || item->counter) {
            tail.anchor = AT_UNKNOWN;
        }
        varies |= item->to_end || item->uncounted || item->length.of || item->counter;
        end = MAX(end, item->at.bits + item->length.constant);
    }
    /* A command is as long as its definition, even where parameters were deleted from its end. */
    if (!varies && end <= whole - 8)
        layout_add(
            import, command, &(Position){AT_START, NULL, whole - 8},
            &(Item){
                .name = "padding", .place = command->place, .length = amount_fixed(8), .fixed = true, .fallback = "0"});
    for (guint i = 0; varies && i < packet->items->len; i++)
        if (((const CosmosItem *)packet->items->pdata[i])->deleted)
            definition_leave_out(command, _("its length varies, and a parameter was deleted from it"));
}
