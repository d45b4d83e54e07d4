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

enum { MOST_SIZE = 1 << 30, ROOM_AHEAD = 512 };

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

static Bytes varying_content(const Event *event, const EventField *field)
{
    if (field->type == MEMBER_BYTES)
        return EVENT_MEMBER(Bytes, event, field);
    const char *text = EVENT_MEMBER(const char *, event, field);
    return (Bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0};
}

/* `out` ends with room that is still unused, from `used` on. */
static uint8_t *make_room(GByteArray *out, size_t used, size_t size)
{
    if (used + size > out->len)
        g_byte_array_set_size(out, used + size + ROOM_AHEAD);
    return out->data + used;
}

/* Returns where the field ends. A copy of a constant size costs no call. */
static inline size_t put(GByteArray *out, size_t used, const Event *event, const EventField *field)
{
    const uint8_t *member = &EVENT_MEMBER(uint8_t, event, field);
    uint8_t *next = make_room(out, used, sizeof(int64_t));
    switch (fixed_size(field->type)) {
    case sizeof(int64_t):
        memcpy(next, member, sizeof(int64_t));
        return used + sizeof(int64_t);
    case sizeof(unsigned):
        memcpy(next, member, sizeof(unsigned));
        return used + sizeof(unsigned);
    case sizeof(bool):
        *next = *member;
        return used + sizeof(bool);
    default:
        break;
    }
    Bytes content = varying_content(event, field);
    memcpy(next, &(uint32_t){content.size}, sizeof(uint32_t));
    used += sizeof(uint32_t);
    if (content.size)
        memcpy(make_room(out, used, content.size), content.data, content.size);
    return used + content.size;
}

void event_pack(GByteArray *out, const Event *event)
{
    size_t start = out->len, end = put(out, start + sizeof(Head), event, &POSITION);
    FOR_EACH_FIELD (field, event->kind)
        end = put(out, end, event, field);
    memcpy(out->data + start, &(Head){end - start, event->kind, event->satellite, event->at}, sizeof(Head));
    g_byte_array_set_size(out, end);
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
    Event *copy = g_realloc(g_byte_array_free(block, FALSE), sizeof(Event) + size);
    event_unpack((Bytes){(const uint8_t *)(copy + 1), size}, copy);
    return copy;
}
