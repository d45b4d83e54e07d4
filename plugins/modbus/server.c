/* Plays the units for the simulator. A command's sequence tells which request its reply is for. */
#include "modbus.h"

#include <string.h>

enum { ILLEGAL_DATA_VALUE = 3, DEVICE_FAILURE = 4 };

void server_hear(Modbus *modbus, Unit *unit, const Frame *request, int64_t time)
{
    uint64_t sequence = modbus->received_count++;
    modbus->received[sequence % SIMULATED_REQUESTS] = request_of(request, time);
    SatrunMessage command = {sizeof command,       SATRUN_COMMAND, (uint32_t)(unit - modbus->units),
                             .sequence = sequence, .time = time,   .data = request->pdu};
    modbus->host->deliver(modbus->host, &command);
}

SatrunStatus server_encode(Modbus *modbus, const SatrunMessage *reply)
{
    if (reply->kind != SATRUN_REPLY)
        return satrun_fail(modbus->host, "a unit sends only answers");
    const Request *request = &modbus->received[reply->sequence % SIMULATED_REQUESTS];
    SatrunBytes head = {request->head, REQUEST_HEAD};
    size_t read = request_read_size(head), echo = request_echo_size(head);
    uint8_t pdu[LONGEST_PDU] = {request->head[0]}, bytes[LONGEST_FRAME];
    size_t start = read ? 2 : 1, size = read ? start + read : echo ? echo : start + reply->data.size;
    if (reply->refusal || size > LONGEST_PDU) {
        pdu[0] |= EXCEPTION;
        pdu[1] = !reply->refusal ? ILLEGAL_DATA_VALUE : reply->refusal > UINT8_MAX ? DEVICE_FAILURE : reply->refusal;
        size = 2;
    } else if (echo) {
        memcpy(pdu, request->head, echo);
    } else {
        pdu[1] = (uint8_t)read;
        if (reply->data.size)
            memcpy(pdu + start, reply->data.data, reply->data.size < size - start ? reply->data.size : size - start);
    }
    Frame frame = {request->transaction, modbus->units[reply->satellite].number, {pdu, size}};
    modbus->host->emit(modbus->host, bytes, frame_write(&frame, modbus->rtu, bytes));
    return SATRUN_OK;
}
