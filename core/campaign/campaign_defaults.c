#include "campaign/campaign_defaults.h"

#include <string.h>

typedef struct {
    Defaults *defaults;
    const Node *satellite;
    GHashTable *vars;
} Filling;

/* A copy with room for `count` children, which `keys` and `items` then point to. */
static Node *node_copy(Input *input, const Node *node, size_t count, const Node ***keys, const Node ***items)
{
    Node *copy = input_own(input, g_malloc(sizeof(Node) + 2 * count * sizeof(Node *)), g_free);
    *copy = *node;
    copy->keys = *keys = (const Node **)(copy + 1);
    copy->items = *items = *keys + count;
    return copy;
}

/* The defaults' keys come first, so that their first link stays the default one. */
static const Node *overlay(Defaults *defaults, const Node *under, const Node *over)
{
    if (!under || under->kind != NODE_MAP || over->kind != NODE_MAP)
        return over;
    const Node **keys = NULL, **items = NULL;
    Node *merged = node_copy(defaults->input, over, under->count + over->count, &keys, &items);
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (merged->count = 0; merged->count < under->count; merged->count++) {
        keys[merged->count] = under->keys[merged->count];
        items[merged->count] = under->items[merged->count];
        g_hash_table_insert(positions, (char *)keys[merged->count]->text, (void *)&items[merged->count]);
    }
    for (size_t i = 0; i < over->count; i++) {
        const Node **item = g_hash_table_lookup(positions, over->keys[i]->text);
        if (item) {
            *item = overlay(defaults, *item, over->items[i]);
        } else {
            keys[merged->count] = over->keys[i];
            items[merged->count++] = over->items[i];
        }
    }
    return merged;
}

/* Other dollar signs stay: a plugin's option may have its own use for them. */
static const Node *fill_scalar(const Filling *filling, const Node *node)
{
    Input *input = filling->defaults->input;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = node->text; *at && text->len <= LONGEST_FILLED_VALUE;) {
        bool braced = at[0] == '$' && at[1] == '{';
        size_t length = at[0] == '$' ? strspn(at + 1 + braced, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_") : 0;
        g_autofree char *name = length ? g_strndup(at + 1 + braced, length) : NULL;
        const Node *value =
            name && (!braced || at[2 + length] == '}') ? g_hash_table_lookup(filling->vars, name) : NULL;
        if (value)
            g_string_append(text, value->text);
        else
            g_string_append_c(text, *at);
        at += value ? 1 + length + (braced ? 2 : 0) : 1;
    }
    if (text->len > LONGEST_FILLED_VALUE) {
        input_fault(input, node->place, "a value with $ in it comes to more than %d bytes", LONGEST_FILLED_VALUE);
        return node;
    }
    if (strcmp(text->str, node->text) == 0)
        return node;
    const Node **keys = NULL, **items = NULL;
    Node *filled = node_copy(input, node, 0, &keys, &items);
    filled->text = input_intern(input, text->str);
    filled->place = filling->satellite->place;
    return filled;
}

static const Node *fill(const Filling *filling, const Node *node)
{
    filling->defaults->nodes += node_weight(node);
    if (filling->defaults->nodes > YAML_MAX_NODES)
        return node;
    if (node->kind == NODE_SCALAR)
        return strchr(node->text, '$') ? fill_scalar(filling, node) : node;
    const Node **keys = NULL, **items = NULL;
    Node *filled = node_copy(filling->defaults->input, node, node->count, &keys, &items);
    for (size_t i = 0; i < node->count; i++) {
        keys[i] = node->kind == NODE_MAP ? node->keys[i] : NULL;
        items[i] = fill(filling, node->items[i]);
    }
    return filled;
}

const Node *defaults_apply(Defaults *defaults, const Node *satellite)
{
    const Node *merged = overlay(defaults, defaults->defaults, satellite);
    const Node *vars = node_get(merged, "vars"), *id = node_get(merged, "id");
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    if (vars && node_expect(defaults->input, vars, "vars", NODE_MAP))
        for (size_t i = 0; i < vars->count; i++)
            if (node_expect(defaults->input, vars->items[i], vars->keys[i]->text, NODE_SCALAR))
                g_hash_table_insert(values, (char *)vars->keys[i]->text, (Node *)vars->items[i]);
    if (id)
        g_hash_table_insert(values, "id", (Node *)id);

    const Node *filled = fill(&(Filling){defaults, satellite, values}, merged);
    if (defaults->nodes <= YAML_MAX_NODES)
        return filled;
    input_fault(defaults->input, satellite->place, "more than %d values, with the defaults spelt out", YAML_MAX_NODES);
    return NULL;
}
