/* Reads a capture file: frames through libpcap, or a raw stream in blocks. */
#include "capture/capture_private.h"

#include <errno.h>
#include <netinet/in.h>
#include <pcap/pcap.h>
#include <unistd.h>

/* Large enough to make system calls rare, and small enough to stay in the cache. */
enum { BLOCK_SIZE = 128 << 10, MAGIC_SIZE = 4 };

struct CaptureReader {
    char *path;
    FILE *file;
    uint8_t *block; /* of a raw stream */
    pcap_t *pcap;   /* NULL for a raw stream */
    int link_type;
    Fragments *fragments;
    Streams *streams;
    size_t cut_datagrams, cut_segments;
    bool ended, cut_short;
    GError *damage; /* given at the end, once the streams have given all that they hold */
};

/* Looks at the first bytes and puts them back, which works on a pipe too. */
static bool starts_like_pcap(FILE *file)
{
    static const uint32_t MAGIC[] = {0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34, 0x0A0D0D0A};
    uint8_t start[MAGIC_SIZE] = {0};
    for (size_t count = fread(start, 1, sizeof start, file); count--;)
        ungetc(start[count], file);
    for (size_t i = 0; i < G_N_ELEMENTS(MAGIC); i++)
        if (read_be32(start) == MAGIC[i] || read_be32(start) == GUINT32_SWAP_LE_BE(MAGIC[i]))
            return true;
    return false;
}

static bool open_pcap(CaptureReader *reader, GError **error)
{
    char reason[PCAP_ERRBUF_SIZE];
    reader->pcap = pcap_fopen_offline_with_tstamp_precision(reader->file, PCAP_TSTAMP_PRECISION_NANO, reason);
    if (!reader->pcap)
        return fail(error, "%s: %s", reader->path, reason);
    reader->link_type = pcap_datalink(reader->pcap);
    if (!frame_type_is_known(reader->link_type))
        return fail(error, "%s: cannot read frames of type %s; capture on Ethernet, loopback or `any`", reader->path,
                    pcap_datalink_val_to_description_or_dlt(reader->link_type));
    return true;
}

CaptureReader *capture_open(const char *path, GError **error)
{
    g_autoptr(CaptureReader) reader = g_new(CaptureReader, 1);
    *reader = (CaptureReader){
        .path = g_strdup(path), .block = g_malloc(BLOCK_SIZE), .fragments = fragments_new(), .streams = streams_new()};
    reader->file = strcmp(path, "-") ? fopen(path, "rbe") : fdopen(dup(STDIN_FILENO), "rb");
    bool framed = reader->file && starts_like_pcap(reader->file);
    if (!reader->file || ferror(reader->file)) {
        fail(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    return !framed || open_pcap(reader, error) ? g_steal_pointer(&reader) : NULL;
}

void capture_reader_free(CaptureReader *reader)
{
    if (reader->pcap)
        pcap_close(reader->pcap);
    else if (reader->file)
        fclose(reader->file);
    fragments_free(reader->fragments);
    streams_free(reader->streams);
    g_clear_error(&reader->damage);
    g_free(reader->block);
    g_free(reader->path);
    g_free(reader);
}

bool capture_is_raw(const CaptureReader *reader)
{
    return !reader->pcap;
}

bool capture_is_cut_short(const CaptureReader *reader)
{
    return reader->cut_short;
}

size_t capture_partial_count(const CaptureReader *reader)
{
    return reader->cut_datagrams + fragments_incomplete(reader->fragments);
}

size_t capture_cut_segment_count(const CaptureReader *reader)
{
    return reader->cut_segments;
}

static bool read_datagram(CaptureReader *reader, const IpPacket *packet, Nanos time, CaptureItem *item)
{
    const uint8_t *udp = packet->payload.data;
    size_t size = packet->payload.size < UDP_HEADER ? 0 : read_be16(udp + 4);
    if (size < UDP_HEADER || size > packet->payload.size) {
        reader->cut_datagrams++;
        return false;
    }
    *item = (CaptureItem){
        CAPTURE_DATAGRAM, time, packet->flow.from, packet->flow.to, {udp + UDP_HEADER, size - UDP_HEADER}, false};
    item->from.port = read_be16(udp);
    item->to.port = read_be16(udp + 2);
    return true;
}

static void note_damage(CaptureReader *reader)
{
    reader->cut_short = feof(reader->file);
    if (reader->cut_short)
        fail(&reader->damage, "%s is cut short: %s", reader->path, pcap_geterr(reader->pcap));
    else
        fail(&reader->damage,
             "%s cannot be read to its end: %s. If it holds several interfaces, save one of them: "
             "tshark -r FILE -Y frame.interface_id==N -F pcap -w NEW",
             reader->path, pcap_geterr(reader->pcap));
}

/* True if the next frame ends a datagram. A TCP segment goes to the streams. */
static bool read_frame(CaptureReader *reader, CaptureItem *item)
{
    struct pcap_pkthdr *header;
    const uint8_t *frame;
    int status = pcap_next_ex(reader->pcap, &header, &frame);
    if (status != 1) {
        if (status != PCAP_ERROR_BREAK)
            note_damage(reader);
        reader->ended = true;
        streams_end(reader->streams);
        return false;
    }
    IpPacket packet;
    if (!frame_read(reader->link_type, (Bytes){frame, header->caplen}, &packet))
        return false;
    Nanos time = CLAMP(header->ts.tv_sec, 0, NANOS_NEVER / NANOS_PER_SECOND - 5) * NANOS_PER_SECOND +
                 (uint32_t)header->ts.tv_usec;
    if ((packet.protocol != IPPROTO_TCP && packet.protocol != IPPROTO_UDP) ||
        ((packet.offset || packet.more_fragments) && !fragments_add(reader->fragments, &packet, time)))
        return false;
    if (packet.protocol == IPPROTO_UDP)
        return read_datagram(reader, &packet, time, item);
    reader->cut_segments += packet.cut;
    streams_add(reader->streams, packet.flow, packet.payload, time);
    return false;
}

bool capture_next(CaptureReader *reader, CaptureItem *item, GError **error)
{
    if (!reader->pcap) {
        size_t size = fread(reader->block, 1, BLOCK_SIZE, reader->file);
        *item = (CaptureItem){.kind = CAPTURE_STREAM, .data = {reader->block, size}};
        return size || (ferror(reader->file) && fail(error, "%s: %s", reader->path, g_strerror(errno)));
    }
    while (!streams_next(reader->streams, item)) {
        if (reader->ended) {
            if (reader->damage)
                g_propagate_error(error, g_steal_pointer(&reader->damage));
            return false;
        }
        if (read_frame(reader, item))
            break;
    }
    return true;
}
