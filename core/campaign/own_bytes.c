#include "campaign/own_bytes.h"

/* Whatever has no fixed place may come to lie on any later byte. */
static bool may_cover(const Argument *argument, size_t byte)
{
    bool is_settled =
        argument->field.bit_length && !argument->open_before && !argument->moves && argument->group == GROUP_NONE;
    return argument->field.bit_offset / 8 <= byte && (!is_settled || byte < field_end(&argument->field));
}

void own_bytes_refuse_data(Input *input, Place place, const char *link, const char *command, size_t byte)
{
    input_fault(input, place,
                "the adapter of link %s would overwrite byte %zu of the data of %s (counted from 0): write 00 there; "
                "for cFS, see the option checksum_first",
                link, byte, command);
}

int own_bytes_find_change(const Link *link, Bytes data, Bytes before)
{
    for (uint64_t own = link->adapter ? plugin_use_traits(link->adapter)->own_bytes : 0; own; own &= own - 1) {
        size_t byte = __builtin_ctzll(own);
        if (byte < data.size && data.data[byte] != (byte < before.size ? before.data[byte] : 0))
            return (int)byte;
    }
    return -1;
}

static bool leaves_byte(Input *input, const Command *command, const char *link, size_t byte)
{
    for (size_t i = 0; i < command->arguments.count && !command->arguments.text; i++) {
        const Argument *argument = &command->arguments.items[i];
        if (argument->faulty || !may_cover(argument, byte))
            continue;
        if (argument->is_checksum)
            return true;
        input_fault(input, argument->place,
                    "the adapter of link %s would overwrite argument '%s' of %s, in byte %zu of its data (counted "
                    "from 0); for cFS, see the option checksum_first",
                    link, argument->name, command->name, byte);
        return false;
    }
    if (byte >= command->data.size || !command->data.data[byte])
        return true;
    own_bytes_refuse_data(input, command->place, link, command->name, byte);
    return false;
}

static uint64_t find_checksum_bytes(const Commands *commands, const char *link)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < commands->count; i++) {
        const Arguments *arguments = &commands->items[i]->arguments;
        if (arguments->text || !links_include(commands->items[i]->links, link))
            continue;
        for (const Argument *each = arguments->items; each < arguments->items + arguments->count; each++)
            for (size_t byte = 0; each->is_checksum && !each->faulty && byte < 64; byte++)
                bytes |= (uint64_t)may_cover(each, byte) << byte;
    }
    return bytes;
}

void own_bytes_offer(const Satellite *satellite)
{
    for (size_t i = 0; satellite->commands && i < satellite->link_count; i++) {
        const char *link = satellite->links[i].name;
        if (satellite->links[i].adapter)
            plugin_use_set_checksum_bytes(satellite->links[i].adapter,
                                          find_checksum_bytes(commands_for_name(satellite->commands, link), link));
    }
}

void own_bytes_check(Input *input, const Commands *commands, const char *link, uint64_t own_bytes)
{
    for (; own_bytes; own_bytes &= own_bytes - 1)
        for (size_t i = 0; i < commands->count; i++)
            if (links_include(commands->items[i]->links, link) &&
                !leaves_byte(input, commands->items[i], link, __builtin_ctzll(own_bytes)))
                return;
}
