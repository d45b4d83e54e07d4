/* A plugin that cannot be loaded, for the reason that FLAW names. */
#include "faults.h"

static bool has(const char *flaw)
{
    return strcmp(FLAW, flaw) == 0;
}

__attribute__((constructor)) static void on_load(void)
{
    static const Fault faults[] = {{NULL, "crash in load"}, {NULL, "exit in load"}, {NULL, "hang in load"}};
    static const char *const flaws[] = {"crash_at_load", "exit_at_load", "hang_at_load"};
    for (size_t i = 0; i < sizeof flaws / sizeof *flaws; i++)
        if (has(flaws[i]))
            fault_inject(&faults[i], "load");
}

const SatrunPlugin *satrun_plugin_entry(uint32_t abi_major, uint32_t abi_minor)
{
    static const SatrunTransform hollow = {.struct_size = sizeof hollow, .about.name = "hollow"};
    static const SatrunTransform *const transforms[] = {&hollow, NULL};
    static SatrunPlugin plugin = {SATRUN_PLUGIN_HEAD, .name = FLAW, .version = "0", .transforms = transforms};
    plugin.abi_major = abi_major + has("next_major");
    plugin.abi_minor = abi_minor + has("next_minor");
    plugin.struct_size = has("small_struct") ? 8 : sizeof plugin;
    return has("refuses") ? NULL : &plugin;
}
