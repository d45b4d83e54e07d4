#include "event/pack.h"

#include "event/fields.h"

#include <string.h>

/* The position and each field follow: text (with its NUL) and bytes after a 4-byte size, all else as it is. */
typedef struct {
    uint32_t size;
    uint16_t kind;
    int16_t satellite;
    Nanos at;
} Head;

enum { MOST_SIZE = 1 << 30, MOST_FIELDS = 32 };

static const EventField POSITION = {"position", MEMBER_TEXT, offsetof(Event, position), NULL, NULL};

/* 0 for a type whose size varies. */
static size_t fixed_size(MemberType type)
{
    static const size_t SIZES[MEMBER_BYTES + 1] = {[MEMBER_INTEGER] = sizeof(int64_t),
                                                   [MEMBER_REAL] = sizeof(double),
                                                   [MEMBER_FLAG] = sizeof(bool),
                                                   [MEMBER_TERM] = sizeof(unsigned),
                                                   [MEMBER_TERM_SET] = sizeof(unsigned)};
    return SIZES[type];
}

static Bytes content_of(const Event *event, const EventField *field)
{
    if (fixed_size(field->type))
        return (Bytes){&EVENT_MEMBER(uint8_t, event, field), fixed_size(field->type)};
    if (field->type == MEMBER_BYTES)
        return EVENT_MEMBER(Bytes, event, field);
    const char *text = EVENT_MEMBER(const char *, event, field);
    return (Bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0};
}

static uint8_t *put(uint8_t *next, const EventField *field, Bytes content)
{
    if (!fixed_size(field->type))
        next = mempcpy(next, &(uint32_t){content.size}, sizeof(uint32_t));
    return content.size ? mempcpy(next, content.data, content.size) : next;
}

void event_pack(GByteArray *out, const Event *event)
{
    const EventField *fields = EVENT_TYPES[event->kind].fields;
    Bytes position = content_of(event, &POSITION), contents[MOST_FIELDS];
    Head head = {sizeof head + sizeof(uint32_t) + position.size, event->kind, event->satellite, event->at};
    size_t count = 0;
    for (; fields[count].column; count++) {
        g_assert(count < MOST_FIELDS);
        contents[count] = content_of(event, &fields[count]);
        head.size += contents[count].size + (fixed_size(fields[count].type) ? 0 : sizeof(uint32_t));
    }
    g_byte_array_set_size(out, out->len + head.size);
    uint8_t *next = put(mempcpy(out->data + out->len - head.size, &head, sizeof head), &POSITION, position);
    for (size_t i = 0; i < count; i++)
        next = put(next, &fields[i], contents[i]);
}

static bool take(Bytes *rest, void *into, size_t size)
{
    if (rest->size < size)
        return false;
    if (into)
        memcpy(into, rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

/* A plugin may have written over the bytes, and enums index tables. */
static bool is_in_range(const Event *event, const EventField *field)
{
    if (field->type == MEMBER_FLAG)
        return EVENT_MEMBER(uint8_t, event, field) <= 1;
    for (unsigned i = 0; field->type == MEMBER_TERM && field->names[i]; i++)
        if (i == EVENT_MEMBER(unsigned, event, field))
            return true;
    return field->type != MEMBER_TERM;
}

static bool unpack_field(Bytes *rest, Event *event, const EventField *field)
{
    if (fixed_size(field->type))
        return take(rest, &EVENT_MEMBER(uint8_t, event, field), fixed_size(field->type)) && is_in_range(event, field);
    uint32_t size;
    if (!take(rest, &size, sizeof size))
        return false;
    Bytes content = {size ? rest->data : NULL, size};
    if (!take(rest, NULL, size))
        return false;
    if (field->type == MEMBER_BYTES) {
        EVENT_MEMBER(Bytes, event, field) = content;
        return true;
    }
    EVENT_MEMBER(const char *, event, field) = (const char *)content.data;
    return size == 0 || content.data[size - 1] == '\0';
}

ssize_t event_unpack(Bytes bytes, Event *event)
{
    Head head;
    Bytes rest = bytes;
    if (!take(&rest, &head, sizeof head))
        return 0;
    if (head.size < sizeof head || head.size > MOST_SIZE || head.kind >= EVENT_KIND_COUNT)
        return -1;
    if (bytes.size < head.size)
        return 0;
    rest.size = head.size - sizeof head;
    *event = (Event){.kind = head.kind, .satellite = head.satellite, .at = head.at};
    bool sound = unpack_field(&rest, event, &POSITION);
    FOR_EACH_FIELD (field, event->kind)
        sound = sound && unpack_field(&rest, event, field);
    return sound && rest.size == 0 ? (ssize_t)head.size : -1;
}

bool event_unpack_all(GByteArray *bytes, EventSink sink)
{
    size_t taken = 0;
    ssize_t size = 0;
    for (Event event;
         taken < bytes->len && (size = event_unpack((Bytes){bytes->data + taken, bytes->len - taken}, &event)) > 0;
         taken += size)
        sink_emit(sink, &event);
    g_byte_array_remove_range(bytes, 0, taken);
    return size >= 0;
}

Event *event_copy(const Event *event)
{
    GByteArray *block = g_byte_array_set_size(g_byte_array_new(), sizeof(Event));
    event_pack(block, event);
    size_t size = block->len - sizeof(Event);
    Event *copy = (Event *)g_byte_array_free(block, FALSE);
    event_unpack((Bytes){(const uint8_t *)(copy + 1), size}, copy);
    return copy;
}
