#include "record/facts.h"

char *record_hash(Bytes bytes)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes.data, bytes.size);
}

char *record_boot_id(void)
{
    char *id = NULL;
    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL) ? g_strchomp(id) : g_strdup("");
}

bool recorded_equipment_serves(const RecordedSatellite *recorded, const char *id)
{
    if (!recorded->equipment || !recorded->users)
        return recorded->equipment;
    g_autofree char *users = g_strconcat("|", recorded->users, "|", NULL), *user = g_strconcat("|", id, "|", NULL);
    return strstr(users, user);
}
