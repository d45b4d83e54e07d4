/* Finds commands by name, and by the bytes that spell them out. */
#include "dictionary/commands.h"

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

/* Where that id starts in `by_id`. */
static size_t find_id(const Commands *commands, uint32_t id)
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

/* Such as a function code that the dictionary gives as an argument with only one value. Where a number is converted,
 * several raw values may be meant by it. */
static bool is_fixed_number(const Argument *argument)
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

/* How many of the command's bits are fixed, if `data` has all of them right; otherwise -1. */
static int64_t count_spelt_bits(const Commands *commands, const Command *command, Bytes data)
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
        if (!is_fixed_number(argument) ||
            is_overwritten(commands, argument->field.bit_offset / 8, field_end(&argument->field)))
            continue;
        if (value_compare(field_read(&argument->field, data), argument->min) != ORDER_EQUAL)
            return -1;
        count += argument->field.bit_length;
    }
    return count;
}

/* Whether `data` is the command, as it stands or as an adapter pads it. */
static bool spells(const Commands *commands, const Command *command, Bytes data)
{
    bool spelt = count_spelt_bits(commands, command, data) >= 0;
    for (size_t i = 0; !spelt && i < commands->padding_count; i++) {
        const Padding *padding = &commands->paddings[i];
        size_t units = padding->to_multiple ? (data.size + padding->size - 1) / padding->size : 1;
        size_t size = MAX(data.size, MAX(units, 1) * padding->size);
        g_autofree uint8_t *padded = memset(g_malloc(size), padding->byte, size);
        if (data.size)
            memcpy(padded, data.data, data.size);
        spelt = count_spelt_bits(commands, command, (Bytes){padded, size}) >= 0;
    }
    return spelt;
}

/* Steps through the hazardous commands that something with this id could be. `next` starts as SIZE_MAX. */
static const Command *next_hazard(const Commands *commands, uint32_t id, size_t *next)
{
    if (*next == SIZE_MAX)
        *next = commands->ids_stay_behind ? 0 : find_id(commands, id);
    while (*next < commands->count) {
        const Command *command = commands->by_id[(*next)++];
        if (command->hazardous && (commands->ids_stay_behind || command->id == id))
            return command;
        if (!commands->ids_stay_behind)
            break;
    }
    return NULL;
}

/* A line may hold several commands. */
static bool holds_line(const Commands *commands, const Command *command, Bytes data)
{
    for (size_t start = 0; start < data.size; start++) {
        if (start && !strchr("; :", data.data[start - 1]))
            continue;
        for (size_t end = start; end <= data.size; end++)
            if ((end == data.size || data.data[end] == ';') &&
                spells(commands, command, (Bytes){data.data + start, end - start}))
                return true;
    }
    return false;
}

void commands_find_hazards(const Commands *commands, uint32_t id, Bytes data, GPtrArray *found)
{
    size_t next = SIZE_MAX;
    for (const Command *command; commands && (command = next_hazard(commands, id, &next));)
        if ((command->arguments.text ? holds_line : spells)(commands, command, data) &&
            !g_ptr_array_find(found, command, NULL))
            g_ptr_array_add(found, (Command *)command);
}

size_t commands_count_hazardous(const Commands *commands, uint32_t id)
{
    size_t next = SIZE_MAX, count = 0;
    while (next_hazard(commands, id, &next))
        count++;
    return count;
}

/* The planned data, with each bit that is not known yet as `hazard` would have it. The caller frees it. */
static Bytes most_like(const Command *hazard, Bytes planned, const uint8_t *unknown, bool may_grow)
{
    size_t size = MAX(hazard->data.size, planned.size);
    for (size_t i = 0; i < hazard->arguments.count; i++)
        size = MAX(size, field_end(&hazard->arguments.items[i].field));
    uint8_t *data = g_malloc0(size + 1);
    if (hazard->data.size)
        memcpy(data, hazard->data.data, hazard->data.size);
    for (const Argument *argument = hazard->arguments.items;
         argument < hazard->arguments.items + hazard->arguments.count; argument++)
        if (is_fixed_number(argument) && field_accepts(&argument->field, argument->min, NULL))
            field_write(&argument->field, argument->min, data);
    for (size_t i = 0; i < planned.size; i++)
        data[i] = (data[i] & unknown[i]) | (planned.data[i] & ~unknown[i]);
    return (Bytes){data, may_grow ? size : planned.size};
}

static bool may_spell(const Commands *commands, const Command *command, const Encoded *planned, const Command *hazard)
{
    if (command->arguments.text || hazard->arguments.text)
        return command->arguments.text && hazard->arguments.text &&
               command_texts_may_match(&command->arguments, &hazard->arguments);
    bool may_grow;
    g_autofree uint8_t *unknown = arguments_unknown_bits(planned, &may_grow);
    Bytes data = most_like(hazard, planned->data, unknown, may_grow);
    bool spelt = spells(commands, hazard, data);
    g_free((uint8_t *)data.data);
    return spelt;
}

void commands_find_possible_hazards(const Commands *commands, const Command *command, const Encoded *planned,
                                    GPtrArray *found)
{
    size_t next = SIZE_MAX;
    for (const Command *hazard; (hazard = next_hazard(commands, command->id, &next));)
        if (may_spell(commands, command, planned, hazard) && !g_ptr_array_find(found, hazard, NULL))
            g_ptr_array_add(found, (Command *)hazard);
}

static bool has_size(const Command *command, size_t size)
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
    for (size_t i = id ? find_id(commands, *id) : 0; i < commands->count && (!id || commands->by_id[i]->id == *id);
         i++) {
        const Command *command = commands->by_id[i];
        if (!links_include(command->links, link) || (!id && !has_size(command, data.size)))
            continue;
        int64_t bits = count_spelt_bits(commands, command, data);
        /* The right size counts for more than any number of bits. */
        int64_t score = bits >= 0 && has_size(command, data.size) ? bits + (INT64_C(1) << 40) : bits;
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
