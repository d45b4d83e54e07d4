/* What can be settled only when all packets and commands are known. */
#include "dictionary/commands.h"
#include "import/model.h"

#include <string.h>

/* Definitions that share a name all get their scope before it, so that none passes for another. */
static void settle_names(Import *import, const GPtrArray *definitions)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < definitions->len; i++) {
        Definition *definition = definitions->pdata[i];
        definition->name = import_name_as_read(import, definition->name);
        if (!g_hash_table_add(taken, (char *)definition->name))
            g_hash_table_add(shared, (char *)definition->name);
    }
    for (guint i = 0; i < definitions->len; i++) {
        Definition *definition = definitions->pdata[i];
        const char *given = definition->name;
        if (!g_hash_table_contains(shared, given) && given[0] && !command_name_is_common(given))
            continue;
        definition->name = import_name_as_read(import, import_text(import, "%s_%s", definition->scope, given));
        while (!g_hash_table_add(taken, (char *)definition->name))
            definition->name = import_text(import, "%s_%u", definition->name, i + 1);
        import_lose(import, definition->place, "%s is renamed to %s, as its name is taken", given, definition->name);
    }
}

static guint count_space_packets(const GPtrArray *definitions, guint *flagged)
{
    guint count = 0;
    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];
        count += definition->space_packet;
        *flagged += definition->secondary_header;
    }
    return count;
}

/* A dictionary has only the place of a cFS checksum. Its system works the value out elsewhere, if at all. */
static void note_checksum(Import *import, const Definition *command)
{
    for (guint i = 0; i < MIN(command->items->len, 2); i++) {
        const Item *item = command->items->pdata[i];
        if (item->at.anchor == AT_START && item->at.bits <= 8 && argument_names_checksum(item->name))
            import_lose_kind(import, item->place,
                             _("this checksum goes out as it is given; for cFS, the adapter cfs works it out"));
    }
}

/* One link cannot send every kind of command. The others get an id that it refuses, so they never go out wrongly. */
static void settle_command(Import *import, Definition *command, bool space_packets, bool secondary_header)
{
    if (!space_packets) {
        import_lose_kind(
            import, command->place,
            _("this is no space packet: its data is the whole command, so make its command_id suit your adapter"));
    } else if (!command->space_packet) {
        command->id = import->spare_id++;
        import_lose(import, command->place,
                    "%s is not sent until you give it a command_id: it is no space packet, "
                    "and its data is the whole command",
                    command->name);
    } else if (command->secondary_header != secondary_header) {
        import_lose(import, command->place,
                    "%s is not sent until you give it command_id %d, and a link with secondary_header: %s",
                    command->name, (int)command->id, secondary_header ? "false" : "true");
        command->id = import->spare_id++;
    } else if (secondary_header) {
        note_checksum(import, command);
    }
}

static bool uses_formulas(const Import *import)
{
    for (guint p = 0; p < import->packets->len; p++) {
        const GPtrArray *items = ((const Definition *)import->packets->pdata[p])->items;
        for (guint i = 0; i < items->len; i++) {
            const Item *item = items->pdata[i];
            if (item->conversion && !item->parsed)
                return true;
        }
    }
    return false;
}

const char *import_plan_campaign(Import *import)
{
    settle_names(import, import->packets);
    settle_names(import, import->commands);
    import_tell_hazards_apart(import);
    guint flagged = 0, commands = count_space_packets(import->commands, &flagged);
    bool space_packets = commands || count_space_packets(import->packets, &flagged);
    bool secondary_header = flagged && 2 * flagged >= commands;
    for (guint i = 0; i < import->commands->len; i++)
        settle_command(import, import->commands->pdata[i], space_packets, secondary_header);

    const char *adapter = space_packets ? "ccsds" : "frame500";
    const char *options = space_packets
                              ? import_text(import, "secondary_header: %s, crc: %s",
                                            secondary_header ? "true" : "false", import->command_crc ? "true" : "false")
                              : "satellite: 1";
    return import_text(import,
                       "# A campaign to start from. A dictionary does not say how to reach the satellite, so set the\n"
                       "# link's adapter and addresses to suit your front end.\n"
                       "plugins: [%s%s]\n"
                       "satellites:\n"
                       "  - id: SAT\n"
                       "    telemetry: telemetry.csv\n"
                       "    limits: limits.csv\n"
                       "    commands: commands.csv\n"
                       "    arguments: arguments.csv\n"
                       "    links:\n"
                       "      main:\n"
                       "        adapter: %s\n"
                       "        command: tcp://127.0.0.1:7001\n"
                       "        telemetry: udp://127.0.0.1:7002\n"
                       "        options: {%s}\n",
                       adapter, uses_formulas(import) ? ", lua" : "", adapter, options);
}
