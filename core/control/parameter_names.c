#include "control/parameter_names.h"

GPtrArray *parameter_names_list(const Campaign *campaign)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) packets = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < campaign->satellite_count; i++) {
        const Telemetry *telemetry = campaign->satellites[i].telemetry;
        for (size_t p = 0; telemetry && p < telemetry->packet_count; p++) {
            const Packet *packet = telemetry->packets[p];
            if (!g_hash_table_add(packets, (void *)packet))
                continue;
            for (size_t n = 0; n < packet->parameter_count; n++) {
                g_autofree char *name = parameter_full_name(&packet->parameters[n]);
                if (g_hash_table_contains(known, name))
                    continue;
                g_hash_table_add(known, name);
                g_ptr_array_add(names, g_steal_pointer(&name));
            }
        }
    }
    return names;
}

bool parameter_name_matches(const char *name, char *const *words)
{
    while (*words && strcasestr(name, *words))
        words++;
    return !*words;
}
