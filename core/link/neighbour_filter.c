#include "link/neighbour_filter.h"

#include "link/udp_errors.h"
#include "plugin/signature.h"

#include <linux/filter.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

/* The first frames of others are received, so that the counters and the traffic show a wrong satellite number. As many
 * more come before each new program, which takes the kernel a while to compile. */
enum { SHOWN_FRAMES = 100 };
/* A satellite with more senders than this keeps changing its port, and may come to use that of a neighbour. */
enum { MOST_SENDERS = 64, MOST_NEIGHBOURS = 256 };

struct NeighbourFilter {
    int socket;
    sa_family_t family; /* of the datagrams */
    bool is_off, has_begun, has_new_neighbours;
    SatrunSignature place; /* its value is not used */
    GArray *values;
    GArray *senders, *neighbours; /* keys of those that have sent an expected frame, and of those with only others */
    unsigned others_frames;       /* since the last program */
};

NeighbourFilter *neighbour_filter_new(int socket)
{
    NeighbourFilter *filter = g_new(NeighbourFilter, 1);
    Address local = socket_local_address(socket);
    bool v6 = local.any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&local.v6.sin6_addr);
    *filter = (NeighbourFilter){socket, v6 ? AF_INET6 : AF_INET, .values = g_array_new(false, false, sizeof(uint32_t)),
                                .neighbours = g_array_new(false, false, sizeof(uint32_t)),
                                .senders = g_array_new(false, false, sizeof(uint32_t))};
    return filter;
}

void neighbour_filter_free(NeighbourFilter *filter)
{
    g_array_unref(filter->values);
    g_array_unref(filter->senders);
    g_array_unref(filter->neighbours);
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

/* Returns false, and ends the filter, once the machine has had an error that the socket would count as a drop. */
static bool check_for_errors(NeighbourFilter *filter)
{
    if (udp_is_free_of_errors(filter->family))
        return true;
    neighbour_filter_detach(filter->socket);
    filter->is_off = true;
    filter->has_begun = false;
    return false;
}

bool neighbour_filter_explains_drops(NeighbourFilter *filter)
{
    return filter->has_begun && check_for_errors(filter);
}

bool neighbour_filter_has_ended(const NeighbourFilter *filter)
{
    return filter->is_off && !filter->has_begun;
}

/* The port and the address's last four bytes. Two senders with one key count as one. */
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

/* What a program returns: the most bytes to keep. */
static const uint32_t KEEP = UINT32_MAX, DROP = 0;

/* If the accumulator is that number, or with `equal` false, if it is not. */
static void return_if(GArray *program, uint32_t result, bool equal, uint32_t number)
{
    g_array_append_vals(program, &(struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, !equal, equal), 1);
    add(program, BPF_RET | BPF_K, result);
}

static void return_if_among(GArray *program, uint32_t result, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len; i++)
        return_if(program, result, true, g_array_index(numbers, uint32_t, i));
}

/* The kernel gives it the datagram with its UDP header. */
static GArray *write_program(const NeighbourFilter *filter)
{
    size_t address_end = filter->family == AF_INET ? offsetof(struct ip, ip_dst) : offsetof(struct ip6_hdr, ip6_dst);
    GArray *program = g_array_new(false, false, sizeof(struct sock_filter));
    add(program, BPF_LD | BPF_LEN, 0);
    return_if(program, KEEP, false, sizeof(struct udphdr) + filter->place.frame_size);

    add(program, BPF_LD | BPF_W | BPF_ABS, sizeof(struct udphdr) + filter->place.offset);
    add(program, BPF_ALU | BPF_AND | BPF_K, filter->place.mask);
    return_if_among(program, KEEP, filter->values);

    add(program, BPF_LD | BPF_W | BPF_ABS, SKF_NET_OFF + address_end - sizeof(uint32_t));
    add(program, BPF_MISC | BPF_TAX, 0);
    add(program, BPF_LD | BPF_H | BPF_ABS, offsetof(struct udphdr, source));
    add(program, BPF_ALU | BPF_LSH | BPF_K, 16);
    add(program, BPF_ALU | BPF_XOR | BPF_X, 0);
    return_if_among(program, DROP, filter->neighbours);
    add(program, BPF_RET | BPF_K, KEEP);
    return program;
}

/* The kernel refuses a program that is too long, and would then keep the last one. */
static void attach(NeighbourFilter *filter)
{
    g_autoptr(GArray) program = write_program(filter);
    struct sock_fprog whole = {MIN(program->len, BPF_MAXINSNS + 1), (struct sock_filter *)program->data};
    filter->is_off = filter->is_off || setsockopt(filter->socket, SOL_SOCKET, SO_ATTACH_FILTER, &whole, sizeof whole);
    if (filter->is_off)
        neighbour_filter_detach(filter->socket);
    filter->has_begun |= !filter->is_off;
    filter->has_new_neighbours = false;
    filter->others_frames = 0;
}

/* -1 if it is not there. */
static int index_of(const GArray *numbers, uint32_t number)
{
    for (guint i = 0; i < numbers->len; i++)
        if (g_array_index(numbers, uint32_t, i) == number)
            return (int)i;
    return -1;
}

void neighbour_filter_note(NeighbourFilter *filter, Bytes datagram, const Address *sender)
{
    uint32_t key = sender_key(sender);
    if (filter->is_off || datagram.size != filter->place.frame_size || index_of(filter->senders, key) >= 0)
        return;
    int neighbour = index_of(filter->neighbours, key);
    if (index_of(filter->values, signature_read(filter->place, datagram.data)) >= 0) {
        filter->is_off = g_array_append_val(filter->senders, key)->len > MOST_SENDERS;
        if (neighbour >= 0)
            g_array_remove_index(filter->neighbours, neighbour);
        if (filter->has_begun && (neighbour >= 0 || filter->is_off))
            attach(filter);
        return;
    }
    filter->others_frames++;
    if (neighbour < 0 && filter->neighbours->len < MOST_NEIGHBOURS) {
        g_array_append_val(filter->neighbours, key);
        filter->has_new_neighbours = true;
    }
}

/* Until a satellite is heard, any of the neighbours may be its own front end. */
void neighbour_filter_update(NeighbourFilter *filter)
{
    if (filter->has_new_neighbours && filter->others_frames >= SHOWN_FRAMES && filter->senders->len &&
        check_for_errors(filter))
        attach(filter);
}
