#include "protocol.h"

#include <satrun/options.h>

const char *const KIND_NAMES[] = {
    [SATRUN_TELEMETRY] = "telemetry", [SATRUN_COMMAND] = "command", [SATRUN_REPLY] = "reply"};

enum { USUAL_MAX_DATA = 65536 };
enum { COUNTS_DATA, COUNTS_REST, COUNTS_FRAME };

static const char *const BYTE_ORDERS[] = {"be", "le", NULL};

/* One list of fields on its way to becoming the layout of one kind of frame. */
typedef struct {
    const SatrunHost *host;
    Layout *layout;
    uint32_t kind;
    int little_endian;           /* the protocol's byte order */
    size_t bit;                  /* where the next field starts */
    uint8_t taken[MAX_OVERHEAD]; /* the bits that have a field */
    const SatrunOption *data, *length;
    bool has_kind, names_kind; /* there is a kind field; it has a value for this kind */
} Builder;

static SatrunStatus read_required(const Builder *builder, const SatrunOption *field, const char *key, uint64_t least,
                                  uint64_t most, uint64_t *value)
{
    if (satrun_require(builder->host, field, key))
        return SATRUN_FAILED;
    return satrun_option_uint(builder->host, field, key, least, most, value);
}

/* Big-endian fields fill each byte from its top bit, and little-endian ones from its lowest. */
static SatrunStatus place(Builder *builder, const SatrunOption *field, unsigned bits, int little_endian, Slot *slot)
{
    unsigned lead = builder->bit % 8, size = (lead + bits + 7) / 8;
    if (satrun_option_choice(builder->host, field, "byte_order", BYTE_ORDERS, &little_endian))
        return SATRUN_FAILED;
    if (size > 8)
        return satrun_fail_at(builder->host, field, "a field may touch at most 8 bytes");
    if (builder->bit + bits > (size_t)MAX_OVERHEAD * 8)
        return satrun_fail_at(builder->host, field, "header and trailer may have at most %d bytes", MAX_OVERHEAD);
    slot->mask = UINT64_MAX >> (64 - bits);
    slot->bits = bits;
    slot->byte = builder->bit / 8;
    slot->size = size;
    slot->shift = little_endian ? lead : size * 8 - lead - bits;
    slot->little_endian = little_endian;
    uint8_t own[MAX_OVERHEAD] = {0};
    slot_write(slot, own, slot->mask);
    if (own[slot->byte] & builder->taken[slot->byte])
        return satrun_fail_at(builder->host, field, "fields that share a byte must have the same byte_order");
    slot_write(slot, builder->taken, slot->mask);
    builder->bit += bits;
    return SATRUN_OK;
}

static SatrunStatus place_bits(Builder *builder, const SatrunOption *field, unsigned most, int little_endian,
                               Slot *slot)
{
    uint64_t bits = 1;
    if (read_required(builder, field, "bits", 1, most, &bits))
        return SATRUN_FAILED;
    return place(builder, field, bits, little_endian, slot);
}

/* A field that is written with the value under `key`, or 0 without it. */
static SatrunStatus add_fixed(Builder *builder, const SatrunOption *field, const char *key, int little_endian,
                              bool checked)
{
    Slot slot = {0};
    uint64_t value = 0;
    if (place_bits(builder, field, 64, little_endian, &slot) ||
        (checked && satrun_require(builder->host, field, key)) ||
        satrun_option_uint(builder->host, field, key, 0, slot.mask, &value))
        return SATRUN_FAILED;
    slot_write(&slot, builder->layout->pattern, value);
    slot_write(&slot, builder->layout->checked, checked ? slot.mask : 0);
    return SATRUN_OK;
}

/* A sync word goes out in the order in which it is written, whatever the protocol's byte order. */
static SatrunStatus add_sync(Builder *builder, const SatrunOption *field)
{
    return add_fixed(builder, field, "value", false, true);
}

static SatrunStatus add_constant(Builder *builder, const SatrunOption *field)
{
    return add_fixed(builder, field, "value", builder->little_endian, true);
}

static SatrunStatus add_spare(Builder *builder, const SatrunOption *field)
{
    return add_fixed(builder, field, "value", builder->little_endian, false);
}

static SatrunStatus add_kind(Builder *builder, const SatrunOption *field)
{
    builder->has_kind = true;
    builder->names_kind = satrun_option(field, KIND_NAMES[builder->kind]) != NULL;
    return add_fixed(builder, field, KIND_NAMES[builder->kind], builder->little_endian, builder->names_kind);
}

static SatrunStatus add_data(Builder *builder, const SatrunOption *field)
{
    Layout *layout = builder->layout;
    uint64_t size = 0, pad = 0;
    layout->padded = satrun_option(field, "bytes") != NULL;
    if (builder->data)
        return satrun_fail_at(builder->host, field, "a frame has only one data field");
    if (builder->bit % 8)
        return satrun_fail_at(builder->host, field, "the fields before data have %zu bits: not whole bytes",
                              builder->bit);
    if (satrun_option(field, layout->padded ? "max_bytes" : "pad"))
        return satrun_fail_at(builder->host, field, "data has either a fixed size (bytes, pad) or max_bytes");
    if (satrun_option_uint(builder->host, field, layout->padded ? "bytes" : "max_bytes", 1, MAX_FRAME_DATA, &size) ||
        satrun_option_uint(builder->host, field, "pad", 0, UINT8_MAX, &pad))
        return SATRUN_FAILED;
    builder->data = field;
    layout->header_size = builder->bit / 8;
    layout->max_data = size;
    layout->pad = pad;
    return SATRUN_OK;
}

static SatrunStatus add_checksum(Builder *builder, const SatrunOption *field)
{
    Layout *layout = builder->layout;
    int type = 0;
    uint64_t from = 0;
    if (builder->bit % 8 || (!builder->bit && !builder->data))
        return satrun_fail_at(builder->host, field, "a checksum must follow the whole bytes that it covers");
    if (satrun_require(builder->host, field, "type") ||
        satrun_option_choice(builder->host, field, "type", satrun_checksum_names(), &type) ||
        satrun_option_uint(builder->host, field, "from_byte", 0,
                           builder->data ? layout->header_size : builder->bit / 8 - 1, &from))
        return SATRUN_FAILED;
    layout->checksum = type;
    layout->checksum_from = from;
    return place(builder, field, satrun_checksum_size(type) * 8, builder->little_endian, &layout->slots[CHECKSUM]);
}

static SatrunStatus add_sequence(Builder *builder, const SatrunOption *field)
{
    static const char *const words[] = {"drop", "keep", NULL};
    int keep = 0;
    SatrunStatus status = satrun_option_choice(builder->host, field, "late_copies", words, &keep);
    builder->layout->keep_late_copies = keep;
    return status;
}

static SatrunStatus add_index(Builder *builder, const SatrunOption *field)
{
    uint64_t first = 0;
    SatrunStatus status = satrun_option_uint(builder->host, field, "first", 0, 1, &first);
    builder->layout->first_index = first;
    return status;
}

/* What it counts is settled once the whole frame is known. */
static SatrunStatus add_length(Builder *builder, const SatrunOption *field)
{
    builder->length = field;
    return builder->data ? satrun_fail_at(builder->host, field, "length must stand before data") : SATRUN_OK;
}

/* In other frames than replies, the status is spare. */
static SatrunStatus add_status(Builder *builder, const SatrunOption *field)
{
    Slot *slot = &builder->layout->slots[STATUS];
    if (builder->kind == SATRUN_REPLY)
        return satrun_option_uint(builder->host, field, "accepted", 0, slot->mask, &builder->layout->accepted);
    memset(slot, 0, sizeof *slot);
    return SATRUN_OK;
}

typedef struct {
    const char *name;
    SlotName slot;     /* SLOT_COUNT for none */
    unsigned max_bits; /* 0 if `add` places the field */
    SatrunStatus (*add)(Builder *builder, const SatrunOption *field);
    const char *keys[7];
} FieldType;

#define SIZED "field", "bits", "byte_order"

static const FieldType FIELD_TYPES[] = {
    {"sync", SLOT_COUNT, 0, add_sync, {"field", "bits", "value"}},
    {"constant", SLOT_COUNT, 0, add_constant, {SIZED, "value"}},
    {"spare", SLOT_COUNT, 0, add_spare, {SIZED, "value"}},
    {"kind", SLOT_COUNT, 0, add_kind, {SIZED, "command", "reply", "telemetry"}},
    {"satellite", SATELLITE, 32, NULL, {SIZED}},
    {"id", ID, 32, NULL, {SIZED}},
    {"sequence", SEQUENCE, 64, add_sequence, {SIZED, "late_copies"}},
    {"index", INDEX, 32, add_index, {SIZED, "first"}},
    {"count", COUNT, 32, NULL, {SIZED}},
    {"length", LENGTH, 32, add_length, {SIZED, "counts", "minus"}},
    {"status", STATUS, 32, add_status, {SIZED, "accepted"}},
    {"data", SLOT_COUNT, 0, add_data, {"field", "bytes", "pad", "max_bytes"}},
    {"checksum", CHECKSUM, 0, add_checksum, {"field", "type", "byte_order", "from_byte"}},
};

enum { FIELD_TYPE_COUNT = sizeof FIELD_TYPES / sizeof FIELD_TYPES[0] };

static SatrunStatus add_field(Builder *builder, const SatrunOption *field)
{
    const char *names[FIELD_TYPE_COUNT + 1] = {0};
    int index = 0;
    for (size_t i = 0; i < FIELD_TYPE_COUNT; i++)
        names[i] = FIELD_TYPES[i].name;
    if (!satrun_option(field, "field"))
        return satrun_fail_at(builder->host, field, "each item of %s is a mapping such as {field: id, bits: 16}",
                              field->key);
    if (satrun_option_choice(builder->host, field, "field", names, &index))
        return SATRUN_FAILED;
    const FieldType *type = &FIELD_TYPES[index];
    if (satrun_check_keys(builder->host, field, type->keys))
        return SATRUN_FAILED;
    if (type->slot != SLOT_COUNT && layout_has(builder->layout, type->slot))
        return satrun_fail_at(builder->host, field, "a frame has only one %s field", type->name);
    if (type->max_bits &&
        place_bits(builder, field, type->max_bits, builder->little_endian, &builder->layout->slots[type->slot]))
        return SATRUN_FAILED;
    return type->add ? type->add(builder, field) : SATRUN_OK;
}

/* Settles what the length counts, and so how much data a frame can have. */
static SatrunStatus settle_length(const Builder *builder)
{
    static const char *const words[] = {"data", "rest", "frame", NULL};
    const SatrunOption *field = builder->length;
    Layout *layout = builder->layout;
    const Slot *slot = &layout->slots[LENGTH];
    int counts = COUNTS_DATA;
    uint64_t minus = 0;
    if (satrun_option_choice(builder->host, field, "counts", words, &counts) ||
        satrun_option_uint(builder->host, field, "minus", 0, MAX_OVERHEAD, &minus))
        return SATRUN_FAILED;
    int64_t overhead = layout->header_size + layout->trailer_size;
    const int64_t besides_data[] = {0, overhead - slot->byte - slot->size, overhead};
    layout->length_bias = besides_data[counts] - (int64_t)minus;
    int64_t room = field ? (int64_t)slot->mask - layout->length_bias : MAX_FRAME_DATA;
    if (builder->data && !layout->max_data)
        layout->max_data = room > 0 && room < USUAL_MAX_DATA ? room : USUAL_MAX_DATA;
    if (layout->max_data > room)
        return satrun_fail_at(builder->host, field, "a length of %u bits cannot count %u bytes of data", slot->bits,
                              layout->max_data);
    if (layout->padded && counts != COUNTS_DATA)
        return satrun_fail_at(builder->host, field,
                              "with data of a fixed size, length counts data; the frame's own size is a constant");
    return SATRUN_OK;
}

static SatrunStatus check_fragments(const Builder *builder, const SatrunOption *list)
{
    const Layout *layout = builder->layout;
    if (!layout_has(layout, INDEX) && !layout_has(layout, COUNT))
        return SATRUN_OK;
    if (!layout_has(layout, INDEX) || !layout_has(layout, COUNT) || !layout_has(layout, SEQUENCE))
        return satrun_fail_at(builder->host, list, "fragments need all of index, count and sequence");
    if (!satrun_option(builder->data, "bytes") && !satrun_option(builder->data, "max_bytes"))
        return satrun_fail_at(builder->host, list, "fragments need data with bytes or max_bytes: a full frame's size");
    return SATRUN_OK;
}

static SatrunStatus build_layout(Builder *builder, const SatrunOption *list)
{
    Layout *layout = builder->layout;
    if (list->kind != SATRUN_LIST || !list->first)
        return satrun_fail_at(builder->host, list, "%s must be a list of fields", list->key);
    for (const SatrunOption *field = list->first; field; field = field->next) {
        if (add_field(builder, field))
            return SATRUN_FAILED;
    }
    if (builder->bit % 8)
        return satrun_fail_at(builder->host, list, "the fields of %s have %zu bits: not whole bytes", list->key,
                              builder->bit);
    if (!builder->data)
        layout->header_size = builder->bit / 8;
    layout->trailer_size = builder->bit / 8 - layout->header_size;
    layout->present = true;
    return settle_length(builder) || check_fragments(builder, list) ? SATRUN_FAILED : SATRUN_OK;
}

/* `frame` serves the kinds that its kind field names or, without one, commands and telemetry. */
static SatrunStatus read_kind(Builder *builder, const SatrunOption *definition)
{
    char key[32];
    snprintf(key, sizeof key, "%s_frame", KIND_NAMES[builder->kind]);
    const SatrunOption *own = satrun_option(definition, key), *list = own ? own : satrun_option(definition, "frame");
    if (!list)
        return SATRUN_OK;
    if (build_layout(builder, list))
        return SATRUN_FAILED;
    if (own && builder->has_kind && !builder->names_kind)
        return satrun_fail_at(builder->host, own, "the kind field of %s has no value for %s", key,
                              KIND_NAMES[builder->kind]);
    if (!own && (builder->has_kind ? !builder->names_kind : builder->kind == SATRUN_REPLY))
        memset(builder->layout, 0, sizeof *builder->layout);
    else if (builder->kind == SATRUN_TELEMETRY && !builder->data)
        return satrun_fail_at(builder->host, list, "%s has no data field", list->key);
    return SATRUN_OK;
}

SatrunStatus protocol_read(const SatrunHost *host, const SatrunOption *definition, Protocol *protocol)
{
    static const char *const keys[] = {"byte_order", "frame", "command_frame", "reply_frame", "telemetry_frame", NULL};
    int little_endian = 0;
    memset(protocol, 0, sizeof *protocol);
    if (satrun_check_keys(host, definition, keys) ||
        satrun_option_choice(host, definition, "byte_order", BYTE_ORDERS, &little_endian))
        return SATRUN_FAILED;
    for (uint32_t kind = FIRST_KIND; kind <= LAST_KIND; kind++) {
        Builder builder = {
            .host = host, .layout = &protocol->layouts[kind], .kind = kind, .little_endian = little_endian};
        if (read_kind(&builder, definition))
            return SATRUN_FAILED;
    }
    const Layout *command = &protocol->layouts[SATRUN_COMMAND], *reply = &protocol->layouts[SATRUN_REPLY];
    if (!command->present && !protocol->layouts[SATRUN_TELEMETRY].present)
        return satrun_fail_at(host, definition, "the protocol has no frame for commands or telemetry");
    if (layout_has(reply, SEQUENCE) && reply->slots[SEQUENCE].bits != command->slots[SEQUENCE].bits)
        return satrun_fail_at(host, definition, "a reply repeats its command's sequence, so both need the same bits");
    return SATRUN_OK;
}

SatrunStatus protocol_of_link(const SatrunHost *host, const SatrunOption *options, Protocol *protocol)
{
    static const char *const keys[] = {"protocol", "satellite", NULL};
    if (satrun_check_keys(host, options, keys) || satrun_require(host, options, "protocol"))
        return SATRUN_FAILED;
    const SatrunOption *option = satrun_option(options, "protocol");
    const SatrunOption *definition =
        option->kind == SATRUN_SCALAR ? satrun_option(host->plugin_options, option->text) : option;
    if (!definition)
        return satrun_fail_at(host, option, "protocol '%s' is not among the options of framing in the plugins list",
                              option->text);
    return protocol_read(host, definition, protocol);
}

SatrunStatus protocol_read_identity(const SatrunHost *host, const Protocol *protocol, const SatrunOption *options,
                                    uint32_t role, uint64_t *identity)
{
    uint64_t most = UINT64_MAX;
    for (unsigned kind = FIRST_KIND; kind <= LAST_KIND; kind++)
        if (layout_has(&protocol->layouts[kind], SATELLITE))
            most &= protocol->layouts[kind].slots[SATELLITE].mask;
    const SatrunOption *given = satrun_option(options, "satellite");
    if (most == UINT64_MAX && given)
        return satrun_fail_at(host, given, "option satellite is given, but the protocol has no satellite field");
    if (most != UINT64_MAX && role != SATRUN_RECORDING && satrun_require(host, options, "satellite"))
        return SATRUN_FAILED;
    return satrun_option_uint(host, options, "satellite", 0, most, identity);
}
