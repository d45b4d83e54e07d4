/* Reads COSMOS command and telemetry definitions: the keywords of files and of packets. */
#include "import/cosmos/cosmos.h"

#include <string.h>

static const char *packet_key(Import *import, bool is_command, const CosmosLine *line, guint first)
{
    return import_text(import, "%s %s %s", is_command ? "COMMAND" : "TELEMETRY", cosmos_upper(import, line, first),
                       cosmos_upper(import, line, first + 1));
}

static void packet_free(void *object)
{
    CosmosPacket *packet = object;
    g_ptr_array_unref(packet->items);
    g_hash_table_unref(packet->items_by_name);
    g_array_unref(packet->responses);
}

static void start_packet(Cosmos *cosmos, const CosmosLine *line)
{
    Import *import = cosmos->import;
    const char *order = cosmos_upper(import, line, 2);
    CosmosPacket *packet = cosmos->packet = import_alloc(import, sizeof *packet);
    *packet =
        (CosmosPacket){.definition = definition_new(import, line->place, cosmos_word(line, 1), cosmos_word(line, 0)),
                       .items = g_ptr_array_new(),
                       .items_by_name = g_hash_table_new(g_str_hash, g_str_equal),
                       .responses = g_array_new(FALSE, FALSE, sizeof(CosmosResponse)),
                       .is_command = line->keyword[0] == 'C',
                       .is_little = g_str_equal(order, "LITTLE_ENDIAN")};
    packet->definition->description = cosmos_word(line, 3);
    cosmos->item = NULL;
    if (!packet->is_little && !g_str_equal(order, "BIG_ENDIAN"))
        input_fault(import->input, line->place, "%s needs a target, a name, and BIG_ENDIAN or LITTLE_ENDIAN",
                    line->keyword);
    const char *key = packet_key(import, packet->is_command, line, 0);
    CosmosPacket *earlier = g_hash_table_lookup(cosmos->packets_by_key, key);
    if (earlier) {
        earlier->omitted = import_text(import, _("it is defined again at %s:%u"), line->place.file, line->place.line);
        packet->definition->hazardous = earlier->definition->hazardous;
    }
    g_hash_table_insert(cosmos->packets_by_key, (char *)key, packet);
    g_ptr_array_add(cosmos->packets, packet);
}

static CosmosPacket *find_packet(Cosmos *cosmos, bool is_command, const CosmosLine *line, guint first)
{
    const char *key = packet_key(cosmos->import, is_command, line, first);
    CosmosPacket *packet = g_hash_table_lookup(cosmos->packets_by_key, key);
    if (!packet)
        input_fault(cosmos->import->input, line->place,
                    "%s: no earlier line defines %s; files are read in the order of their names, or of target.txt",
                    line->keyword, key);
    return packet;
}

static void select_packet(Cosmos *cosmos, const CosmosLine *line)
{
    cosmos->packet = find_packet(cosmos, g_str_equal(line->keyword, "SELECT_COMMAND"), line, 0);
    if (cosmos->packet)
        cosmos->packet->selections++;
    cosmos->item = NULL;
}

static void select_item(Cosmos *cosmos, const CosmosLine *line)
{
    const char *name = cosmos_upper(cosmos->import, line, 0);
    cosmos->item = g_hash_table_lookup(cosmos->packet->items_by_name, name);
    if (!cosmos->item) {
        input_fault(cosmos->import->input, line->place, "%s: %s has no '%s'", line->keyword,
                    cosmos->packet->definition->name, name);
    } else if (line->keyword[0] == 'D') {
        if (cosmos->item->is_member)
            cosmos_change_structure(cosmos->packet);
        cosmos->item->deleted = true;
        cosmos->item = NULL;
        g_hash_table_remove(cosmos->packet->items_by_name, name);
    }
}

/* Copies in the items of another packet, as NAME.ITEM. */
static void add_structure(Cosmos *cosmos, const CosmosLine *line)
{
    CosmosPacket *packet = cosmos->packet;
    bool appends = line->keyword[0] == 'A';
    guint at = appends ? 1 : 2;
    int64_t offset = appends ? packet->head_bits + packet->tail_bits : cosmos_integer(cosmos->import, line, 1);
    const CosmosPacket *part = find_packet(cosmos, cosmos_upper(cosmos->import, line, at + 1)[0] == 'C', line, at + 2);
    if (!part)
        return;
    bool as_defined = g_ascii_strcasecmp(cosmos_word(line, at), "DEFINED") == 0;
    int64_t size = as_defined ? part->head_bits : cosmos_integer(cosmos->import, line, at);
    for (guint i = 0, count = part->items->len; i < count && import_step(cosmos->import, line->place, 0); i++) {
        CosmosItem copy = *(const CosmosItem *)part->items->pdata[i];
        if (copy.offset < 0 || offset < 0 || copy.sizer || part->omitted || (size > 0 && size < part->head_bits))
            copy.item.flaw = _("its place in the STRUCTURE is not fixed");
        copy.offset += offset;
        copy.is_member = true;
        copy.code = NULL; /* the names in it are those of the other packet */
        copy.item.name = import_text(cosmos->import, "%s.%s", cosmos_word(line, 0), copy.item.name);
        if (!copy.deleted)
            cosmos_add_item(cosmos, &copy);
    }
    packet->definition->hazardous |= part->definition->hazardous;
    cosmos->item = cosmos_add_item(
        cosmos, &(CosmosItem){.item = {.name = cosmos_word(line, 0), .place = line->place, .type = FIELD_BYTES},
                              .offset = offset,
                              .size = size,
                              .structure = part,
                              .selections = part->selections});
    packet->has_open_structure |= size <= 0;
}

static void mark_hazardous(Cosmos *cosmos, const CosmosLine *line)
{
    Definition *definition = cosmos->packet->definition;
    definition->hazardous = true;
    if (line->words->len)
        definition->description =
            import_text(cosmos->import, "%s (hazardous: %s)", definition->description, cosmos_word(line, 0));
    if (line->keyword[0] != 'H')
        import_lose(cosmos->import, line->place, "%s is marked hazardous, as it is %s", definition->name,
                    line->keyword);
}

static void omit_packet(Cosmos *cosmos, const CosmosLine *line)
{
    const char *accessor = cosmos_upper(cosmos->import, line, 0);
    bool is_binary = g_str_equal(accessor, "BINARYACCESSOR") || strstr(accessor, "BINARY_ACCESSOR");
    if (g_str_equal(line->keyword, "VIRTUAL") || g_str_equal(line->keyword, "SUBPACKET"))
        cosmos->packet->is_part = true;
    else if (!g_str_equal(line->keyword, "ACCESSOR") || !is_binary)
        cosmos->packet->omitted = import_text(cosmos->import, _("its %s is beyond a layout of bits"), line->keyword);
}

static void add_response(Cosmos *cosmos, const CosmosLine *line)
{
    CosmosResponse response = {packet_key(cosmos->import, false, line, 0), line->keyword[0] == 'E' ? "never" : "once",
                               line->place};
    g_array_append_val(cosmos->packet->responses, response);
}

static void lose_code(Cosmos *cosmos, const CosmosLine *line)
{
    import_lose(cosmos->import, line->place, "%s %s of %s is left out", line->keyword, cosmos_word(line, 0),
                cosmos->packet->definition->name);
}

typedef void Handler(Cosmos *cosmos, const CosmosLine *line);

static const struct {
    const char *keywords; /* each between spaces */
    Handler *handle;
    bool needs_packet;
} HANDLERS[] = {
    {" ITEM ID_ITEM ARRAY_ITEM APPEND_ITEM APPEND_ID_ITEM APPEND_ARRAY_ITEM PARAMETER ID_PARAMETER ARRAY_PARAMETER "
     "APPEND_PARAMETER APPEND_ID_PARAMETER APPEND_ARRAY_PARAMETER ",
     cosmos_define_item, true},
    {" COMMAND TELEMETRY ", start_packet, false},
    {" SELECT_COMMAND SELECT_TELEMETRY ", select_packet, false},
    {" SELECT_ITEM SELECT_PARAMETER DELETE_ITEM DELETE_PARAMETER ", select_item, true},
    {" STRUCTURE APPEND_STRUCTURE ", add_structure, true},
    {" MACRO_APPEND_START ", cosmos_start_macro, true},
    {" MACRO_APPEND_END ", cosmos_end_macro, true},
    {" HAZARDOUS RESTRICTED DISABLED ", mark_hazardous, true},
    {" VIRTUAL SUBPACKET ACCESSOR TEMPLATE TEMPLATE_FILE TEMPLATE_BASE64 ", omit_packet, true},
    {" RESPONSE ERROR_RESPONSE ", add_response, true},
    {" PROCESSOR VALIDATOR SUBPACKETIZER ", lose_code, true},
};

/* What satrun does anyway, and what only concerns COSMOS's own displays and logs. */
static const char IMPLIED[] = " ALLOW_SHORT OVERLAP IGNORE_OVERLAP CATCHALL CONVERTED_DATA ";
static const char NOTES[] = " META FORMAT_STRING HIDDEN DISABLE_MESSAGES SCREEN RELATED_ITEM KEY OVERFLOW OBFUSCATE "
                            "LIMITS_GROUP LIMITS_GROUP_ITEM LIMITS_RESPONSE ";

static void handle(Cosmos *cosmos, const CosmosLine *line)
{
    Import *import = cosmos->import;
    g_autofree char *word = g_strconcat(" ", line->keyword, " ", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(HANDLERS); i++) {
        if (!strstr(HANDLERS[i].keywords, word))
            continue;
        if (cosmos->packet || !HANDLERS[i].needs_packet)
            HANDLERS[i].handle(cosmos, line);
        else
            input_fault(import->input, line->place, "%s belongs after a COMMAND or TELEMETRY line", line->keyword);
        return;
    }
    if (strstr(NOTES, word))
        import_lose_kind(import, line->place, import_text(import, _("%s is left out"), line->keyword));
    else if (!strstr(IMPLIED, word) && !cosmos_modify_item(cosmos, line))
        input_fault(import->input, line->place, "unknown keyword '%s'", line->keyword);
}

static void read_file(Cosmos *cosmos, const char *path, char *expanded)
{
    CosmosFile file;
    if (!cosmos_open(cosmos->import, path, expanded, &file))
        return;
    FormulaLanguage language = cosmos_language(cosmos->import, path);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    cosmos->packet = NULL;
    cosmos->item = NULL;
    for (CosmosLine line = {.words = words}; cosmos_next(&file, &line);) {
        handle(cosmos, &line);
        if (!g_str_has_prefix(line.keyword, "GENERIC_") || !g_str_has_suffix(line.keyword, "_START"))
            continue;
        const char *end =
            import_text(cosmos->import, "%.*s_END", (int)(strlen(line.keyword) - strlen("_START")), line.keyword);
        const char *code = cosmos_read_code(&file, end);
        if (!code)
            input_fault(cosmos->import->input, line.place, "%s has no %s", line.keyword, end);
        if (cosmos->item && !cosmos->packet->is_command && strstr(end, "_READ_")) {
            cosmos->item->code = code;
            cosmos->item->language = language;
        }
    }
    if (cosmos->macro.packet)
        input_fault(cosmos->import->input, cosmos->macro.place, "MACRO_APPEND_START has no MACRO_APPEND_END");
    cosmos->macro.packet = NULL;
}

static void read_cosmos(Import *import, const GPtrArray *paths)
{
    g_autoptr(GPtrArray) packets = g_ptr_array_new_with_free_func(packet_free);
    g_autoptr(GHashTable) packets_by_key = g_hash_table_new(g_str_hash, g_str_equal);
    Cosmos cosmos = {.import = import, .packets = packets, .packets_by_key = packets_by_key};
    g_autoptr(GPtrArray) ordered = cosmos_order_files(import, paths);
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    for (guint i = 0; i < ordered->len; i++) {
        const char *path = ordered->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        bool is_partial = paths->len > 1 && name[0] == '_';
        if (is_partial && import->erb_settings)
            continue;
        if (is_partial)
            import_lose(import, (Place){path, 1}, "this file is left out: COSMOS reads it only through embedded Ruby");
        else if (XTCE_FORMAT.wants(path))
            import_lose(import, (Place){path, 1}, "this file is left out: import it as xtce");
        else
            g_ptr_array_add(read, (char *)path);
    }
    g_autoptr(GHashTable) expanded = import->erb_settings && read->len ? cosmos_run_erb(import, read) : NULL;
    for (guint i = 0; i < (expanded ? g_hash_table_size(expanded) : read->len); i++)
        read_file(&cosmos, read->pdata[i], expanded ? g_hash_table_lookup(expanded, read->pdata[i]) : NULL);
    /* Telemetry first, since commands name the packets that answer them. */
    for (int commands = 0; commands <= 1 && !input_fault_count(import->input); commands++)
        for (guint i = 0; i < packets->len; i++)
            if (((const CosmosPacket *)packets->pdata[i])->is_command == commands)
                cosmos_build(&cosmos, packets->pdata[i]);
}

static bool wants_cosmos(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ".txt") || XTCE_FORMAT.wants(path);
}

const ImportFormat COSMOS_FORMAT = {"cosmos", wants_cosmos, read_cosmos, "cmd_tlm",
                                    N_("this folder has no .txt files, and no cmd_tlm folder")};
