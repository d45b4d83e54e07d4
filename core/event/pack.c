#include "event/pack.h"

#include "event/fields.h"

#include <string.h>

/* Each field that is used follows: a number as its 8 bytes, text (with its NUL) and bytes after a 4-byte size. */
typedef struct {
    uint32_t size;
    uint32_t used; /* a bit for each of EVENT_FIELDS */
    uint32_t kind;
    int32_t satellite;
} Head;

G_STATIC_ASSERT(EVENT_FIELD_COUNT <= 32);

enum { NUMBER_SIZE = 8, MOST_SIZE = 1 << 30 };

static bool is_number(const EventField *field)
{
    return field->type == MEMBER_INTEGER || field->type == MEMBER_REAL;
}

static Bytes content_of(const Event *event, const EventField *field)
{
    if (is_number(field))
        return (Bytes){&EVENT_MEMBER(uint8_t, event, field), NUMBER_SIZE};
    if (field->type == MEMBER_BYTES)
        return EVENT_MEMBER(Bytes, event, field);
    const char *text = EVENT_MEMBER(const char *, event, field);
    return (Bytes){(const uint8_t *)text, strlen(text) + 1};
}

void event_pack(GByteArray *out, const Event *event)
{
    Head head = {sizeof head, 0, event->kind, event->satellite};
    Bytes contents[EVENT_FIELD_COUNT];
    for (int i = 0; i < EVENT_FIELD_COUNT; i++) {
        if (!event_uses(event, &EVENT_FIELDS[i]))
            continue;
        contents[i] = content_of(event, &EVENT_FIELDS[i]);
        head.used |= 1U << i;
        head.size += contents[i].size + (is_number(&EVENT_FIELDS[i]) ? 0 : sizeof(uint32_t));
    }
    g_byte_array_set_size(out, out->len + head.size);
    uint8_t *next = mempcpy(out->data + out->len - head.size, &head, sizeof head);
    for (int i = 0; i < EVENT_FIELD_COUNT; i++) {
        if (!(head.used >> i & 1))
            continue;
        uint32_t size = contents[i].size;
        if (!is_number(&EVENT_FIELDS[i]))
            next = mempcpy(next, &size, sizeof size);
        next = mempcpy(next, contents[i].data, size);
    }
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

static bool unpack_field(Bytes *rest, Event *event, const EventField *field)
{
    if (is_number(field))
        return take(rest, &EVENT_MEMBER(uint8_t, event, field), NUMBER_SIZE);
    uint32_t size;
    if (!take(rest, &size, sizeof size) || size == 0)
        return false;
    Bytes content = {rest->data, size};
    if (!take(rest, NULL, size))
        return false;
    if (field->type == MEMBER_BYTES) {
        EVENT_MEMBER(Bytes, event, field) = content;
        return true;
    }
    EVENT_MEMBER(const char *, event, field) = (const char *)content.data;
    return content.data[size - 1] == '\0';
}

ssize_t event_unpack(Bytes bytes, Event *event)
{
    Head head;
    Bytes rest = bytes;
    if (!take(&rest, &head, sizeof head))
        return 0;
    if (head.size < sizeof head || head.size > MOST_SIZE || head.kind >= EVENT_KIND_COUNT ||
        head.used >> EVENT_FIELD_COUNT)
        return -1;
    if (bytes.size < head.size)
        return 0;
    rest.size = head.size - sizeof head;
    *event = (Event){.kind = head.kind, .satellite = head.satellite};
    for (uint32_t used = head.used; used; used &= used - 1) {
        if (!unpack_field(&rest, event, &EVENT_FIELDS[__builtin_ctz(used)]))
            return -1;
    }
    return rest.size == 0 ? (ssize_t)head.size : -1;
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
