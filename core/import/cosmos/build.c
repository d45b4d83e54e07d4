/* Turns a finished COSMOS packet into the model's. */
#include "import/cosmos/cosmos.h"

#include <string.h>

static void add_limits(Import *import, const GArray *all, Item *item)
{
    /* Whether limits are enabled, and their persistence, belong to the item: its last line settles them for all sets.
     */
    const CosmosLimits *last = &g_array_index(all, CosmosLimits, all->len - 1);
    for (guint i = all->len; i--;) {
        CosmosLimits limits = g_array_index(all, CosmosLimits, i);
        limits.bounds.persistence = last->bounds.persistence;
        if (!last->enabled) {
            import_lose(import, limits.place, "these limits of %s are left out: they are DISABLED", item->name);
            continue;
        }
        for (int b = 0; b < BOUND_COUNT; b++)
            limits.bounds.values[b] =
                item_exclusive_limit(import, item, limits.place, limits.bounds.values[b], b <= YELLOW_LOW);
        item_add_bounds(import, item, limits.place, limits.bounds);
    }
}

/* A state replaces an earlier one of its name. */
static void add_states(Import *import, const CosmosItem *source, Item *item)
{
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    State *all = (State *)source->states->data;
    for (guint i = 0; i < source->states->len; i++)
        g_hash_table_insert(latest, g_ascii_strup(all[i].label, -1), &all[i]);
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(State));
    for (guint i = 0; i < source->states->len; i++) {
        g_autofree char *key = g_ascii_strup(all[i].label, -1);
        if (g_hash_table_lookup(latest, key) == &all[i])
            g_array_append_val(states, all[i]);
        else
            import_lose(import, all[i].place, "this state %s is left out: it is defined again", all[i].label);
    }
    item_convert_states(import, item, item->place, states, source->any.label ? &source->any : NULL);
}

void cosmos_give_meaning(Import *import, const CosmosItem *source, Item *item, bool is_command)
{
    if (source->lost_conversion && !is_command)
        item_keep_raw(import, item, source->conversion_place, source->lost_conversion);
    else if (source->segments && is_command)
        cosmos_convert_parameter(import, source, item);
    else if (source->segments)
        item_convert_segments(import, item, source->conversion_place, source->segments);
    if (source->states && item_is_number(item))
        add_states(import, source, item);
    if (source->limits && !item->bounds)
        add_limits(import, source->limits, item);
    if (is_command)
        cosmos_settle_default(import, source, item);
}

/* COSMOS places a little-endian bit field by its top bit, counted as for big-endian, and reads on into the bytes
 * before it. satrun places it by its lowest bit, counted from each byte's lowest. */
static void place_little_endian(Item *item, int64_t *bits)
{
    int64_t size = item->length.constant, within = *bits & 7;
    bool is_whole = within == 0 && (size == 8 || size == 16 || size == 32 || size == 64);
    if (!item_is_number(item) || within + size <= 8)
        return;
    item->order = FIELD_LE;
    if (item_is_integer(item) && !is_whole)
        *bits += 7 - 2 * within - (size - 1);
}

typedef struct {
    Import *import;
    const CosmosPacket *packet;
    GHashTable *placed; /* from a CosmosItem to its Item */
    int64_t moved_from; /* what COSMOS places from this offset on follows an item of variable size */
    Position moved_to;
} Placer;

static Position position_of(const Placer *placer, int64_t offset)
{
    if (offset < 0)
        return (Position){AT_PACKET_END, NULL, offset};
    if (offset < placer->moved_from)
        return (Position){AT_START, NULL, offset};
    Position position = placer->moved_to;
    position.bits += offset - placer->moved_from;
    return position;
}

static Item *place_one(const Placer *placer, const CosmosItem *source, Item item, Position *cursor)
{
    Position at = *cursor;
    if (source->is_little)
        place_little_endian(&item, &at.bits);
    Item *placed = layout_add(placer->import, placer->packet->definition, cursor, &item);
    placed->at = at;
    return placed;
}

static void place_variable(Placer *placer, const CosmosItem *source, Item item, Position cursor)
{
    Definition *definition = placer->packet->definition;
    Amount bits = source->sized;
    bits.of = g_hash_table_lookup(placer->placed, g_hash_table_lookup(placer->packet->items_by_name, source->sizer));
    guint first = definition->items->len;
    Position start = cursor;
    bool sound = bits.of && !bits.of->unconverted && !item_is_calibrated(bits.of);
    if (sound && placer->packet->is_command && !cosmos_length_suits(placer->import, source, bits))
        item.flaw = _("what COSMOS sends does not agree with its VARIABLE_BIT_SIZE");
    if (source->is_array && placer->packet->is_command) {
        place_one(placer, source, item, &cursor);
        sound = sound && cosmos_repeat_parameter(placer->import, definition, bits);
    } else if (source->is_array) {
        place_one(placer, source, item, &cursor);
        sound = sound && source->size > 0 && bits.factor % source->size == 0 && bits.constant % source->size == 0 &&
                layout_repeat(definition, first, start, &cursor,
                              (Amount){bits.of, bits.factor / source->size, bits.constant / source->size}, 0);
    } else {
        item.length = bits;
        place_one(placer, source, item, &cursor);
        sound &= !item_is_number(&item);
    }
    if (!sound)
        layout_abandon(definition, first, &cursor, _("satrun cannot follow its VARIABLE_BIT_SIZE"));
    placer->moved_from = source->offset + MAX(source->is_array ? source->array_size : source->size, 0);
    placer->moved_to = cursor;
}

static void place_array(const Placer *placer, const CosmosItem *source, Item item, Position cursor)
{
    Import *import = placer->import;
    Definition *definition = placer->packet->definition;
    int64_t count = source->size > 0 ? source->array_size / source->size : 0;
    if (count > IMPORT_MAX_ELEMENTS && !placer->packet->is_command) {
        Position start = cursor;
        place_one(placer, source, item, &cursor);
        if (!layout_repeat(definition, definition->items->len - 1, start, &cursor, amount_fixed(count), 0))
            layout_abandon(definition, definition->items->len - 1, &cursor, _("it is too large"));
    } else if (source->array_size <= 0 && source->size > 0 && placer->packet->is_command) {
        item.uncounted = true;
        place_one(placer, source, item, &cursor);
    } else if (count <= 0 || count > IMPORT_MAX_ELEMENTS) {
        import_lose(import, item.place, "the array %s becomes bytes: it is too long, or fills the rest of the packet",
                    item.name);
        layout_add(import, definition, &cursor,
                   &(Item){.name = item.name,
                           .description = item.description,
                           .place = item.place,
                           .flaw = item.flaw,
                           .type = FIELD_BYTES,
                           .length = amount_fixed(source->array_size),
                           .to_end = source->array_size <= 0});
    }
    for (int64_t i = 0; i < count && count <= IMPORT_MAX_ELEMENTS && import_step(import, item.place, 0); i++) {
        item.name = import_text(import, "%s[%d]", source->item.name, (int)i);
        place_one(placer, source, item, &cursor);
    }
}

static void place(Placer *placer, const CosmosItem *source)
{
    Definition *definition = placer->packet->definition;
    Item item = source->item;
    definition->hazardous |= source->is_hazardous;
    if (source->structure && source->structure->selections != source->selections)
        cosmos_change_structure(placer->packet);
    if (source->structure && !source->sizer)
        return;
    if (item.flaw && cosmos_has_code(source) && !source->size)
        return;
    if (item.flaw && !source->size && !(placer->packet->is_command && (source->lost_conversion || source->segments))) {
        import_lose(placer->import, item.place, "%s is left out of %s: %s", item.name, definition->name,
                    source->lost_conversion ?: item.flaw);
        return;
    }
    if (cosmos_has_code(source))
        item.unconverted = true;
    else
        cosmos_give_meaning(placer->import, source, &item, placer->packet->is_command);
    Position cursor = position_of(placer, source->offset);
    if (source->sizer) {
        place_variable(placer, source, item, cursor);
    } else if (source->is_array) {
        place_array(placer, source, item, cursor);
    } else {
        item.to_end = source->size <= 0 && !item_is_number(&item);
        Item *placed = place_one(placer, source, item, &cursor);
        g_hash_table_insert(placer->placed, (void *)source, placed);
        if (source->id)
            packet_require(definition, placed, "=", source->id);
    }
}

static void add_responses(const Cosmos *cosmos, const CosmosPacket *command)
{
    for (guint i = 0; i < command->responses->len; i++) {
        const CosmosResponse *response = &g_array_index(command->responses, CosmosResponse, i);
        const CosmosPacket *packet = g_hash_table_lookup(cosmos->packets_by_key, response->key);
        Expectation arrival;
        if (packet && expectation_of_arrival(packet->definition, response->when, &arrival))
            g_array_append_val(command->definition->expectations, arrival);
        else
            import_lose(cosmos->import, response->place, "this response is left out: %s is not recognised",
                        response->key);
    }
}

void cosmos_build(Cosmos *cosmos, const CosmosPacket *packet)
{
    Definition *definition = packet->definition;
    if (packet->omitted || packet->is_part) {
        const char *why = packet->omitted ? packet->omitted : _("it is only ever a part of others");
        if (packet->is_command)
            command_lose(cosmos->import, definition, why);
        else
            import_lose(cosmos->import, definition->place, "packet %s is left out: %s", definition->name, why);
        return;
    }
    g_autoptr(GHashTable) placed = g_hash_table_new(NULL, NULL);
    Placer placer = {cosmos->import, packet, placed, INT64_MAX, {0}};
    if (packet->is_command)
        cosmos_sort_parameters(packet->items);
    for (guint i = 0; i < packet->items->len && import_step(cosmos->import, definition->place, 0); i++)
        if (!((const CosmosItem *)packet->items->pdata[i])->deleted)
            place(&placer, packet->items->pdata[i]);
    if (!packet->is_command) {
        cosmos_add_derived(cosmos->import, packet, placed);
        import_add_packet(cosmos->import, definition);
        return;
    }
    cosmos_finish_command(cosmos->import, packet);
    add_responses(cosmos, packet);
    import_add_command(cosmos->import, definition);
}
