/* Writes traffic as raw IP packets, which any pcap reader understands. */
#include "capture/background_file.h"
#include "capture/capture_private.h"

#include <errno.h>
#include <netinet/in.h>
#include <pcap/pcap.h>

enum { MOST_SEGMENT = MOST_IP_SIZE - IPV4_HEADER - TCP_HEADER, BUFFER_SIZE = 64 << 10, HOP_LIMIT = 64 };

typedef struct {
    Flow flow; /* first, as it is the key */
    uint32_t next;
} Sequence;

struct CaptureWriter {
    char *path;
    pcap_t *pcap;
    pcap_dumper_t *dumper;
    BackgroundFile *file;
    GHashTable *sequences;
    uint32_t fresh_sequence; /* ahead of all that were used, so that no new stream looks like a repeat */
    char buffer[BUFFER_SIZE];
    uint8_t frame[IPV6_HEADER + MOST_IP_SIZE];
};

CaptureWriter *capture_create(const char *path, GError **error)
{
    FILE *stream;
    BackgroundFile *file = background_file_create(path, &stream);
    if (!file) {
        fail(error, "cannot create %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(CaptureWriter) writer = g_new0(CaptureWriter, 1);
    writer->file = file;
    setvbuf(stream, writer->buffer, _IOFBF, sizeof writer->buffer);
    writer->path = g_strdup(path);
    writer->sequences = g_hash_table_new_full(flow_hash, flow_equal, g_free, NULL);
    writer->pcap = pcap_open_dead_with_tstamp_precision(DLT_RAW, sizeof writer->frame, PCAP_TSTAMP_PRECISION_NANO);
    writer->dumper = pcap_dump_fopen(writer->pcap, stream);
    if (!writer->dumper) {
        fail(error, "cannot write %s: %s", path, pcap_geterr(writer->pcap));
        return NULL;
    }
    return capture_flush(writer, 0, error) ? g_steal_pointer(&writer) : NULL;
}

void capture_writer_free(CaptureWriter *writer)
{
    if (!writer)
        return;
    g_clear_pointer(&writer->dumper, pcap_dump_close);
    pcap_close(writer->pcap);
    g_hash_table_unref(writer->sequences);
    g_free(writer->path);
    g_free(writer);
}

static void put_be16(uint8_t *at, size_t number)
{
    at[0] = number >> 8;
    at[1] = number;
}

static void put_be32(uint8_t *at, uint32_t number)
{
    put_be16(at, number >> 16);
    put_be16(at + 2, number);
}

static bool is_ipv4(CaptureEnd end)
{
    return !memcmp(end.address, ipv4_end(end.address + IPV4_AT).address, IPV4_AT);
}

/* Returns the header's size. */
static size_t put_ip_header(uint8_t *ip, Flow flow, uint8_t protocol, size_t payload)
{
    memset(ip, 0, IPV6_HEADER);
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

/* `header` is that of UDP or TCP, with its ports still to be filled in. */
static void write_packet(CaptureWriter *writer, Flow flow, Nanos time, Bytes header, Bytes data)
{
    uint8_t protocol = header.size == UDP_HEADER ? IPPROTO_UDP : IPPROTO_TCP;
    uint8_t *at = writer->frame + put_ip_header(writer->frame, flow, protocol, header.size + data.size);
    memcpy(at, header.data, header.size);
    put_be16(at, flow.from.port);
    put_be16(at + 2, flow.to.port);
    if (data.size)
        memcpy(at + header.size, data.data, data.size);
    uint32_t size = at - writer->frame + header.size + data.size;
    struct pcap_pkthdr record = {{time / NANOS_PER_SECOND, time % NANOS_PER_SECOND}, size, size};
    pcap_dump((u_char *)writer->dumper, &record, writer->frame);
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
    write_packet(writer, flow, time, (Bytes){header, sizeof header}, data);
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
        write_packet(writer, flow, item->time, (Bytes){header, sizeof header}, item->data);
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

bool capture_flush(CaptureWriter *writer, Nanos longest, GError **error)
{
    pcap_dump_flush(writer->dumper);
    int failure = background_file_wait(writer->file, longest);
    return !failure || fail(error, "cannot write %s: %s", writer->path, g_strerror(failure));
}
