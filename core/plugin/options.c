#include "plugin/options.h"

#include "plugin/host_private.h"

typedef struct {
    SatrunOption option; /* first: an option is its PlacedOption */
    Place place;
} PlacedOption;

static void fill(Host *host, PlacedOption *placed, const Node *node, const char *key, Place place)
{
    static const uint32_t kinds[] = {
        [NODE_SCALAR] = SATRUN_SCALAR, [NODE_LIST] = SATRUN_LIST, [NODE_MAP] = SATRUN_MAPPING};
    *placed = (PlacedOption){{sizeof(SatrunOption), kinds[node->kind], key, node->text, NULL, NULL}, place};
    if (node->kind == NODE_SCALAR || node->count == 0)
        return;
    PlacedOption *items = g_new(PlacedOption, node->count);
    g_ptr_array_add(host->option_blocks, items);
    placed->option.first = &items->option;
    for (size_t i = 0; i < node->count; i++) {
        const Node *name = node->kind == NODE_MAP ? node->keys[i] : NULL;
        fill(host, &items[i], node->items[i], name ? name->text : key, (name ? name : node->items[i])->place);
        items[i].option.next = i + 1 < node->count ? &items[i + 1].option : NULL;
    }
}

const SatrunOption *options_from_node(Host *host, Place place, const Node *node)
{
    static const Node empty = {.kind = NODE_MAP, .text = ""};
    bool blank = node_is_null(node);
    bool usable = !blank && node->kind == NODE_MAP;
    /* The text is not repeated, as it may be a key. */
    if (!blank && !usable)
        input_fault(host->input, node->place, "options: wanted a mapping, as in {name: value}");
    PlacedOption *root = g_new(PlacedOption, 1);
    g_ptr_array_add(host->option_blocks, root);
    fill(host, root, usable ? node : &empty, "options", usable ? node->place : place);
    return &root->option;
}

Place option_place(const SatrunOption *option)
{
    return ((const PlacedOption *)option)->place;
}

bool options_equal(const SatrunOption *one, const SatrunOption *other)
{
    for (; one && other; one = one->next, other = other->next)
        if (!g_str_equal(one->key, other->key) || !g_str_equal(one->text, other->text) ||
            !options_equal(one->first, other->first))
            return false;
    return one == other;
}
