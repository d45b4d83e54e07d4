/* Writes traffic as raw IP packets, which any pcap reader understands. */
#include "capture/capture_private.h"

#include <netinet/in.h>

enum {
    MOST_SEGMENT = MOST_IP_SIZE - IPV4_HEADER - TCP_HEADER,
    MOST_PIECE = MOST_IP_SIZE - IPV4_HEADER - NOTE_HEADER,
    HOP_LIMIT = 64,
    MOST_HEADS = sizeof(RecordHead) + IPV6_HEADER + NOTE_HEADER,
};

typedef struct {
    Flow flow; /* first, as it is the key */
    uint32_t next;
} Sequence;

struct CaptureWriter {
    Spool *spool;
    uint32_t number;
    bool begun, after_gap;
    Nanos newest;
    GHashTable *sequences;
    uint32_t fresh_sequence; /* ahead of all that were used, so that no new stream looks like a repeat */
};

CaptureWriter *capture_writer_new(Spool *spool, uint32_t number)
{
    CaptureWriter *writer = g_new(CaptureWriter, 1);
    *writer = (CaptureWriter){spool, number, .sequences = g_hash_table_new_full(flow_hash, flow_equal, g_free, NULL)};
    return writer;
}

void capture_writer_free(CaptureWriter *writer)
{
    if (!writer)
        return;
    g_hash_table_unref(writer->sequences);
    g_free(writer);
}

static bool is_ipv4(CaptureEnd end)
{
    return !memcmp(end.address, ipv4_end(end.address + IPV4_AT).address, IPV4_AT);
}

/* Returns the header's size. */
static size_t put_ip_header(uint8_t *ip, Flow flow, uint8_t protocol, size_t payload)
{
    memset(ip, 0, IPV4_HEADER);
    if (!is_ipv4(flow.from) || !is_ipv4(flow.to) || IPV4_HEADER + payload > MOST_IP_SIZE) {
        ip[0] = 0x60;
        put_be16(ip + 4, payload);
        ip[6] = protocol;
        ip[7] = HOP_LIMIT;
        memcpy(ip + 8, flow.from.address, sizeof flow.from.address);
        memcpy(ip + 24, flow.to.address, sizeof flow.to.address);
        return IPV6_HEADER;
    }
    ip[0] = 0x45;
    put_be16(ip + 2, IPV4_HEADER + payload);
    ip[8] = HOP_LIMIT;
    ip[9] = protocol;
    memcpy(ip + 12, flow.from.address + IPV4_AT, 4);
    memcpy(ip + 16, flow.to.address + IPV4_AT, 4);
    uint32_t sum = 0;
    for (size_t i = 0; i < IPV4_HEADER; i += 2)
        sum += read_be16(ip + i);
    sum = (sum & 0xFFFF) + (sum >> 16);
    put_be16(ip + 10, ~(sum + (sum >> 16)));
    return IPV4_HEADER;
}

/* Puts all that comes before a record's data, and returns its size. */
static size_t put_heads(uint8_t *out, Flow flow, uint8_t protocol, Nanos time, Bytes header, size_t data_size)
{
    uint8_t *ip = out + sizeof(RecordHead);
    size_t ip_size = put_ip_header(ip, flow, protocol, header.size + data_size);
    memcpy(ip + ip_size, header.data, header.size);
    uint32_t size = ip_size + header.size + data_size;
    memcpy(out, &(RecordHead){time / NANOS_PER_SECOND, time % NANOS_PER_SECOND, size, size}, sizeof(RecordHead));
    return sizeof(RecordHead) + ip_size + header.size;
}

static Flow no_flow(void)
{
    CaptureEnd nobody = ipv4_end(&(uint32_t){0});
    return (Flow){nobody, nobody};
}

void put_gap_record(uint8_t record[GAP_RECORD_SIZE], Nanos time)
{
    uint8_t note[NOTE_HEADER] = {[NOTE_KIND] = NOTE_OF_GAP};
    put_be16(note, NOTE_MAGIC);
    put_heads(record, no_flow(), NOTE_PROTOCOL, time, (Bytes){note, sizeof note}, 0);
}

/* What finds no room is lost, and the first record that does says so. */
static void write_record(CaptureWriter *writer, Flow flow, uint8_t protocol, Nanos time, Bytes header, Bytes data)
{
    uint8_t heads[MOST_HEADS];
    writer->newest = MAX(writer->newest, time);
    if (!writer->begun) {
        RecordHead start = {.whole_size = writer->number};
        writer->begun = spool_add(writer->spool, (Bytes){(const uint8_t *)&start, sizeof start}, (Bytes){0});
    }
    if (writer->begun && writer->after_gap) {
        put_gap_record(heads, writer->newest);
        writer->after_gap = !spool_add(writer->spool, (Bytes){heads, GAP_RECORD_SIZE}, (Bytes){0});
    }
    size_t size = put_heads(heads, flow, protocol, time, header, data.size);
    writer->after_gap = !writer->begun || writer->after_gap || !spool_add(writer->spool, (Bytes){heads, size}, data);
}

/* `header` is that of UDP or TCP, with its ports still to be filled in. */
static void write_packet(CaptureWriter *writer, Flow flow, Nanos time, uint8_t *header, size_t size, Bytes data)
{
    put_be16(header, flow.from.port);
    put_be16(header + 2, flow.to.port);
    write_record(writer, flow, size == UDP_HEADER ? IPPROTO_UDP : IPPROTO_TCP, time, (Bytes){header, size}, data);
}

static Sequence *sequence_of(CaptureWriter *writer, Flow flow)
{
    Sequence *sequence = g_hash_table_lookup(writer->sequences, &flow);
    if (!sequence) {
        sequence = g_memdup2(&(Sequence){flow, ++writer->fresh_sequence}, sizeof *sequence);
        g_hash_table_add(writer->sequences, sequence);
    }
    return sequence;
}

static void write_segment(CaptureWriter *writer, Flow flow, Nanos time, uint8_t flags, Bytes data)
{
    Sequence *sequence = sequence_of(writer, flow);
    uint8_t header[TCP_HEADER] = {[12] = TCP_HEADER / 4 << 4, [13] = flags, [14] = 0xFF, [15] = 0xFF};
    put_be32(header + 4, sequence->next);
    put_be32(header + 8, sequence_of(writer, (Flow){flow.to, flow.from})->next);
    write_packet(writer, flow, time, header, sizeof header, data);
    size_t used = flags & (TCP_FLAG_SYN | TCP_FLAG_FIN) ? 1 : data.size;
    sequence->next += used;
    writer->fresh_sequence += used;
}

static void forget_connection(CaptureWriter *writer, Flow flow)
{
    g_hash_table_remove(writer->sequences, &flow);
    g_hash_table_remove(writer->sequences, &(Flow){flow.to, flow.from});
}

void capture_write(CaptureWriter *writer, const CaptureItem *item)
{
    Flow flow = {item->from, item->to};
    if (item->kind == CAPTURE_DATAGRAM) {
        g_return_if_fail(UDP_HEADER + item->data.size <= MOST_IP_SIZE);
        uint8_t header[UDP_HEADER] = {0};
        put_be16(header + 4, UDP_HEADER + item->data.size);
        write_packet(writer, flow, item->time, header, sizeof header, item->data);
    } else if (item->kind == CAPTURE_OPENED) {
        forget_connection(writer, flow);
        write_segment(writer, flow, item->time, TCP_FLAG_SYN, (Bytes){0});
        write_segment(writer, (Flow){flow.to, flow.from}, item->time, TCP_FLAG_SYN | TCP_FLAG_ACK, (Bytes){0});
    } else if (item->kind == CAPTURE_CLOSED) {
        write_segment(writer, flow, item->time, TCP_FLAG_FIN | TCP_FLAG_ACK, (Bytes){0});
        forget_connection(writer, flow);
    } else {
        for (Bytes rest = item->data; rest.size; rest = bytes_after(rest, MIN(rest.size, MOST_SEGMENT)))
            write_segment(writer, flow, item->time, TCP_FLAG_ACK, (Bytes){rest.data, MIN(rest.size, MOST_SEGMENT)});
    }
}

void capture_write_packet(CaptureWriter *writer, const CapturedPacket *packet)
{
    uint8_t note[NOTE_HEADER] = {[NOTE_KIND] = NOTE_OF_PACKET, [NOTE_LINK] = packet->link};
    put_be16(note, NOTE_MAGIC);
    put_be32(note + NOTE_SATELLITE, packet->satellite);
    put_be32(note + NOTE_ID, packet->id);
    put_be32(note + NOTE_SIZE, packet->data.size);
    put_be32(note + NOTE_TIME, packet->time >> 32);
    put_be32(note + NOTE_TIME + 4, packet->time);
    for (size_t offset = 0; offset < packet->data.size; offset += MOST_PIECE) {
        put_be32(note + NOTE_OFFSET, offset);
        write_record(writer, no_flow(), NOTE_PROTOCOL, MAX(writer->newest, packet->time), (Bytes){note, sizeof note},
                     (Bytes){packet->data.data + offset, MIN(packet->data.size - offset, MOST_PIECE)});
    }
}
