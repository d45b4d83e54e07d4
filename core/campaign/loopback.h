/* Inline, because the module for PostgreSQL links to nothing of the program. */
#pragma once

#include "codec/basics.h"

#include <arpa/inet.h>

/* By its spelling alone, so that no name server has a say. ::1 may stand in brackets. */
static inline bool host_is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") || g_str_equal(host, "[::1]");
}
