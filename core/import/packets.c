/* Makes a packet's fields and conditions into what telemetry.csv can say. */
#include "import/derived.h"

#include <string.h>

enum { MOST_BASE_FIELDS = 1000, MOST_APIDS_UNASKED = 64 };

void packet_require(Definition *packet, Item *item, const char *sign, const char *raw)
{
    item->referenced = true;
    g_array_append_vals(packet->conditions, &(Condition){item, sign, raw}, 1);
}

const GPtrArray *import_items_named(const Import *import, const char *name)
{
    return g_hash_table_lookup(import->items_by_name, name);
}

static void mark_references(const Definition *packet)
{
    for (guint i = 0; i < packet->items->len; i++) {
        const Item *item = packet->items->pdata[i];
        Item *others[] = {item->at.item, item->length.of, item->count.of};
        for (size_t o = 0; o < G_N_ELEMENTS(others); o++)
            if (others[o])
                others[o]->referenced = true;
    }
}

static bool is_plain_sample(const Item *item)
{
    return item->at.anchor == AT_START && item_field(item).bit_length && !item->step && !item->referenced &&
           !item->expression;
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

/* A parameter that stands in a packet again has one more value. */
static bool join_sample(Import *import, Item *first, const Item *item)
{
    if (!first || !item->source || first->source != item->source || !is_plain_sample(first) || !is_plain_sample(item) ||
        first->type != item->type || first->order != item->order || first->length.constant != item->length.constant ||
        item->at.bits <= first->last_offset)
        return false;
    if (!first->later_offsets)
        first->later_offsets = input_own(import->input, g_string_new(NULL), free_string);
    g_string_append_printf(first->later_offsets, "|%" G_GINT64_FORMAT, item->at.bits);
    first->last_offset = item->at.bits;
    return true;
}

static void index_item(Import *import, Item *item, const char *name)
{
    GPtrArray *namesakes = g_hash_table_lookup(import->items_by_name, name);
    if (!namesakes)
        g_hash_table_insert(import->items_by_name, (char *)name, namesakes = g_ptr_array_sized_new(1));
    g_ptr_array_add(namesakes, item);
}

/* Leaves only the items that get a row. Returns the names that they came with. */
static GPtrArray *settle_items(Import *import, Definition *packet)
{
    mark_references(packet);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GPtrArray) all = g_ptr_array_copy(packet->items, NULL, NULL);
    guint bases = 0;
    for (guint i = 0; i < packet->items->len; i++) {
        Item *item = packet->items->pdata[i];
        const char *flaw = item->expression ? derived_settle(import, item, all) : item_flaw(import, item);
        if (!flaw && item->referenced && ++bases > MOST_BASE_FIELDS)
            flaw = _("its packet has too many fields that others depend on");
        if (flaw)
            import_lose(import, item->place, "%s is left out of %s: %s", item->name, packet->name, flaw);
        if (flaw || join_sample(import, g_hash_table_lookup(taken, item->name), item))
            continue;
        packet->items->pdata[names->len] = item;
        g_ptr_array_add(names, (char *)item->name);
        item_settle_name(import, item, taken);
        item->kept = true;
        item->owner = packet;
        item->last_offset = item->at.bits;
    }
    g_ptr_array_set_size(packet->items, (int)names->len);
    return names;
}

static bool is_equality(const Condition *condition)
{
    return condition->sign[0] == '=';
}

static const char *condition_flaw(Import *import, const Condition *condition)
{
    const Item *item = condition->item;
    Field field = item_field(item);
    Value raw;
    if (!item->kept)
        return import_text(import, _("%s is left out"), item->name);
    bool sound;
    if (item_is_number(item)) {
        sound = value_parse(condition->raw, &raw) && (!is_equality(condition) || field_accepts(&field, raw, NULL));
    } else {
        Item plain = {.type = item->type, .length = amount_fixed(field.bit_length), .fallback = condition->raw};
        sound = g_ascii_isgraph(condition->raw[0]) && !strpbrk(condition->raw, "|()") &&
                !item_try_as_argument(import, &plain, &raw);
    }
    return sound ? NULL : import_text(import, _("%s cannot be compared with '%s'"), item->name, condition->raw);
}

static bool is_apid_part(const Item *item)
{
    return item->at.anchor == AT_START && item->order == FIELD_BE && item->at.bits >= APID_OFFSET &&
           item->at.bits + item->length.constant <= APID_OFFSET + APID_BITS;
}

static bool holds(const Condition *condition, int apid)
{
    Value raw;
    Ordering order = value_parse(condition->raw, &raw) ? value_compare(value_integer(apid), raw) : ORDER_UNORDERED;
    return order != ORDER_UNORDERED &&
           strpbrk(condition->sign, order == ORDER_EQUAL  ? "="
                                    : order == ORDER_LESS ? "<!"
                                                          : ">!") &&
           (order != ORDER_EQUAL || condition->sign[0] != '!');
}

static Item *find_apid(const Definition *packet)
{
    for (guint i = 0; i < packet->items->len; i++) {
        Item *item = packet->items->pdata[i];
        if (is_apid_part(item) && item->length.constant == APID_BITS && item_is_integer(item))
            return item;
    }
    return NULL;
}

/* A packet has one id, so that values from two sources never pass for one parameter's. Conditions such as
 * `apid != 0` therefore become a choice: of all APIDs that they allow if those are few, or else of the user's. */
static void spell_out_apids(Import *import, Definition *packet)
{
    Item *item = find_apid(packet);
    bool excluded[APID_MASK + 1] = {false}, given[APID_MASK + 1] = {false};
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(Condition));
    for (guint i = 0; item && i < packet->conditions->len; i++) {
        const Condition *condition = &g_array_index(packet->conditions, Condition, i);
        if (!is_apid_part(condition->item))
            g_array_append_vals(others, condition, 1);
        else if (is_equality(condition) || condition->item != item || i - others->len > MOST_APIDS_UNASKED)
            return;
        for (int apid = 0; condition->item == item && apid <= APID_MASK; apid++)
            excluded[apid] |= !holds(condition, apid);
    }
    int allowed = 0;
    for (int apid = 0; apid <= APID_MASK; apid++)
        allowed += !excluded[apid];
    /* What only starts other packets would take all that they leave. */
    if (!item || (packet->is_fallback && !others->len))
        return;
    for (guint i = 0; i < import->given_apids->len; i++)
        given[g_array_index(import->given_apids, int, i)] = true;
    guint before = others->len;
    for (int apid = 0; apid <= APID_MASK; apid++)
        if (!excluded[apid] && (given[apid] || allowed <= MOST_APIDS_UNASKED))
            g_array_append_vals(others, &(Condition){item, "=", import_number(import, value_integer(apid))}, 1);
    if (others->len > before)
        g_array_append_vals(g_array_set_size(packet->conditions, 0), others->data, others->len);
    else if (allowed <= APID_MASK)
        definition_leave_out(packet, _("it allows many APIDs; name those that you use with --apid"));
}

guint packet_choose_apid(Import *import, Definition *packet, guint choice)
{
    spell_out_apids(import, packet);
    guint choices = 0, kept = 0;
    const char *apid = NULL;
    for (guint i = 0; i < packet->conditions->len; i++) {
        Condition condition = g_array_index(packet->conditions, Condition, i);
        if (is_equality(&condition) && is_apid_part(condition.item) && condition.item->length.constant == APID_BITS) {
            if (choices++ != choice)
                continue;
            apid = condition.raw;
        }
        g_array_index(packet->conditions, Condition, kept++) = condition;
    }
    g_array_set_size(packet->conditions, kept);
    if (choices > 1) {
        import_lose(import, packet->place, "%s becomes a packet for each of its APIDs", packet->name);
        packet->name = import_text(import, "%s_%s", packet->name, apid);
    }
    return choices;
}

static bool has_alternatives(const Definition *packet, const Condition *condition)
{
    const Condition *all = (const Condition *)packet->conditions->data;
    for (const Condition *other = all; other < all + packet->conditions->len; other++)
        if (other != condition && other->item == condition->item && is_equality(other))
            return true;
    return false;
}

/* The APID, or else the value of the first integer that the packet is known by, or else 0. */
static void find_id(const Import *import, Definition *packet)
{
    PrimaryHeader header = {0};
    bool takes_any_apid = true;
    int64_t first = -1;
    for (guint i = 0; i < packet->conditions->len; i++) {
        const Condition *condition = &g_array_index(packet->conditions, Condition, i);
        Value raw;
        takes_any_apid &= !is_apid_part(condition->item);
        if (!is_equality(condition) || !value_parse(condition->raw, &raw) || has_alternatives(packet, condition))
            continue;
        header_learn(&header, condition->item, raw);
        if (first < 0 && item_is_integer(condition->item) && raw.kind == VALUE_INTEGER && raw.integer >= 0 &&
            raw.integer < IMPORT_FIRST_SPARE_ID)
            first = (int64_t)raw.integer;
    }
    packet->space_packet = layout_has_primary_header(packet) && header.bytes[0] >> 5 == 0;
    packet->id = packet->space_packet ? header_apid(&header) : MAX(first, 0);
    if (packet->id < 0 && takes_any_apid && !packet->is_fallback && import->given_apids->len == 1)
        packet->id = g_array_index(import->given_apids, int, 0);
    if (packet->id < 0)
        definition_leave_out(packet, takes_any_apid && !packet->is_fallback
                                         ? _("it names no APID; a single --apid gives it one")
                                         : _("it is not tied to one APID"));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Sets the match. Returns a text that is equal for packets that take the same bytes. */
static const char *write_match(Import *import, Definition *packet)
{
    g_autoptr(GString) match = g_string_new(NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (guint i = 0; i < packet->conditions->len; i++) {
        const Condition *condition = &g_array_index(packet->conditions, Condition, i);
        const Item *item = condition->item;
        if (packet->space_packet && packet->id >= 0 && is_apid_part(item) && is_equality(condition))
            continue;
        Value raw;
        const char *value =
            item_is_number(item) && value_parse(condition->raw, &raw) ? import_number(import, raw) : condition->raw;
        g_string_append_printf(match, "%s%s%s%s", match->len ? "|" : "", item->name, condition->sign, value);
        g_ptr_array_add(parts, (char *)import_text(import, "%" G_GINT64_FORMAT " %u %d %s%s", item->at.bits,
                                                   item_field(item).bit_length, item->order, condition->sign, value));
    }
    packet->match = import_copy(import, match->str, match->len);
    g_ptr_array_sort(parts, compare_texts);
    g_ptr_array_add(parts, NULL);
    g_autofree char *joined = g_strjoinv("|", (char **)parts->pdata);
    return import_text(import, "%" G_GINT64_FORMAT "|%s", packet->id, joined);
}

static void identify(Import *import, Definition *packet)
{
    for (guint i = packet->conditions->len; i--;) {
        const char *flaw = condition_flaw(import, &g_array_index(packet->conditions, Condition, i));
        definition_leave_out(packet, flaw);
        if (flaw)
            g_array_remove_index(packet->conditions, i);
    }
    if (packet->id < 0)
        find_id(import, packet);
    const char *signature = write_match(import, packet);
    const Definition *twin = g_hash_table_lookup(import->signatures, signature);
    if (twin)
        definition_leave_out(packet, import_text(import, _("nothing tells it from %s"), twin->name));
    if (!packet->flaw)
        g_hash_table_insert(import->signatures, (char *)signature, packet);
}

void import_add_packet(Import *import, Definition *packet)
{
    g_autoptr(GPtrArray) names = settle_items(import, packet);
    if (!packet->items->len) {
        import_lose(import, packet->place, "packet %s is left out: %s", packet->name, _("it has no fields"));
        return;
    }
    identify(import, packet);
    if (packet->flaw && packet->is_fallback) {
        import_lose(import, packet->place, "%s is only the start of other packets, and none itself: %s", packet->name,
                    packet->flaw);
        return;
    }
    if (packet->flaw) {
        packet->id = import->spare_id++;
        import_lose(import, packet->place, "packet %s is not recognised until you give it a packet_id and match: %s",
                    packet->name, packet->flaw);
    } else if (!packet->space_packet) {
        import_lose_kind(import, packet->place,
                         _("this is no space packet: make its packet_id the one that your adapter gives"));
    }
    for (guint i = 0; i < names->len; i++)
        index_item(import, packet->items->pdata[i], names->pdata[i]);
    g_ptr_array_add(import->packets, packet);
}
