#include "run/equipment_capture.h"

#include <netinet/in.h>

enum { LARGEST_DATA = 65000 };

static void write_message(CaptureWriter *writer, const Satellite *satellite, const Satellite *equipment,
                          EquipmentMessage message)
{
    CaptureEnd from = capture_end((struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET}), to = from;
    to.port = CAPTURE_EQUIPMENT_PORT;
    message.number = (uint64_t)satellite->index << 32 | equipment->index;
    g_autoptr(GByteArray) packed = g_byte_array_new();
    equipment_message_pack(packed, &message);
    capture_write(writer, &(CaptureItem){CAPTURE_DATAGRAM, message.at, from, to, .data = {packed->data, packed->len}});
}

void equipment_capture_write(CaptureWriter *writer, const Satellite *satellite, const Satellite *equipment,
                             const EquipmentMessage *message)
{
    EquipmentMessage loss = {MESSAGE_LOSS, message->link, .at = message->at};
    if (message->kind >= MESSAGE_PACKET && message->kind <= MESSAGE_STREAM)
        write_message(writer, satellite, equipment, message->data.size <= LARGEST_DATA ? *message : loss);
    for (loss.link = 0; message->kind == MESSAGE_GONE && loss.link < (int)equipment->link_count; loss.link++)
        write_message(writer, satellite, equipment, loss);
}

bool equipment_capture_read(const CaptureItem *item, CapturedMessage *captured)
{
    EquipmentMessage *message = &captured->message;
    if (!capture_item_is_from_equipment(item) || equipment_message_unpack(item->data, message) <= 0)
        return false;
    captured->satellite = message->number >> 32;
    captured->equipment = (uint32_t)message->number;
    return message->kind >= MESSAGE_PACKET && message->kind <= MESSAGE_STREAM;
}
