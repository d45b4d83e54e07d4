#include "campaign/endpoint.h"

#include "campaign/serial_address.h"

#include <arpa/inet.h>
#include <string.h>

#define INTERFACE_KEY "?interface="

static const char *const SCHEMES[] = {[TRANSPORT_TCP] = "tcp",
                                      [TRANSPORT_UDP] = "udp",
                                      [TRANSPORT_TCP_LISTEN] = "tcp-listen",
                                      [TRANSPORT_SERIAL] = "serial"};

const char *transport_name(Transport transport)
{
    return SCHEMES[transport];
}

bool endpoint_is_stream(const Endpoint *endpoint)
{
    return endpoint->transport != TRANSPORT_NONE && endpoint->transport != TRANSPORT_UDP;
}

bool endpoint_is_every_address(const Endpoint *endpoint)
{
    return g_str_equal(endpoint->host, "0.0.0.0") || g_str_equal(endpoint->host, "::");
}

bool endpoints_are_one_udp(const Endpoint *command, const Endpoint *telemetry)
{
    return command->transport == TRANSPORT_UDP && g_strcmp0(command->text, telemetry->text) == 0;
}

Endpoint endpoint_make(Input *input, Transport transport, const char *host, uint16_t port)
{
    g_autofree char *text =
        g_strdup_printf(strchr(host, ':') ? "%s://[%s]:%u" : "%s://%s:%u", SCHEMES[transport], host, port);
    return (Endpoint){
        .transport = transport, .host = input_intern(input, host), .port = port, .text = input_intern(input, text)};
}

/* One spelling for each host, so that a shared address is seen to be shared. NULL if it is neither address nor name. */
static char *spell_host(const char *host)
{
    size_t length = strlen(host);
    if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
        g_autofree char *inside = g_strndup(host + 1, length - 2);
        struct in6_addr address;
        char text[INET6_ADDRSTRLEN];
        if (inet_pton(AF_INET6, inside, &address) != 1)
            return NULL;
        return g_strdup(IN6_IS_ADDR_V4MAPPED(&address) ? inet_ntop(AF_INET, &address.s6_addr32[3], text, sizeof text)
                                                       : inet_ntop(AF_INET6, &address, text, sizeof text));
    }
    /* The resolver would read 10.0.0.010 as octal, and 10.1 as 10.0.0.1. */
    struct in_addr address;
    if (!host[strspn(host, "0123456789.")] || inet_aton(host, &address))
        return inet_pton(AF_INET, host, &address) == 1 ? g_strdup(host) : NULL;
    if (host[strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_")])
        return NULL;
    return g_ascii_strdown(g_ascii_strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, -1);
}

/* Linux takes the address that means "all" for loopback when it is a destination. */
static const char *as_destination(const char *host)
{
    return g_str_equal(host, "0.0.0.0") ? "127.0.0.1" : g_str_equal(host, "::") ? "::1" : host;
}

bool endpoint_read(Cell cell, bool udp_listens, Endpoint *endpoint)
{
    if (!cell_given(cell))
        return true;
    Transport transport = TRANSPORT_NONE;
    for (Transport each = TRANSPORT_TCP; each < G_N_ELEMENTS(SCHEMES); each++)
        if (g_ascii_strncasecmp(cell.text, SCHEMES[each], strlen(SCHEMES[each])) == 0 &&
            g_str_has_prefix(cell.text + strlen(SCHEMES[each]), "://"))
            transport = each;
    g_autofree char *rest = g_strdup(transport ? cell.text + strlen(SCHEMES[transport]) + strlen("://") : "");
    if (transport == TRANSPORT_SERIAL)
        return serial_address_read(cell, rest, endpoint);
    char *interface = strstr(rest, INTERFACE_KEY);
    if (interface) {
        *interface = '\0';
        interface += strlen(INTERFACE_KEY);
    }
    char *colon = strrchr(rest, ':');
    if (!colon)
        return cell_fault(cell,
                          "write tcp://HOST:PORT, udp://HOST:PORT, tcp-listen://ADDRESS:PORT or serial://PATH?baud=N");
    *colon = '\0';

    guint64 port = 0;
    g_autofree char *host = spell_host(rest);
    if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, &port, NULL))
        return cell_fault(cell, "the port is not a number from 1 to 65535");
    if (!host)
        return cell_fault(cell, "'%s' is no host name, IPv4 address or [IPv6] address", rest);
    if (interface && (transport != TRANSPORT_UDP || !interface[0]))
        return cell_fault(cell, "interface is for udp:// and takes a local interface's name or address");
    bool listens = transport == TRANSPORT_TCP_LISTEN || (udp_listens && transport == TRANSPORT_UDP);
    *endpoint = endpoint_make(cell.input, transport, listens ? host : as_destination(host), port);
    endpoint->interface = interface ? input_intern(cell.input, interface) : NULL;
    return true;
}

/* A name is refused: re-judging asks no name server, and must pick the same packets as the run. */
const char *endpoint_read_sender(Cell cell)
{
    bool bare = strchr(cell.text, ':') && cell.text[0] != '[';
    g_autofree char *written = g_strdup_printf(bare ? "[%s]" : "%s", cell.text), *host = spell_host(written);
    if (host && g_hostname_is_ip_address(host) && as_destination(host) == host)
        return input_intern(cell.input, host);
    cell_fault(cell, "write the IP address of the host that sends the telemetry, without a port");
    return NULL;
}
