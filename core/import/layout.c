/* Where fields stand, and whether satrun can find them there. */
#include "import/model.h"

#include <string.h>

static bool has_fixed_size(const Item *item)
{
    return !item->to_end && !item->length.of && !item->count.of;
}

Item *layout_add(Import *import, Definition *definition, Position *cursor, const Item *model)
{
    Item *item = import_alloc(import, sizeof *item);
    *item = *model;
    item->at = *cursor;
    item->index = definition->items->len;
    g_ptr_array_add(definition->items, item);
    if (item->to_end)
        *cursor = (Position){AT_PACKET_END, NULL, item->length.constant};
    else if (item->length.of)
        *cursor = (Position){AT_ITEM_END, item, 0};
    else if (item->length.constant > 0)
        cursor->bits += item->length.constant;
    else
        cursor->anchor = AT_UNKNOWN;
    return item;
}

static bool is_anchored_alike(Position left, Position right)
{
    return left.anchor == right.anchor && left.item == right.item && left.anchor != AT_UNKNOWN;
}

bool layout_repeat(Definition *definition, guint first, Position start, Position *cursor, Amount count, int64_t gap)
{
    int64_t step = cursor->bits - start.bits + gap;
    if (first == definition->items->len || !is_anchored_alike(start, *cursor) || step <= 0 || !is_modest(step) ||
        !is_modest((Wide)step * count.constant))
        return false;
    Item *last = NULL;
    for (guint i = first; i < definition->items->len; i++) {
        last = definition->items->pdata[i];
        if (last->step || !has_fixed_size(last) || !is_anchored_alike(start, last->at))
            return false;
    }
    for (guint i = first; i < definition->items->len; i++) {
        Item *item = definition->items->pdata[i];
        item->count = count;
        item->step = step;
    }
    if (count.of && last)
        *cursor = (Position){AT_ITEM_END, last, cursor->bits - last->at.bits - last->length.constant};
    else
        cursor->bits += (count.constant - 1) * step;
    return true;
}

void layout_abandon(Definition *definition, guint first, Position *cursor, const char *flaw)
{
    for (guint i = first; i < definition->items->len; i++) {
        Item *item = definition->items->pdata[i];
        item->flaw = item->flaw ? item->flaw : flaw;
    }
    cursor->anchor = AT_UNKNOWN;
}

bool item_is_number(const Item *item)
{
    return item->type <= FIELD_FLOAT;
}

bool item_is_integer(const Item *item)
{
    return item->type < FIELD_FLOAT;
}

Field item_field(const Item *item)
{
    int64_t offset = item->at.anchor == AT_START ? item->at.bits : item->at.bits & 7;
    int64_t length = item->to_end || item->length.of ? 0 : item->length.constant;
    return (Field){CLAMP(offset, 0, FIELD_MOST_BITS), CLAMP(length, 0, FIELD_MOST_BITS), item->type, item->order};
}

static const char *amount_flaw(Import *import, Amount amount)
{
    const Item *of = amount.of;
    if (!of)
        return NULL;
    if (!of->kept)
        return import_text(import, _("it depends on %s, which is left out or comes later"), of->name);
    if (!item_is_integer(of) || of->step)
        return import_text(import, _("it depends on %s, which is not a single integer"), of->name);
    return amount.factor > 0 ? NULL : import_text(import, _("it does not grow with %s"), of->name);
}

static const char *position_flaw(Import *import, const Item *item)
{
    Position at = item->at;
    if (at.anchor == AT_UNKNOWN)
        return _("it follows something of unknown size");
    if (at.anchor == AT_ITEM_END && !at.item->kept)
        return import_text(import, _("it follows %s, which is left out"), at.item->name);
    int64_t span = item_field(item).bit_length + (item->step ? (item->count.constant - 1) * item->step : 0);
    if (!is_modest(at.bits) || (at.anchor == AT_START && at.bits < 0) ||
        (at.anchor == AT_PACKET_END && -at.bits < MAX(span, item_field(item).bit_length)))
        return _("it lies outside the packet");
    return NULL;
}

const char *item_flaw(Import *import, Item *item)
{
    const char *flaw = item->flaw ? item->flaw : position_flaw(import, item);
    flaw = flaw ? flaw : amount_flaw(import, item->length);
    flaw = flaw ? flaw : amount_flaw(import, item->count);
    if (flaw)
        return flaw;
    Field field = item_field(item);
    if (!field.bit_length && !item->to_end && !item->length.of)
        return _("it has no size");
    /* Bits that are not whole bytes are as well shown by a number. */
    if (field.type == FIELD_BYTES && (field.bit_offset % 8 || field.bit_length % 8) && field.bit_length &&
        field.bit_length <= 64 && !item->fallback)
        field.type = item->type = FIELD_UINT;
    if (!item_is_number(item) || (field.bit_length == 8 && field.bit_offset % 8 == 0))
        field.order = item->order = FIELD_BE;
    const char *column;
    flaw = field_fault(&field, &column);
    field.bit_offset = item->step % 8;
    return flaw ? flaw : field_fault(&field, &column);
}

void item_settle_name(Import *import, Item *item, GHashTable *taken)
{
    static const char MARKS[] = "|=<>!()*";
    const char *given = item->name = import_name_as_read(import, item->name);
    if (strpbrk(given, MARKS) || g_ascii_strcasecmp(given, "end") == 0 || !given[0])
        item->name =
            g_strdelimit((char *)import_text(import, "%s%s", given, strpbrk(given, MARKS) ? "" : "_"), MARKS, '_');
    const Item *other = g_hash_table_lookup(taken, item->name);
    if (other && item->scope && g_strcmp0(item->scope, other->scope) != 0)
        item->name = import_name_as_read(import, import_text(import, "%s.%s", item->scope, item->name));
    /* Starting at the table's size keeps a long run of one name from taking quadratic time. */
    const char *stem = item->name;
    for (guint n = 2; g_hash_table_contains(taken, item->name);
         n = n < 20 ? n + 1 : MAX(n + 1, g_hash_table_size(taken)))
        item->name = import_text(import, "%s_%u", stem, n);
    if (item->name != given)
        import_lose(import, item->place,
                    other ? N_("%s is renamed to %s, as its name is taken")
                          : N_("%s is renamed to %s, as its name cannot stand in a cell"),
                    given, item->name);
    g_hash_table_insert(taken, (char *)item->name, item);
}

bool layout_has_primary_header(const Definition *definition)
{
    bool apid = false, sequence = false, length = false;
    for (guint i = 0; i < definition->items->len; i++) {
        const Item *item = definition->items->pdata[i];
        int64_t start = item->at.bits, bits = item->length.constant;
        if (item->at.anchor != AT_START || !item_is_integer(item))
            continue;
        apid |= start == APID_OFFSET && bits == APID_BITS;
        sequence |= start + bits == 32 && (bits == 14 || bits == 16);
        length |= start == 32 && bits == 16;
    }
    return apid || (sequence && length);
}

bool header_learn(PrimaryHeader *header, const Item *item, Value raw)
{
    Field field = item_field(item);
    if (item->at.anchor != AT_START || !item_is_integer(item) || field_end(&field) > sizeof header->bytes ||
        !field_accepts(&field, raw, NULL))
        return false;
    field_write(&field, raw, header->bytes);
    Wide least, all_ones;
    field.type = FIELD_UINT;
    field_range(&field, &least, &all_ones);
    field_write(&field, value_integer(all_ones), header->known);
    return true;
}

int64_t header_apid(const PrimaryHeader *header)
{
    bool known = ((header->known[0] << 8 | header->known[1]) & APID_MASK) == APID_MASK;
    bool is_version_0 = header->bytes[0] >> 5 == 0;
    return known && is_version_0 ? (header->bytes[0] << 8 | header->bytes[1]) & APID_MASK : -1;
}
