/* From a captured frame to the payload of its IP packet. */
#include "capture/capture_private.h"

#include <net/ethernet.h>
#include <netinet/in.h>
#include <pcap/pcap.h>

enum { NO_TYPE_FIELD = -1, VLAN_TAG = 4, ETHERTYPE_OUTER_VLAN = 0x88A8, ETHERTYPE_OLD_OUTER_VLAN = 0x9100 };

typedef struct {
    int link_type;
    int type_at; /* where its EtherType stands. Without one, the IP version tells. */
    size_t size;
} LinkHeader;

static const LinkHeader LINK_HEADERS[] = {
    {DLT_EN10MB, 12, 14},         {DLT_LINUX_SLL, 14, 16},      {DLT_LINUX_SLL2, 0, 20},
    {DLT_RAW, NO_TYPE_FIELD, 0},  {DLT_IPV4, NO_TYPE_FIELD, 0}, {DLT_IPV6, NO_TYPE_FIELD, 0},
    {DLT_NULL, NO_TYPE_FIELD, 4}, {DLT_LOOP, NO_TYPE_FIELD, 4},
};

static const LinkHeader *find_link_header(int link_type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LINK_HEADERS); i++)
        if (LINK_HEADERS[i].link_type == link_type)
            return &LINK_HEADERS[i];
    return NULL;
}

bool frame_type_is_known(int link_type)
{
    return find_link_header(link_type);
}

/* A frame may be padded beyond its packet, or cut short of its end. */
static void take_payload(IpPacket *packet, Bytes whole, size_t header, size_t total)
{
    /* A network card that splits TCP segments itself is handed a length of 0. */
    total = total ? total : whole.size;
    packet->cut = total > whole.size;
    packet->payload = (Bytes){whole.data + header, MIN(total, whole.size) - header};
}

static bool read_ipv4(Bytes bytes, IpPacket *packet)
{
    const uint8_t *ip = bytes.data;
    size_t header = (ip[0] & 15) * (size_t)4, total = read_be16(ip + 2);
    if (header < IPV4_HEADER || header > bytes.size || (total && total < header))
        return false;
    *packet = (IpPacket){.flow = {ipv4_end(ip + 12), ipv4_end(ip + 16)},
                         .protocol = ip[9],
                         .more_fragments = ip[6] & 0x20,
                         .id = read_be16(ip + 4),
                         .offset = (read_be16(ip + 6) & 0x1FFF) * 8};
    take_payload(packet, bytes, header, total);
    return true;
}

static bool read_ipv6(Bytes bytes, IpPacket *packet)
{
    const size_t unit = 8;
    if (bytes.size < IPV6_HEADER)
        return false;
    *packet = (IpPacket){.protocol = bytes.data[6]};
    memcpy(packet->flow.from.address, bytes.data + 8, sizeof packet->flow.from.address);
    memcpy(packet->flow.to.address, bytes.data + 24, sizeof packet->flow.to.address);
    size_t length = read_be16(bytes.data + 4);
    take_payload(packet, bytes, IPV6_HEADER, length ? IPV6_HEADER + length : 0);
    while (packet->protocol == IPPROTO_HOPOPTS || packet->protocol == IPPROTO_ROUTING ||
           packet->protocol == IPPROTO_DSTOPTS || packet->protocol == IPPROTO_FRAGMENT) {
        const uint8_t *extension = packet->payload.data;
        bool fragment = packet->protocol == IPPROTO_FRAGMENT;
        size_t size = packet->payload.size < unit || fragment ? unit : (extension[1] + 1) * unit;
        if (size > packet->payload.size)
            return false;
        packet->protocol = extension[0];
        packet->payload = bytes_after(packet->payload, size);
        if (fragment) {
            packet->offset = read_be16(extension + 2) & ~7U;
            packet->more_fragments = extension[3] & 1;
            packet->id = read_be32(extension + 4);
            break;
        }
    }
    return true;
}

bool frame_read(int link_type, Bytes frame, IpPacket *packet)
{
    const LinkHeader *header = find_link_header(link_type);
    if (frame.size < header->size + IPV4_HEADER)
        return false;
    Bytes rest = bytes_after(frame, header->size);
    if (header->type_at != NO_TYPE_FIELD) {
        uint16_t type = read_be16(frame.data + header->type_at);
        while ((type == ETHERTYPE_VLAN || type == ETHERTYPE_OUTER_VLAN || type == ETHERTYPE_OLD_OUTER_VLAN) &&
               rest.size >= VLAN_TAG + IPV4_HEADER) {
            type = read_be16(rest.data + 2);
            rest = bytes_after(rest, VLAN_TAG);
        }
        if (type != ETHERTYPE_IP && type != ETHERTYPE_IPV6)
            return false;
    }
    int version = rest.data[0] >> 4;
    return version == 4 ? read_ipv4(rest, packet) : version == 6 && read_ipv6(rest, packet);
}

guint flow_hash(const void *flow)
{
    guint hash = 0;
    for (size_t i = 0; i < sizeof(Flow); i += sizeof(uint32_t))
        hash = hash * 31 + read_be32((const uint8_t *)flow + i);
    return hash;
}

gboolean flow_equal(const void *left, const void *right)
{
    return !memcmp(left, right, sizeof(Flow));
}

CaptureEnd capture_end(const struct sockaddr *address)
{
    CaptureEnd end = {0};
    if (address->sa_family == AF_INET) {
        const struct sockaddr_in *ipv4 = (const void *)address;
        end = ipv4_end(&ipv4->sin_addr);
        end.port = ntohs(ipv4->sin_port);
    } else if (address->sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = (const void *)address;
        memcpy(end.address, &ipv6->sin6_addr, sizeof end.address);
        end.port = ntohs(ipv6->sin6_port);
    }
    return end;
}
