/* Finds commands by name, and by the bytes that spell them out. */
#include "dictionary/commands_private.h"

#include "dictionary/command_text.h"
#include "dictionary/names.h"

const Commands *commands_for_name(const Commands *commands, const char *name)
{
    for (size_t i = 0; commands && name && i < commands->part_count; i++)
        if (name_after_alias(name, commands->parts[i]->alias))
            return commands->parts[i];
    return commands;
}

const Command *commands_find(const Commands *commands, const char *name)
{
    void *number = NULL;
    commands = commands_for_name(commands, name);
    if (commands && commands->alias && !(name = name_after_alias(name, commands->alias)))
        return NULL;
    return commands && g_hash_table_lookup_extended(commands->numbers, name, NULL, &number)
               ? commands->by_number[GPOINTER_TO_SIZE(number)]
               : NULL;
}

const Command *commands_resolve(const Commands *commands, Cell name)
{
    const Command *command = commands_find(commands, name.text);
    if (!commands || command)
        return command;
    for (size_t i = 0; i < commands->part_count; i++) {
        g_autofree char *meant = g_strconcat(commands->parts[i]->alias, ".", name.text, NULL);
        if (commands_find(commands, meant)) {
            cell_fault(name, "%s has no such command; did you mean '%s'?", commands->path, meant);
            return NULL;
        }
    }
    commands = commands_for_name(commands, name.text);
    Hint hint = hint_start(name.input, name.text);
    for (size_t i = 0; i < commands->count && hint_offer(&hint, commands->items[i]->name); i++) {
    }
    cell_fault(name, "%s has no such command%s", commands->path, hint_text(&hint));
    return NULL;
}

size_t commands_find_id(const Commands *commands, uint32_t id)
{
    size_t low = 0, high = commands->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (commands->by_id[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Where a number is converted, several raw values may be meant by it. */
bool argument_is_fixed_number(const Argument *argument)
{
    return !argument->faulty && value_compare(argument->min, argument->max) == ORDER_EQUAL && !argument->conversion &&
           field_is_integer(&argument->field) && !argument->open_before && !argument->moves &&
           argument->group == GROUP_NONE;
}

static bool is_overwritten(const Commands *commands, size_t start, size_t end)
{
    for (size_t byte = start; byte < MIN(end, 64); byte++)
        if (commands->own_bytes >> byte & 1)
            return true;
    return false;
}

int64_t command_spelt_bits(const Commands *commands, const Command *command, Bytes data)
{
    if (command->arguments.text)
        return command_text_match(&command->arguments, data);
    int64_t count = 0;
    for (size_t i = 0; i < command->data.size; i++) {
        uint8_t fixed = command->argument_bits ? ~command->argument_bits[i] : 0xFF;
        if (is_overwritten(commands, i, i + 1))
            continue;
        if (fixed && (i >= data.size || ((data.data[i] ^ command->data.data[i]) & fixed)))
            return -1;
        count += __builtin_popcount(fixed);
    }
    for (size_t i = 0; i < command->arguments.count; i++) {
        const Argument *argument = &command->arguments.items[i];
        if (!argument_is_fixed_number(argument) ||
            is_overwritten(commands, argument->field.bit_offset / 8, field_end(&argument->field)))
            continue;
        if (value_compare(field_read(&argument->field, data), argument->min) != ORDER_EQUAL)
            return -1;
        count += argument->field.bit_length;
    }
    return count;
}

bool command_has_size(const Command *command, size_t size)
{
    size_t least = command->data.size;
    bool open_ended = command->arguments.repeats;
    for (size_t i = 0; i < command->arguments.count && command->arguments.items[i].group == GROUP_NONE; i++) {
        least = MAX(least, field_end(&command->arguments.items[i].field));
        open_ended |= command->arguments.items[i].field.bit_length == 0;
    }
    return command->arguments.text ? true : open_ended ? size >= least : size == least;
}

/* `id` may be NULL. */
static const Command *identify(const Commands *commands, const char *link, const uint32_t *id, Bytes data)
{
    const Command *best = NULL;
    int64_t best_score = -1;
    for (size_t i = id ? commands_find_id(commands, *id) : 0;
         i < commands->count && (!id || commands->by_id[i]->id == *id); i++) {
        const Command *command = commands->by_id[i];
        if (!links_include(command->links, link) || (!id && !command_has_size(command, data.size)))
            continue;
        int64_t bits = command_spelt_bits(commands, command, data);
        /* The right size counts for more than any number of bits. */
        int64_t score = bits >= 0 && command_has_size(command, data.size) ? bits + (INT64_C(1) << 40) : bits;
        if (score > best_score || (best && score == best_score && command->number < best->number)) {
            best = command;
            best_score = score;
        }
    }
    return best;
}

const Command *commands_identify_on(const Commands *commands, const char *link, uint32_t id, Bytes data)
{
    return identify(commands, link, &id, data);
}

const Command *commands_identify_data(const Commands *commands, const char *link, Bytes data)
{
    return identify(commands, link, NULL, data);
}
