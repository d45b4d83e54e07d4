/* Reads a capture file: frames through libpcap, or a raw stream in blocks. */
#include "capture/capture_private.h"

#include "codec/language.h"

#include <errno.h>
#include <netinet/in.h>
#include <pcap/pcap.h>
#include <unistd.h>

/* Large enough to make system calls rare, and small enough to stay in the cache. */
enum { BLOCK_SIZE = 128 << 10, PAGE = 4096, MAGIC_SIZE = 4, ZSTD_MAGIC = 0x28B52FFD, MOST_PACKET = 64 << 20 };

struct CaptureReader {
    char *path;
    FILE *file;
    uint8_t space[BLOCK_SIZE + PAGE]; /* for a block of a raw stream */
    pcap_t *pcap;                     /* NULL for a raw stream */
    int link_type;
    Fragments *fragments;
    Streams *streams;
    GByteArray *pieces; /* of a long packet */
    size_t cut_datagrams, cut_segments;
    bool ended, cut_short;
    GError *damage; /* given at the end, once the streams have given all that they hold */
};

/* Looks at the first bytes and puts them back, which works on a pipe too. */
static uint32_t magic_of(FILE *file)
{
    uint8_t start[MAGIC_SIZE] = {0};
    for (size_t count = fread(start, 1, sizeof start, file); count--;)
        ungetc(start[count], file);
    return read_be32(start);
}

static FILE *open_unpacked(const char *path, GHashTable *listed)
{
    FILE *file = strcmp(path, "-") ? fopen(path, "rbe") : fdopen(dup(STDIN_FILENO), "rb");
    if (!file)
        return errno == ENOENT ? unpack_parts(path, listed) : NULL;
    return magic_of(file) == ZSTD_MAGIC ? unpack_file(file) : file;
}

static bool starts_like_pcap(FILE *file)
{
    static const uint32_t MAGIC[] = {0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34, 0x0A0D0D0A};
    uint32_t magic = magic_of(file);
    for (size_t i = 0; i < G_N_ELEMENTS(MAGIC); i++)
        if (magic == MAGIC[i] || magic == GUINT32_SWAP_LE_BE(MAGIC[i]))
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
    return capture_open_listed(path, NULL, error);
}

CaptureReader *capture_open_listed(const char *path, GHashTable *listed, GError **error)
{
    g_autoptr(CaptureReader) reader = g_new(CaptureReader, 1);
    *reader = (CaptureReader){.path = g_strdup(path), .fragments = fragments_new(), .streams = streams_new()};
    reader->pieces = g_byte_array_new();
    reader->file = open_unpacked(path, listed);
    bool framed = reader->file && starts_like_pcap(reader->file);
    if (!reader->file || ferror(reader->file)) {
        fail(error, "%s: %s", path, translate_errno(errno));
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
    g_byte_array_unref(reader->pieces);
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
    bool spoilt = errno == EBADMSG && ferror(reader->file);
    reader->cut_short = feof(reader->file) || (errno == ENODATA && ferror(reader->file));
    if (reader->cut_short)
        fail(&reader->damage, "%s is cut short: %s", reader->path, pcap_geterr(reader->pcap));
    else if (spoilt)
        fail(&reader->damage, "%s is damaged: it cannot be unpacked to its end", reader->path);
    else
        fail(&reader->damage,
             "%s cannot be read to its end: %s. If it holds several interfaces, save one of them: "
             "tshark -r FILE -Y frame.interface_id==N -F pcap -w NEW",
             reader->path, pcap_geterr(reader->pcap));
}

/* False at the end too. */
static bool read_ip_packet(CaptureReader *reader, IpPacket *packet, Nanos *time)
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
    *time = CLAMP(header->ts.tv_sec, 0, NANOS_NEVER / NANOS_PER_SECOND - 5) * NANOS_PER_SECOND +
            (uint32_t)header->ts.tv_usec;
    return frame_read(reader->link_type, (Bytes){frame, header->caplen}, packet);
}

/* 0 if it is no note. */
static int note_kind(const IpPacket *packet)
{
    bool is_note = packet->protocol == NOTE_PROTOCOL && packet->payload.size >= NOTE_HEADER &&
                   read_be16(packet->payload.data) == NOTE_MAGIC;
    return is_note ? packet->payload.data[NOTE_KIND] : 0;
}

/* True if the next frame ends a datagram, or tells of a gap. A TCP segment goes to the streams. */
static bool read_frame(CaptureReader *reader, CaptureItem *item)
{
    IpPacket packet;
    Nanos time;
    if (!read_ip_packet(reader, &packet, &time))
        return false;
    if (note_kind(&packet) == NOTE_OF_GAP) {
        *item = (CaptureItem){CAPTURE_GAP, time, .after_gap = true};
        return true;
    }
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
        /* Some processors copy slowly to an address just past the start of a page, where malloc puts a block. */
        uint8_t *block = reader->space + -(uintptr_t)reader->space % PAGE;
        size_t size = fread(block, 1, BLOCK_SIZE, reader->file);
        *item = (CaptureItem){.kind = CAPTURE_STREAM, .data = {block, size}};
        return size || (ferror(reader->file) && fail(error, "%s: %s", reader->path, translate_errno(errno)));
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

/* False until the packet is whole. */
static bool read_piece(CaptureReader *reader, Bytes note, CapturedPacket *packet)
{
    uint32_t size = read_be32(note.data + NOTE_SIZE), offset = read_be32(note.data + NOTE_OFFSET);
    packet->data = bytes_after(note, NOTE_HEADER);
    if (offset || packet->data.size != size) {
        if (offset != reader->pieces->len)
            g_byte_array_set_size(reader->pieces, 0);
        if (offset != reader->pieces->len || (uint64_t)offset + packet->data.size > MIN(size, MOST_PACKET))
            return false;
        g_byte_array_append(reader->pieces, packet->data.data, packet->data.size);
        packet->data = (Bytes){reader->pieces->data, reader->pieces->len};
    }
    uint64_t time = (uint64_t)read_be32(note.data + NOTE_TIME) << 32 | read_be32(note.data + NOTE_TIME + 4);
    packet->time = (Nanos)MIN(time, (uint64_t)packet->written);
    packet->satellite = read_be32(note.data + NOTE_SATELLITE);
    packet->id = read_be32(note.data + NOTE_ID);
    packet->link = note.data[NOTE_LINK];
    return packet->data.size == size;
}

bool capture_next_packet(CaptureReader *reader, CapturedPacket *packet, GError **error)
{
    packet->after_gap = false;
    while (reader->pcap && !reader->ended) {
        IpPacket ip;
        int kind = read_ip_packet(reader, &ip, &packet->written) ? note_kind(&ip) : 0;
        if (kind == NOTE_OF_GAP) {
            packet->after_gap = true;
            g_byte_array_set_size(reader->pieces, 0);
        }
        if (kind == NOTE_OF_PACKET && read_piece(reader, ip.payload, packet))
            return true;
    }
    if (reader->damage)
        g_propagate_error(error, g_steal_pointer(&reader->damage));
    return false;
}
