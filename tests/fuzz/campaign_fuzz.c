/* A campaign and its dictionaries: the input is the files below, with a form feed between them. */
#include "campaign/campaign.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const NAMES[] = {"campaign.yaml", "c.csv", "a.csv", "t.csv", "l.csv"};
    g_autoptr(Input) input = input_new();
    input_forbid_disk(input);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES) && size; i++) {
        const uint8_t *feed = memchr(data, '\f', size);
        size_t length = feed ? (size_t)(feed - data) : size;
        input_supply(input, NAMES[i], (Bytes){data, length});
        data += length + (feed != NULL);
        size -= length + (feed != NULL);
    }
    /* A made-up path must not reach the plugin loader, which does not read through the Input. */
    const Node *root = node_load(input, NOWHERE, NAMES[0]);
    if (root && !node_get(root, "plugins"))
        campaign_load(input, NAMES[0], NULL);
    g_free(input_messages(input));
    return 0;
}
