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
