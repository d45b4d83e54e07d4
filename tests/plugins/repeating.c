/* The adapter `repeating`, which never gives up: it sends its last command again every 50 ms until the reply comes.
 * A command is the line "C<flag> id <id> no <sequence>", and its reply is "R <sequence>". The option `by` says how:
 * `send` sends the line as a frame of its own, `flagged` changes its flag too, and `host` uses ABI 1.1's `repeat`.
 * With ABI 1.1 it logs what it is told, and logs in with REPEATING_PASSWORD if that is set. */
#include <satrun/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERIOD (SATRUN_SECOND / 20)

typedef struct {
    const SatrunHost *host;
    const char *by, *password;
    char line[64];
    uint64_t sequence;
} Link;

static SatrunStatus link_open(const SatrunHost *host, uint32_t role, void **self)
{
    (void)role;
    *self = memcpy(malloc(sizeof(Link)), &(Link){.host = host}, sizeof(Link));
    return SATRUN_OK;
}

static SatrunStatus add_satellite(void *self, const SatrunSatellite *satellite, SatrunLinkTraits *traits)
{
    Link *link = self;
    link->by = satellite->options->first ? satellite->options->first->text : "host";
    traits->flags = SATRUN_REPLIES;
#if SATRUN_ABI_MINOR > 0
    link->password = getenv("REPEATING_PASSWORD");
    if (link->password)
        return link->host->secret(link->host, (const uint8_t *)link->password, strlen(link->password));
#endif
    return SATRUN_OK;
}

static SatrunStatus receive(void *self, const SatrunInput *input, size_t *consumed)
{
    Link *link = self;
    const uint8_t *end = memchr(input->bytes.data, '\n', input->bytes.size);
    if (!end)
        return SATRUN_OK;
    *consumed = end + 1 - input->bytes.data;
    if (input->bytes.data[0] != 'R')
        return SATRUN_OK;
    const SatrunMessage reply = {sizeof reply, SATRUN_REPLY, .time = input->time,
                                 .sequence = strtoull((const char *)input->bytes.data + 1, NULL, 10)};
    link->host->deliver(link->host, &reply);
    if (reply.sequence == link->sequence)
        link->line[0] = '\0';
    return SATRUN_OK;
}

static SatrunStatus encode(void *self, SatrunMessage *message)
{
    Link *link = self;
    link->sequence = message->sequence;
    int size = snprintf(link->line, sizeof link->line, "C0 id %u no %u%s%.20s\n", message->id,
                        (unsigned)message->sequence, link->password ? " " : "", link->password ? link->password : "");
    link->host->emit(link->host, (const uint8_t *)link->line, size);
#if SATRUN_ABI_MINOR > 0
    link->host->set_timer(link->host, link->host->now(link->host) + PERIOD);
#endif
    return SATRUN_OK;
}

static SatrunStatus tick(void *self, int64_t time, int64_t *next)
{
    Link *link = self;
    if (SATRUN_ABI_MINOR == 0 || link->line[0])
        *next = time + PERIOD;
    if (!link->line[0])
        return SATRUN_OK;
    if (strcmp(link->by, "flagged") == 0)
        link->line[1] = '1';
    if (strcmp(link->by, "host") != 0)
        link->host->send(link->host, 0, (const uint8_t *)link->line, strlen(link->line));
#if SATRUN_ABI_MINOR > 0
    else
        link->host->repeat(link->host, 0, link->sequence, NULL, 0);
#endif
    return SATRUN_OK;
}

#if SATRUN_ABI_MINOR > 0
static SatrunStatus connected(void *self, uint32_t channel, uint32_t up, int64_t time)
{
    const Link *link = self;
    (void)time;
    if (up && link->password) {
        char line[64];
        int size = snprintf(line, sizeof line, "LOGIN %.20s\n", link->password);
        link->host->send(link->host, channel, (const uint8_t *)line, size);
        link->host->log(link->host, SATRUN_INFO, line);
    }
    return SATRUN_OK;
}

static SatrunStatus command_changed(void *self, const SatrunCommandChange *change)
{
    static const char *const states[] = {NULL, "left", "withdrawn", "finished", "expired"};
    satrun_log(((Link *)self)->host, SATRUN_INFO, "%u %s", (unsigned)change->sequence, states[change->state]);
    return SATRUN_OK;
}
#endif

static const SatrunAdapter adapter = {
    .struct_size = sizeof adapter,
    .about = {.name = "repeating"},
    .open = link_open,
    .close = free,
    .add_satellite = add_satellite,
    .receive = receive,
    .encode = encode,
    .tick = tick,
#if SATRUN_ABI_MINOR > 0
    .connected = connected,
    .command_changed = command_changed,
#endif
};

const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor)
{
    static const SatrunAdapter *const adapters[] = {&adapter, NULL};
    static const SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = "repeating", .version = "1", .adapters = adapters};
    (void)abi_major, (void)abi_minor;
    return &plugin;
}
