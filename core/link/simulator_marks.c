/* A mark is a name in the abstract namespace of Unix sockets: it needs no file, and holds for all users. */
#include "link/simulator_marks.h"

#include "link/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/un.h>
#include <unistd.h>

struct SimulatorMarks {
    GPtrArray *names; /* for each satellite, an array of struct sockaddr_un */
    GArray *holders;  /* descriptors */
    int probe;
};

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

/* ResolvedEndpoints by their text, so that no address is looked up twice. */
typedef struct {
    GHashTable *known; /* the caller's, or NULL */
    GHashTable *own;
} Sites;

/* An address that cannot be looked up gets no name. */
static void add_name(GArray *names, const Sites *sites, const Endpoint *endpoint, const char *suffix)
{
    if (endpoint->transport == TRANSPORT_NONE)
        return;
    ResolvedEndpoint *site = sites->known ? g_hash_table_lookup(sites->known, endpoint->text) : NULL;
    site = site ? site : g_hash_table_lookup(sites->own, endpoint->text);
    if (!site) {
        g_hash_table_insert(sites->own, (char *)endpoint->text, site = g_new0(ResolvedEndpoint, 1));
        endpoint_resolve(site, endpoint, NULL);
    }
    if (!site->count)
        return;
    g_autofree char *address = address_text(&site->addresses[0]);
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "satrun-sim/%s/%s%s", transport_name(endpoint->transport),
               address, suffix);
    g_array_append_val(names, name);
}

static GArray *names_of(const Satellite *satellite, const Sites *sites)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct sockaddr_un));
    for (const Link *link = satellite->links; link < satellite->links + satellite_own_links(satellite); link++) {
        /* A port that the simulator listens on is its alone. Real satellites may share one that it only sends to. */
        g_autofree char *sender = g_strdup_printf("/from/%" PRIx64, plugin_use_traits(link->adapter)->identity);
        add_name(names, sites, &link->command, "");
        add_name(names, sites, &link->telemetry, link->telemetry.transport == TRANSPORT_UDP ? sender : "");
    }
    return names;
}

SimulatorMarks *simulator_marks_new(const Campaign *campaign, GHashTable *known, GError **error)
{
    int probe = new_socket();
    if (probe < 0) {
        fail(error, "cannot open a socket: %s", translate_errno(errno));
        return NULL;
    }
    SimulatorMarks *marks = g_new(SimulatorMarks, 1);
    *marks = (SimulatorMarks){g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                              g_array_new(FALSE, FALSE, sizeof(int)), probe};
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t i = 0; i < campaign->satellite_count; i++)
        g_ptr_array_add(marks->names, names_of(&campaign->satellites[i], &(Sites){known, own}));
    return marks;
}

void simulator_marks_free(SimulatorMarks *marks)
{
    for (guint i = 0; i < marks->holders->len; i++)
        close(g_array_index(marks->holders, int, i));
    close(marks->probe);
    g_array_unref(marks->holders);
    g_ptr_array_unref(marks->names);
    g_free(marks);
}

static bool put(SimulatorMarks *marks, const struct sockaddr_un *name)
{
    int holder = new_socket();
    if (holder < 0)
        return false;
    if (bind(holder, (const struct sockaddr *)name, sizeof *name) == 0) {
        g_array_append_val(marks->holders, holder);
        return true;
    }
    bool marked_already = errno == EADDRINUSE; /* satellites share addresses */
    close(holder);
    return marked_already;
}

bool simulator_marks_put(SimulatorMarks *marks, GError **error)
{
    for (guint i = 0; i < marks->names->len; i++) {
        const GArray *names = marks->names->pdata[i];
        for (guint k = 0; k < names->len; k++)
            if (!put(marks, &g_array_index(names, struct sockaddr_un, k)))
                return fail(error, "cannot mark the addresses as simulated: %s", translate_errno(errno));
    }
    return true;
}

bool simulator_marks_found(const SimulatorMarks *marks, size_t satellite)
{
    const GArray *names = marks->names->pdata[satellite];
    for (guint i = 0; i < names->len; i++) {
        const struct sockaddr_un *name = &g_array_index(names, struct sockaddr_un, i);
        /* Connecting a datagram socket sends nothing. */
        if (connect(marks->probe, (const struct sockaddr *)name, sizeof *name) == 0)
            return true;
    }
    return false;
}
