#include "conformance/check.h"

#include "plugin/host_private.h"

#include <malloc.h>
#include <sys/mman.h>

enum { CYCLES = 40, SMALLEST_BLOCK = 16, LARGEST_CACHED = 1032, CACHED_OF_A_SIZE = 16 };

/* Freed blocks in glibc's cache count as in use, so the cache is filled first: then it is the same each time. */
static size_t heap_in_use(void)
{
    for (size_t size = 24; size <= LARGEST_CACHED; size += SMALLEST_BLOCK) {
        void *volatile blocks[CACHED_OF_A_SIZE];
        for (size_t i = 0; i < CACHED_OF_A_SIZE; i++)
            blocks[i] = malloc(size);
        for (size_t i = 0; i < CACHED_OF_A_SIZE; i++)
            free(blocks[i]);
    }
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

bool check_without_leaks(CheckedItem *item, bool (*cycle)(CheckedItem *item, GError **error), GError **error)
{
    /* Caches fill in the first rounds. A leak goes on. */
    size_t growth = 0;
    for (int round = 0; round < 4; round++) {
        size_t before = heap_in_use();
        for (int i = 0; i < CYCLES; i++)
            if (!cycle(item, error))
                return false;
        size_t after = heap_in_use();
        growth = after - MIN(before, after);
        if (growth < CYCLES * SMALLEST_BLOCK)
            return true;
    }
    return fail(error, "about %zu bytes leak from each open to its close", growth / CYCLES);
}

Bytes check_fenced(Bytes bytes)
{
    static uint8_t *fence;
    if (!fence) {
        uint8_t *start = mmap(NULL, 2 * CHECK_MOST_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fence = start + CHECK_MOST_BYTES;
        if (start == MAP_FAILED || mprotect(fence, CHECK_MOST_BYTES, PROT_NONE) != 0)
            g_error("no memory for a test");
    }
    size_t size = MIN(bytes.size, CHECK_MOST_BYTES);
    return (Bytes){size ? memcpy(fence - size, bytes.data, size) : fence, size};
}

void check_fill_randomly(CheckedItem *item, GByteArray *bytes, size_t size)
{
    g_byte_array_set_size(bytes, size);
    for (size_t i = 0; i < size; i++)
        bytes->data[i] = g_rand_int(item->random);
}

bool check_refused_properly(const GError *refusal, GError **error)
{
    return !refusal || refusal->code != PLUGIN_MISBEHAVED || fail(error, "%s", refusal->message);
}

enum { MOST_EXAMPLE_INPUTS = 26 };

const Node *check_parse_yaml(Input *input, const char *origin, const char *text)
{
    static unsigned serial;
    if (!text || !text[0])
        return NULL;
    g_autofree char *name = g_strdup_printf("%s #%u", origin, ++serial);
    input_supply(input, name, (Bytes){(const uint8_t *)text, strlen(text)});
    return node_load(input, NOWHERE, input_keep(input, name));
}

PluginUse *check_own_use(PluginUse *use, const CheckedItem *item)
{
    return item->offer->kind == PLUGIN_LAYER ? use->layers->pdata[0] : use;
}

/* As [{name: NAME, options: OPTIONS}]. */
static const Node *list_of_layer(Input *input, const char *name, const Node *options)
{
    g_autofree char *text = g_strdup_printf("[{name: '%s', options: {}}]", name);
    const Node *list = check_parse_yaml(input, "example", text);
    if (options)
        ((const Node **)list->items[0]->items)[1] = options;
    return list;
}

PluginUse *check_use(CheckedItem *item, const char *example)
{
    static const char *const inputs[MOST_EXAMPLE_INPUTS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i",
                                                            "j", "k", "l", "m", "n", "o", "p", "q", "r",
                                                            "s", "t", "u", "v", "w", "x", "y", "z"};
    Host *host = item->host;
    const PluginOffer *offer = item->offer;
    if (offer->kind == PLUGIN_ADAPTER || offer->kind == PLUGIN_LAYER) {
        g_autofree char *address = g_strdup_printf("socket %u", host->uses->len);
        AdapterSetup setup = {check_parse_yaml(host->input, "example", example), address, NULL,
                              .stale_after = 10 * NANOS_PER_SECOND};
        if (offer->kind == PLUGIN_ADAPTER)
            return host_use_adapter(host, NOWHERE, offer->name, setup);
        host_load(host, NOWHERE, "ccsds", NULL);
        setup.layers = list_of_layer(host->input, offer->name, g_steal_pointer(&setup.options));
        setup.telemetry_address = address;
        return host_use_adapter(host, NOWHERE, "ccsds", setup);
    }
    if (offer->kind == PLUGIN_RULE) {
        RuleSetup setup = {example, inputs, MIN(offer->example_inputs, MOST_EXAMPLE_INPUTS), NULL, 0};
        return host_use_rule(host, NOWHERE, offer->name, setup);
    }
    return (offer->kind == PLUGIN_CONVERSION ? host_use_conversion : host_use_transform)(host, NOWHERE, offer->name,
                                                                                         example);
}
