#include "procedure/equipment_message.h"

enum { LARGEST_DATA = 64 << 20 };

/* Little-endian, as traffic files may be read on another machine. */
typedef struct {
    uint32_t size;
    uint8_t kind, link;
    uint16_t spare;
    uint32_t id, detail;
    uint64_t number, at;
} Head;

void equipment_message_pack(GByteArray *out, const EquipmentMessage *message)
{
    Head head = {GUINT32_TO_LE(message->data.size),
                 message->kind,
                 message->link,
                 0,
                 GUINT32_TO_LE(message->id),
                 GUINT32_TO_LE(message->detail),
                 GUINT64_TO_LE(message->number),
                 GUINT64_TO_LE(message->at)};
    g_byte_array_append(out, (const uint8_t *)&head, sizeof head);
    if (message->data.size)
        g_byte_array_append(out, message->data.data, message->data.size);
}

ssize_t equipment_message_unpack(Bytes bytes, EquipmentMessage *message)
{
    Head head;
    if (bytes.size < sizeof head)
        return 0;
    memcpy(&head, bytes.data, sizeof head);
    size_t size = GUINT32_FROM_LE(head.size);
    if (head.kind >= MESSAGE_KIND_COUNT || size > LARGEST_DATA)
        return -1;
    *message = (EquipmentMessage){head.kind,
                                  head.link,
                                  GUINT32_FROM_LE(head.id),
                                  (int)GUINT32_FROM_LE(head.detail),
                                  GUINT64_FROM_LE(head.number),
                                  (Nanos)GUINT64_FROM_LE(head.at),
                                  {bytes.data + sizeof head, size}};
    return bytes.size - sizeof head < size ? 0 : (ssize_t)(sizeof head + size);
}
