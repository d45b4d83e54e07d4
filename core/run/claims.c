/* A claim is a name in the abstract namespace of Unix sockets: it needs no file, and holds for all users. */
#include "run/claims.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/un.h>
#include <unistd.h>

struct Claims {
    GHashTable *sockets; /* by name */
};

static void close_socket(void *socket)
{
    close(GPOINTER_TO_INT(socket));
}

/* What a campaign calls the satellite does not matter: the front end knows it by this. */
static char *claim_name(const LinkSpec *link_spec, const ResolvedEndpoint *site)
{
    g_autofree char *address = address_text(&site->addresses[0]);
    uint64_t identity = plugin_use_traits(link_spec->satellite->links[link_spec->link].adapter)->identity;
    return g_strdup_printf("satrun/%s/%s/%" PRIx64, site->endpoint.transport == TRANSPORT_TCP ? "tcp" : "udp", address,
                           identity);
}

static bool claim(Claims *claims, const LinkSpec *link_spec, const ResolvedEndpoint *site, GError **error)
{
    g_autofree char *name = claim_name(link_spec, site);
    if (g_hash_table_contains(claims->sockets, name))
        return true;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    /* Nothing can reach a stream socket that does not listen. */
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder >= 0) {
        g_hash_table_insert(claims->sockets, g_steal_pointer(&name), GINT_TO_POINTER(holder));
        if (bind(holder, (struct sockaddr *)&address, sizeof address) == 0)
            return true;
    }
    if (errno == EADDRINUSE)
        return fail(error, "another run on this machine is already commanding %s at %s", link_spec->satellite->id,
                    site->endpoint.text);
    return fail(error, "cannot claim %s: %s", link_spec->satellite->id, g_strerror(errno));
}

Claims *claims_take(const Topology *topology, GError **error)
{
    Claims *claims = g_new(Claims, 1);
    claims->sockets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_socket);
    for (size_t i = 0; i < topology->worker_spec_count; i++) {
        const WorkerSpec *spec = &topology->worker_specs[i];
        for (size_t r = 0; r < spec->links->len; r++) {
            const LinkSpec *link_spec = worker_spec_link(spec, r);
            if (link_spec->command != NO_CHANNEL &&
                !claim(claims, link_spec, worker_spec_channel(spec, link_spec->command)->resolved, error)) {
                claims_free(claims);
                return NULL;
            }
        }
    }
    return claims;
}

void claims_free(Claims *claims)
{
    if (!claims)
        return;
    g_hash_table_unref(claims->sockets);
    g_free(claims);
}
