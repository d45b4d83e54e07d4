#include "launch/floor_claims_check.h"

#include "input/yaml_tree.h"

/* Also of what --only leaves out. */
static bool is_id(const Campaign *campaign, const char *name)
{
    g_autoptr(Input) unheard = input_new();
    return roster_require(campaign->roster, (Cell){unheard, NOWHERE, "floor", name, false});
}

void floor_claims_check(Input *input, const Campaign *campaign, const Program *program)
{
    if (!campaign->floor || input_fault_count(input))
        return;
    g_autoptr(GHashTable) locks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_str_hash, g_str_equal);
    const Instruction *own_lock = NULL;
    for (const Instruction *row = program->rows + 1; row <= program->rows + program->count; row++)
        if (row->action == ACTION_LOCK && g_hash_table_add(locks, (char *)row->value) &&
            !campaign_is_floors(campaign, row->value)) {
            g_hash_table_add(unlisted, (char *)row->value);
            own_lock = own_lock ? own_lock : row;
        }
    for (const Satellite *one = campaign->satellites; one < campaign->satellites + campaign->satellite_count; one++)
        if (one->is_equipment && !campaign_is_floors(campaign, one->id))
            g_hash_table_add(unlisted, (char *)one->id);

    const Node *list = node_get(node_load(input, NOWHERE, campaign->path), "floor");
    for (size_t i = 0; i < list->count; i++) {
        const char *name = campaign->floor[i];
        if (g_hash_table_contains(locks, name) || is_id(campaign, name))
            continue;
        const char *hint = hint_among_keys(input, name, unlisted);
        if (*hint)
            input_fault(input, list->items[i]->place,
                        "floor '%s': no lock of this procedure and no equipment has that name, so it claims nothing%s "
                        "If these are two things, list both",
                        name, hint);
        else if (own_lock)
            input_warning(input, list->items[i]->place,
                          "floor '%s' claims nothing in this procedure. Its lock '%s' at %s is not in the list, so "
                          "other runs can hold that at the same time",
                          name, own_lock->value, own_lock->where);
    }
}
