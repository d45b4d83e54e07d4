/* The COSMOS keywords that define and modify items and parameters. */
#include "import/cosmos/cosmos.h"

#include <string.h>

/* A copy that the Input frees. */
static GArray *own_array(Import *import, GArray *model, size_t size)
{
    return input_own(import->input, model ? g_array_copy(model) : g_array_new(FALSE, FALSE, size),
                     (GDestroyNotify)g_array_unref);
}

CosmosItem *cosmos_add_item(Cosmos *cosmos, const CosmosItem *model)
{
    Import *import = cosmos->import;
    CosmosPacket *packet = cosmos->packet;
    CosmosItem *item = import_alloc(import, sizeof *item);
    *item = *model;
    GArray **arrays[] = {&item->states, &item->segments, &item->limits, &item->texts};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        *arrays[i] = *arrays[i] ? own_array(import, *arrays[i], 0) : NULL;
    if (packet->has_open_structure && item->offset >= 0 && !item->item.flaw)
        item->item.flaw = _("it follows something of unknown size");
    g_autofree char *key = g_ascii_strup(item->item.name, -1);
    CosmosItem *earlier = g_hash_table_lookup(packet->items_by_name, key);
    if (earlier) {
        earlier->deleted = true;
        import_lose(import, earlier->item.place, "this %s is left out: it is defined again", earlier->item.name);
    }
    g_hash_table_insert(packet->items_by_name, (char *)import_copy(import, key, strlen(key)), item);
    g_ptr_array_add(packet->items, item);
    int64_t bits = item->is_array ? item->array_size : item->size;
    if (item->offset < 0)
        packet->tail_bits = MAX(packet->tail_bits, -item->offset);
    else
        packet->head_bits = MAX(packet->head_bits, item->offset + MAX(bits, 0));
    return item;
}

/* A default, an id or a bound, as a cell has it. NULL for a bound that is none. */
static const char *read_value(Import *import, const Item *item, const CosmosLine *line, guint index, bool is_bound)
{
    const char *text = cosmos_word(line, index), *upper = cosmos_upper(import, line, index);
    Value value;
    if (!item_is_number(item)) {
        g_autoptr(Input) scratch = input_new();
        Bytes bytes = {(const uint8_t *)text, strlen(text)};
        if (g_str_has_prefix(upper, "0X") && !(line->quoted >> index & 1))
            cell_hex(
                (Cell){scratch, NOWHERE, "", import_text(import, "%s%s", bytes.size % 2 ? "0" : "", text + 2), false},
                &bytes);
        return item->type == FIELD_BYTES ? import_hex(import, bytes)
                                         : import_copy(import, (const char *)bytes.data, bytes.size);
    }
    bool is_extreme = g_str_equal(upper, "MIN") || g_str_equal(upper, "MAX");
    if (is_bound &&
        (is_extreme || g_str_equal(upper, "NIL") || g_str_has_suffix(upper, "_INFINITY") || strstr(upper, "_FLOAT")))
        return NULL;
    if (is_extreme)
        text = import_text(import, "%s_%s%d", upper, FIELD_TYPE_NAMES[item->type], (int)item->length.constant);
    if (cosmos_number(text, &value))
        return import_number(import, value);
    if (is_bound)
        cosmos_real(import, line, index);
    return text;
}

static void read_default(Import *import, Item *item, const CosmosLine *line, guint index)
{
    Item as_read = *item;
    item->fallback_is_hex = item->type == FIELD_STRING && g_str_has_prefix(cosmos_upper(import, line, index), "0X") &&
                            !(line->quoted >> index & 1);
    as_read.type = item->fallback_is_hex ? FIELD_BYTES : item->type;
    item->fallback = read_value(import, &as_read, line, index, false);
}

static void read_type(Import *import, const CosmosLine *line, guint index, Item *item)
{
    static const char *const NAMES[] = {[FIELD_UINT] = "UINT",   [FIELD_INT] = "INT",       [FIELD_COUNTER] = "UINT",
                                        [FIELD_FLOAT] = "FLOAT", [FIELD_STRING] = "STRING", [FIELD_BYTES] = "BLOCK"};
    static const char *const OTHERS[] = {"BOOL", "ARRAY", "OBJECT", "ANY", NULL};
    const char *name = cosmos_upper(import, line, index);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        if (g_str_equal(NAMES[i], name)) {
            item->type = i;
            return;
        }
    item->type = g_str_equal(name, "DERIVED") ? FIELD_FLOAT : FIELD_STRING;
    item->flaw = import_text(import, _("it is %s, not a field of bits"), name);
    if (item->type != FIELD_FLOAT && !g_strv_contains(OTHERS, name))
        input_fault(import->input, line->place, "%s: unknown type '%s'", line->keyword, name);
}

void cosmos_define_item(Cosmos *cosmos, const CosmosLine *line)
{
    Import *import = cosmos->import;
    const CosmosPacket *packet = cosmos->packet;
    bool is_parameter = strstr(line->keyword, "PARAMETER"), is_id = strstr(line->keyword, "ID_");
    CosmosItem read = {.item = {.name = cosmos_word(line, 0), .place = line->place},
                       .is_array = strstr(line->keyword, "ARRAY"),
                       .is_appended = strstr(line->keyword, "APPEND")};
    Item *item = &read.item;
    guint at = 1;
    read.offset = read.is_appended ? packet->head_bits + packet->tail_bits : cosmos_integer(import, line, at++);
    read.size = item->length.constant = cosmos_integer(import, line, at++);
    read_type(import, line, at++, item);
    if (read.is_array) {
        read.array_size = cosmos_integer(import, line, at++);
    } else if (is_parameter) {
        if (item_is_number(item)) {
            item->least = read_value(import, item, line, at++, true);
            item->most = read_value(import, item, line, at++, true);
        }
        read_default(import, item, line, at++);
        item->fixed = item->identifies = is_id;
    } else if (is_id) {
        read.id = read_value(import, item, line, at++, false);
    }
    item->description = cosmos_word(line, at);
    const char *order = cosmos_upper(import, line, at + 1);
    read.is_little = order[0] ? g_str_equal(order, "LITTLE_ENDIAN") : packet->is_little;
    if (line->words->len < at || line->words->len > at + 2 ||
        (order[0] && !read.is_little && !g_str_equal(order, "BIG_ENDIAN")))
        input_fault(import->input, line->place,
                    "%s takes %u words, and then perhaps a quoted description and a byte order", line->keyword, at);
    if (is_parameter != packet->is_command)
        input_fault(import->input, line->place,
                    is_parameter ? N_("%s does not belong in telemetry") : N_("%s does not belong in a command"),
                    line->keyword);
    cosmos->item = cosmos_add_item(cosmos, &read);
}

static void read_state(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    static const char *const MARKS[] = {"", "GREEN", "YELLOW", "RED", "HAZARDOUS", "DISABLE_MESSAGES", NULL};
    Import *import = cosmos->import;
    const char *mark = cosmos_upper(import, line, 2);
    State state = {.label = cosmos_word(line, 0),
                   .place = line->place,
                   .level = g_str_equal(mark, "RED")      ? LEVEL_RED
                            : g_str_equal(mark, "YELLOW") ? LEVEL_YELLOW
                                                          : LEVEL_GREEN};
    if (!g_strv_contains(MARKS, mark) || line->words->len < 2)
        input_fault(import->input, line->place, "STATE takes a name, a value, and then perhaps a colour or HAZARDOUS");
    if (g_str_equal(mark, "HAZARDOUS")) {
        item->is_hazardous = true;
        import_lose(import, line->place, "%s is always hazardous, not only with %s %s",
                    cosmos->packet->definition->name, item->item.name, state.label);
    }
    item->states = item->states ? item->states : own_array(import, NULL, sizeof state);
    Value value;
    if (cosmos->packet->is_command && !item_is_number(&item->item)) {
        item->texts = item->texts ? item->texts : own_array(import, NULL, sizeof(TextChoice));
        g_array_append_vals(item->texts, &(TextChoice){state.label, cosmos_word(line, 1)}, 1);
    } else if (g_str_equal(cosmos_word(line, 1), "ANY") && !cosmos->packet->is_command) {
        item->any = state;
    } else if (item_is_number(&item->item) && cosmos_number(cosmos_word(line, 1), &value) &&
               value_to_integer(value, &state.low)) {
        state.high = state.low;
        g_array_append_val(item->states, state);
    } else {
        import_lose(import, line->place, "the state %s of %s is left out: only whole numbers have labels", state.label,
                    item->item.name);
    }
}

static void lose_conversion(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    item->lost_conversion = import_text(cosmos->import, _("satrun cannot follow its %s"), line->keyword);
    item->code = NULL;
    item->segments = NULL;
    if (g_str_equal(line->keyword, "READ_CONVERSION") && !cosmos->packet->is_command)
        cosmos_read_conversion_class(cosmos->import, line, item);
    item->conversion_place = line->place;
    /* Code may write any part of the command, as it does for a length or a CRC. */
    if (cosmos->packet->is_command)
        item->item.flaw = item->lost_conversion;
}

static void read_conversion(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    if ((strstr(line->keyword, "WRITE_") != NULL) != cosmos->packet->is_command) {
        import_lose(cosmos->import, line->place, "%s of %s is left out: it works in the other direction", line->keyword,
                    item->item.name);
        return;
    }
    bool is_segment = g_str_has_prefix(line->keyword, "SEG_"), sound = strstr(line->keyword, "POLY_");
    Polynomial polynomial = {.from = is_segment ? cosmos_real(cosmos->import, line, 0) : value_none()};
    for (guint i = is_segment; i < line->words->len && sound; i++)
        sound = polynomial_add(&polynomial, i - is_segment, cosmos_word(line, i));
    if (!sound || !polynomial.count) {
        lose_conversion(cosmos, line, item);
        return;
    }
    /* A conversion replaces the one before it, but segments add up. */
    if (!item->segments || !is_segment || g_array_index(item->segments, Polynomial, 0).from.kind == VALUE_NONE) {
        item->segments = own_array(cosmos->import, NULL, sizeof polynomial);
        item->lost_conversion = NULL;
        item->conversion_place = line->place;
    }
    g_array_append_val(item->segments, polynomial);
}

static void read_limits(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    Import *import = cosmos->import;
    const char *set = cosmos_upper(import, line, 0), *state = cosmos_upper(import, line, 2);
    CosmosLimits limits = {
        .bounds = {.set = g_str_equal(set, "DEFAULT") ? NULL : set, .persistence = cosmos_integer(import, line, 1)},
        .place = line->place,
        .enabled = g_str_equal(state, "ENABLED")};
    if (!limits.enabled && !g_str_equal(state, "DISABLED"))
        input_fault(import->input, line->place, "LIMITS: '%s' is neither ENABLED nor DISABLED", state);
    for (guint i = 0; i < BOUND_COUNT; i++)
        limits.bounds.values[i] = cosmos_real(import, line, 3 + i);
    if (line->words->len > 3 + BOUND_COUNT)
        import_lose_kind(import, line->place, _("the green range of LIMITS is left out"));
    item->limits = item->limits ? item->limits : own_array(import, NULL, sizeof limits);
    for (guint i = item->limits->len; i--;)
        if (g_strcmp0(g_array_index(item->limits, CosmosLimits, i).bounds.set, limits.bounds.set) == 0)
            g_array_remove_index(item->limits, i);
    g_array_append_val(item->limits, limits);
}

static void read_size(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    item->sizer = cosmos_upper(cosmos->import, line, 0);
    item->sized = (Amount){NULL, line->words->len > 1 ? cosmos_integer(cosmos->import, line, 1) : 8,
                           line->words->len > 2 ? cosmos_integer(cosmos->import, line, 2) : 0};
}

static void read_text(Cosmos *cosmos G_GNUC_UNUSED, const CosmosLine *line, CosmosItem *item)
{
    if (g_str_equal(line->keyword, "UNITS"))
        item->item.unit = cosmos_word(line, line->words->len > 1);
    else
        item->item.description = cosmos_word(line, 0);
}

static void replace_default(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    /* Here, COSMOS takes text as it stands, even if it starts with 0x. */
    CosmosLine literal = *line;
    literal.quoted = 1;
    read_default(cosmos->import, &item->item, &literal, 0);
    if (item->is_member)
        cosmos_change_structure(cosmos->packet);
}

static void read_allowed(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item)
{
    Item *own = &item->item;
    if (g_str_equal(line->keyword, "REQUIRED"))
        item->required = true;
    else if (g_str_equal(line->keyword, "DEFAULT_VALUE"))
        replace_default(cosmos, line, item);
    else if (item_is_number(own))
        *(g_str_equal(line->keyword, "MINIMUM_VALUE") ? &own->least : &own->most) =
            read_value(cosmos->import, own, line, 0, true);
}

bool cosmos_modify_item(Cosmos *cosmos, const CosmosLine *line)
{
    static const struct {
        const char *keywords; /* each between spaces */
        void (*read)(Cosmos *cosmos, const CosmosLine *line, CosmosItem *item);
    } MODIFIERS[] = {
        {" STATE ", read_state},
        {" LIMITS ", read_limits},
        {" UNITS DESCRIPTION ", read_text},
        {" VARIABLE_BIT_SIZE ", read_size},
        {" REQUIRED MINIMUM_VALUE MAXIMUM_VALUE DEFAULT_VALUE ", read_allowed},
        {" READ_CONVERSION WRITE_CONVERSION POLY_READ_CONVERSION POLY_WRITE_CONVERSION SEG_POLY_READ_CONVERSION "
         "SEG_POLY_WRITE_CONVERSION GENERIC_READ_CONVERSION_START GENERIC_WRITE_CONVERSION_START ",
         read_conversion},
    };
    g_autofree char *word = g_strconcat(" ", line->keyword, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(MODIFIERS); i++) {
        if (!strstr(MODIFIERS[i].keywords, word))
            continue;
        if (cosmos->item)
            MODIFIERS[i].read(cosmos, line, cosmos->item);
        else
            input_fault(cosmos->import->input, line->place, "%s belongs after an item or parameter", line->keyword);
        return true;
    }
    return false;
}
