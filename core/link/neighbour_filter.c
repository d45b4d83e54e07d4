#include "link/neighbour_filter.h"

#include "plugin/signature.h"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

/* The first frames of others are received, so that the counters and the traffic show a wrong satellite number. */
enum { SHOWN_FRAMES = 100, MOST_SENDERS = 64 };

struct NeighbourFilter {
    int socket;
    bool is_off;
    SatrunSignature place; /* its value is not used */
    GArray *values, *senders;
    unsigned others_frames;
};

NeighbourFilter *neighbour_filter_new(int socket)
{
    NeighbourFilter *filter = g_new(NeighbourFilter, 1);
    *filter = (NeighbourFilter){socket, .values = g_array_new(false, false, sizeof(uint32_t)),
                                .senders = g_array_new(false, false, sizeof(uint32_t))};
    return filter;
}

void neighbour_filter_free(NeighbourFilter *filter)
{
    g_array_unref(filter->values);
    g_array_unref(filter->senders);
    g_free(filter);
}

void neighbour_filter_detach(int socket)
{
    setsockopt(socket, SOL_SOCKET, SO_DETACH_FILTER, &(int){0}, sizeof(int));
}

void neighbour_filter_expect(NeighbourFilter *filter, SatrunSignature signature)
{
    if (!filter->values->len)
        filter->place = signature;
    filter->is_off |= !signature_is_usable(signature) || signature.frame_size != filter->place.frame_size ||
                      signature.offset != filter->place.offset || signature.mask != filter->place.mask;
    g_array_append_val(filter->values, signature.value);
}

bool neighbour_filter_has_begun(const NeighbourFilter *filter)
{
    return filter->others_frames == SHOWN_FRAMES;
}

/* The port and the address's last four bytes. Two senders with one key are both kept. */
static uint32_t sender_key(const Address *sender)
{
    bool v4 = sender->any.sa_family == AF_INET;
    return (uint32_t)ntohs(v4 ? sender->v4.sin_port : sender->v6.sin6_port) << 16 ^
           ntohl(v4 ? sender->v4.sin_addr.s_addr : sender->v6.sin6_addr.s6_addr32[3]);
}

static void add(GArray *program, uint16_t code, uint32_t operand)
{
    g_array_append_vals(program, &(struct sock_filter)BPF_STMT(code, operand), 1);
}

/* Keeps the datagram if the accumulator is that number, or with `equal` false, if it is not. */
static void keep_if(GArray *program, bool equal, uint32_t number)
{
    g_array_append_vals(program, &(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, !equal, equal), 1);
    add(program, BPF_RET | BPF_K, UINT32_MAX);
}

static void keep_if_among(GArray *program, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len; i++)
        keep_if(program, true, g_array_index(numbers, uint32_t, i));
}

/* The kernel gives it the datagram with its UDP header. */
static GArray *write_program(const NeighbourFilter *filter, sa_family_t family)
{
    size_t address_end = family == AF_INET ? offsetof(struct ip, ip_dst) : offsetof(struct ip6_hdr, ip6_dst);
    GArray *program = g_array_new(false, false, sizeof(struct sock_filter));
    add(program, BPF_LD | BPF_LEN, 0);
    keep_if(program, false, sizeof(struct udphdr) + filter->place.frame_size);

    add(program, BPF_LD | BPF_W | BPF_ABS, SKF_NET_OFF + address_end - sizeof(uint32_t));
    add(program, BPF_MISC | BPF_TAX, 0);
    add(program, BPF_LD | BPF_H | BPF_ABS, offsetof(struct udphdr, source));
    add(program, BPF_ALU | BPF_LSH | BPF_K, 16);
    add(program, BPF_ALU | BPF_XOR | BPF_X, 0);
    keep_if_among(program, filter->senders);

    add(program, BPF_LD | BPF_W | BPF_ABS, sizeof(struct udphdr) + filter->place.offset);
    add(program, BPF_ALU | BPF_AND | BPF_K, filter->place.mask);
    keep_if_among(program, filter->values);
    add(program, BPF_RET | BPF_K, 0);
    return program;
}

/* The kernel refuses a program that is too long, and would then keep the last one. */
static void attach(NeighbourFilter *filter, sa_family_t family)
{
    g_autoptr(GArray) program = write_program(filter, family);
    struct sock_fprog whole = {MIN(program->len, BPF_MAXINSNS + 1), (struct sock_filter *)program->data};
    filter->is_off = filter->is_off || setsockopt(filter->socket, SOL_SOCKET, SO_ATTACH_FILTER, &whole, sizeof whole);
    if (filter->is_off)
        neighbour_filter_detach(filter->socket);
}

static bool is_among(const GArray *numbers, uint32_t number)
{
    for (guint i = 0; i < numbers->len; i++)
        if (g_array_index(numbers, uint32_t, i) == number)
            return true;
    return false;
}

void neighbour_filter_note(NeighbourFilter *filter, Bytes datagram, const Address *sender)
{
    uint32_t key = sender_key(sender);
    if (filter->is_off || datagram.size != filter->place.frame_size || is_among(filter->senders, key))
        return;
    if (is_among(filter->values, signature_read(filter->place, datagram.data)))
        filter->is_off = g_array_append_val(filter->senders, key)->len > MOST_SENDERS;
    else if (neighbour_filter_has_begun(filter))
        return;
    else
        filter->others_frames++;
    if (neighbour_filter_has_begun(filter))
        attach(filter, sender->any.sa_family);
}
