#include "space_packet.h"

#include "segments.h"

#include <satrun/bytes.h>
#include <satrun/crc.h>
#include <satrun/map.h>
#include <satrun/options.h>

enum { MOST_DATA = 65536, CRC_SIZE = 2, IDLE_APID = 0x7FF };
enum { VERSION_BITS = 0xE000, IS_COMMAND = 0x1000, HAS_SECONDARY = 0x0800, UNSEGMENTED = 0xC000 };
/* After junk, a longer packet with a new APID is more likely junk too, and waiting for it would stall the stream. */
enum { LONGEST_GUESS = 4096 };
enum { SEEN = 1, SEEN_IN_SEGMENTS = 2 };

typedef struct {
    const SatrunHost *host;
    uint32_t role, telemetry_channel;
    bool cfs;
    int secondary_header, crc, telemetry_crc, gap_free, keep_copies, count_per_apid, join_segments, checksum_first;
    bool hunting;                    /* the stream has had junk, and no packet since */
    uint8_t seen[IDLE_APID + 1];     /* by APID: SEEN and SEEN_IN_SEGMENTS */
    SatrunMap counts;                /* by APID: of a front end's telemetry, or of commands with count_per_apid */
    uint64_t proposed, before_first; /* satrun's number for the last command; and for the one before this session's */
    Segments segments;
    uint8_t *packet; /* room to build one */
} Link;

SatrunStatus space_packet_open(const SatrunHost *host, uint32_t role, bool cfs, void **self)
{
    Link *link = malloc(sizeof *link);
    uint8_t *packet = malloc(HEADER + MOST_DATA);
    if (!link || !packet) {
        free(link);
        free(packet);
        return satrun_fail(host, "out of memory");
    }
    *link = (Link){.host = host, .role = role, .cfs = cfs, .secondary_header = cfs, .packet = packet};
    *self = link;
    return SATRUN_OK;
}

void space_packet_close(void *self)
{
    Link *link = self;
    satrun_map_clear(&link->counts);
    segments_clear(&link->segments);
    free(link->packet);
    free(link);
}

/* Up to cFE 6.7, function code and checksum were one 16-bit number, in the processor's byte order. */
static size_t checksum_place(const Link *link)
{
    return HEADER + !link->checksum_first;
}

SatrunStatus space_packet_add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    Link *link = self;
    /* The first two are only for ccsds, and the last is only for cfs. */
    const char *const keys[] = {"secondary_header",
                                "crc",
                                "telemetry_crc",
                                "gap_free",
                                "keep_copies",
                                "count_per_apid",
                                "join_segments",
                                link->cfs ? "checksum_first" : NULL,
                                NULL};
    int *const flags[] = {&link->secondary_header, &link->crc,           &link->telemetry_crc,
                          &link->gap_free,         &link->keep_copies,   &link->count_per_apid,
                          &link->join_segments,    &link->checksum_first};
    link->checksum_first = (satellite->checksum_bytes & 3) == 1;
    if (satrun_check_keys(link->host, satellite->options, link->cfs ? keys + 2 : keys))
        return SATRUN_FAILED;
    for (size_t i = 0; keys[i]; i++)
        if (satrun_option_flag(link->host, satellite->options, keys[i], flags[i]))
            return SATRUN_FAILED;
    link->telemetry_channel = satellite->telemetry_channel;
    link->segments = (Segments){
        .host = link->host, .stale_after = satellite->stale_after, .trailer = link->telemetry_crc ? CRC_SIZE : 0};
    traits->flags = (link->gap_free ? SATRUN_GAP_FREE : 0) | (link->keep_copies ? SATRUN_KEEPS_COPIES : 0);
    traits->max_id = IDLE_APID - 1;
    traits->max_data = MOST_DATA - (link->crc ? CRC_SIZE : 0);
    traits->header_bytes = HEADER;
    traits->own_bytes = link->cfs ? 1 << (checksum_place(link) - HEADER) : 0;
    traits->least_data = link->cfs ? 2 : !link->crc;
    return SATRUN_OK;
}

static unsigned word(const uint8_t *packet, int index)
{
    return satrun_get_be(packet + 2 * index, 2);
}

static size_t packet_size(const uint8_t *packet)
{
    return HEADER + word(packet, 2) + 1;
}

static bool is_whole_packet_header(const uint8_t *packet)
{
    return !(word(packet, 0) & VERSION_BITS) && (word(packet, 1) & UNSEGMENTED) == UNSEGMENTED;
}

static bool has_crc(const Link *link, const uint8_t *packet)
{
    if ((word(packet, 0) & IDLE_APID) == IDLE_APID)
        return false;
    return word(packet, 0) & IS_COMMAND ? link->crc : link->telemetry_crc;
}

typedef enum { START_JUNK, START_UNCLEAR, START_PACKET } Start;

/* Packets have no sync word. So after junk, one counts only if its APID is known, or another header follows it. */
static Start examine(const Link *link, SatrunBytes bytes, bool hunting)
{
    const uint8_t *packet = bytes.data;
    if (bytes.size < HEADER)
        return START_UNCLEAR;
    unsigned apid = word(packet, 0) & IDLE_APID;
    size_t size = packet_size(packet);
    bool guess = hunting && !link->seen[apid];
    bool must_be_whole = hunting && !(link->seen[apid] & SEEN_IN_SEGMENTS);
    bool fill = satrun_get_be(packet, HEADER) == 0;
    if (word(packet, 0) & VERSION_BITS || fill || (must_be_whole && !is_whole_packet_header(packet)) ||
        (guess && size > LONGEST_GUESS))
        return START_JUNK;
    if (bytes.size < size + (guess ? HEADER : 0))
        return START_UNCLEAR;
    if (has_crc(link, packet) && satrun_crc16(packet, size) != 0)
        return START_JUNK;
    return !guess || is_whole_packet_header(packet + size) ? START_PACKET : START_JUNK;
}

/* Leaves what the dictionary calls the command's data. */
static void unwrap_command(Link *link, SatrunMessage *message)
{
    size_t size = message->data.size;
    memcpy(link->packet, message->data.data, size);
    if (link->cfs && size > checksum_place(link))
        link->packet[checksum_place(link)] = 0;
    if (link->crc && size >= HEADER + CRC_SIZE)
        size -= CRC_SIZE;
    message->data = (SatrunBytes){link->packet + HEADER, size - HEADER};
}

static void take(Link *link, const SatrunInput *input, SatrunBytes packet)
{
    const SatrunHost *host = link->host;
    SatrunMessage message = {
        .struct_size = sizeof message,
        .kind = word(packet.data, 0) & IS_COMMAND ? SATRUN_COMMAND : SATRUN_TELEMETRY,
        .id = word(packet.data, 0) & IDLE_APID,
        .sequence = word(packet.data, 1) & COUNT_MASK,
        .time = input->time,
        .data = packet,
        .sequence_bits = COUNT_BITS,
        .later_segment = !(word(packet.data, 1) & STARTS_PACKET),
    };
    link->seen[message.id] |= is_whole_packet_header(packet.data) ? SEEN : SEEN_IN_SEGMENTS;
    if (link->join_segments && link->role != SATRUN_FRONT_END && message.kind == SATRUN_TELEMETRY &&
        message.id != IDLE_APID) {
        segments_take(&link->segments, &message, input->sender);
        return;
    }
    if (link->role == SATRUN_RECORDING) {
        host->deliver(host, &message);
        return;
    }
    if (message.id == IDLE_APID)
        return;
    if ((link->role == SATRUN_FRONT_END) != (message.kind == SATRUN_COMMAND)) {
        host->count(host, SATRUN_STRAY_FRAMES, 1);
        return;
    }
    if (message.kind == SATRUN_COMMAND)
        unwrap_command(link, &message);
    host->deliver(host, &message);
}

SatrunStatus space_packet_receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Link *link = self;
    if (link->role == SATRUN_GROUND && input->channel != link->telemetry_channel) {
        *consumed = input->bytes.size;
        link->host->count(link->host, SATRUN_JUNK_BYTES, *consumed);
        return SATRUN_OK;
    }
    link->hunting |= input->after_loss && !input->datagram;
    Start start = examine(link, input->bytes, link->hunting && !input->datagram);
    if (start == START_PACKET) {
        link->hunting = false;
        *consumed = packet_size(input->bytes.data);
        take(link, input, (SatrunBytes){input->bytes.data, *consumed});
    } else if (start == START_JUNK && !input->datagram) {
        link->hunting = true;
        *consumed = 1;
        link->host->count(link->host, SATRUN_JUNK_BYTES, 1);
    }
    return SATRUN_OK;
}

/* A count belongs to one APID, but a command may carry any "packet name" in its place. So by default one number serves
 * all APIDs, which makes an acknowledgement name one command. */
static bool number_message(Link *link, SatrunMessage *message)
{
    bool is_command = message->kind == SATRUN_COMMAND;
    if (is_command ? message->sequence != link->proposed + 1 : message->sequence) {
        /* The run has resumed, or the simulated satellite has restarted. */
        satrun_map_clear(&link->counts);
        link->before_first = is_command ? message->sequence - 1 : 0;
    }
    link->proposed = message->sequence;
    if (!is_command || link->count_per_apid) {
        uint16_t *count = satrun_map_find(&link->counts, message->id);
        if (!count && !(count = satrun_map_add(&link->counts, message->id, sizeof *count)))
            return false;
        message->sequence = link->before_first + ++*count;
    }
    message->sequence &= COUNT_MASK;
    return true;
}

SatrunStatus space_packet_encode(void *self, SatrunMessage *message)
{
    Link *link = self;
    uint8_t *packet = link->packet;
    bool command = message->kind == SATRUN_COMMAND;
    /* The data of telemetry includes the primary header. */
    size_t start = command ? HEADER : 0, crc = (command ? link->crc : link->telemetry_crc) ? CRC_SIZE : 0;
    size_t size = start + message->data.size + crc;
    size_t least = HEADER + (crc || (command && link->cfs) ? 2 : 1);
    if (message->kind == SATRUN_REPLY)
        return satrun_fail(link->host, "space packets have no replies");
    if (size > HEADER + MOST_DATA)
        return satrun_fail(link->host, "%zu bytes do not fit in a space packet", message->data.size);
    if (!number_message(link, message))
        return satrun_fail(link->host, "out of memory");

    memset(packet, 0, least);
    if (message->data.size)
        memcpy(packet + start, message->data.data, message->data.size);
    size = size < least ? least : size;
    unsigned secondary = link->secondary_header ? HAS_SECONDARY : word(packet, 0) & HAS_SECONDARY;
    satrun_put_be(packet, 2, (command ? IS_COMMAND : 0) | secondary | message->id);
    satrun_put_be(packet + 2, 2, UNSEGMENTED | message->sequence);
    satrun_put_be(packet + 4, 2, size - HEADER - 1);
    if (command && link->cfs) {
        uint8_t checksum = 0xFF ^ packet[checksum_place(link)];
        for (size_t i = 0; i < size; i++)
            checksum ^= packet[i];
        packet[checksum_place(link)] = checksum;
    }
    if (crc)
        satrun_put_be(packet + size - crc, crc, satrun_crc16(packet, size - crc));
    link->host->emit(link->host, packet, size);
    return SATRUN_OK;
}

SatrunStatus space_packet_connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    Link *link = self;
    (void)up, (void)time;
    if (link->role != SATRUN_GROUND || channel == link->telemetry_channel) {
        link->hunting = false;
        segments_forget(&link->segments);
    }
    return SATRUN_OK;
}
