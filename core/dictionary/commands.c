/* Finds commands by name, and by the bytes that spell them out. */
#include "dictionary/commands.h"

const Command *commands_find(const Commands *commands, const char *name)
{
    return commands ? g_hash_table_lookup(commands->by_name, name) : NULL;
}

const Command *commands_resolve(const Commands *commands, Cell name)
{
    const Command *command = commands_find(commands, name.text);
    if (commands && !command)
        cell_fault(name, "%s has no such command%s", commands->path,
                   hint_among_keys(name.input, name.text, commands->by_name));
    return command;
}

/* Such as a function code that the dictionary gives as an argument with only one value. */
static bool is_constant(const Argument *argument)
{
    return !argument->faulty && value_compare(argument->min, argument->max) == ORDER_EQUAL;
}

/* How many of the command's bits are fixed, if `data` has all of them right; otherwise -1. */
static int64_t count_spelt_bits(const Commands *commands, const Command *command, Bytes data)
{
    int64_t count = 0;
    for (size_t i = 0; i < command->data.size; i++) {
        uint8_t fixed = command->argument_bits ? ~command->argument_bits[i] : 0xFF;
        if (i < 64 && commands->own_bytes >> i & 1)
            continue;
        if (fixed && (i >= data.size || ((data.data[i] ^ command->data.data[i]) & fixed)))
            return -1;
        count += __builtin_popcount(fixed);
    }
    for (size_t i = 0; i < command->arguments.count; i++) {
        const Argument *argument = &command->arguments.items[i];
        /* Where a number is converted, several raw values may be meant by it. */
        if (!is_constant(argument) || argument->conversion || !field_is_integer(&argument->field))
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

void commands_find_hazards(const Commands *commands, uint32_t id, Bytes data, GPtrArray *found)
{
    const GPtrArray *sharing = commands ? g_hash_table_lookup(commands->by_id, GUINT_TO_POINTER(id)) : NULL;
    for (guint i = 0; sharing && i < sharing->len; i++) {
        Command *command = sharing->pdata[i];
        if (command->hazardous && spells(commands, command, data) && !g_ptr_array_find(found, command, NULL))
            g_ptr_array_add(found, command);
    }
}

static bool has_size(const Command *command, size_t size)
{
    size_t least = command->data.size;
    bool open_ended = false;
    for (size_t i = 0; i < command->arguments.count; i++) {
        least = MAX(least, field_end(&command->arguments.items[i].field));
        open_ended |= command->arguments.items[i].field.bit_length == 0;
    }
    return open_ended ? size >= least : size == least;
}

const Command *commands_identify(const Commands *commands, uint32_t id, Bytes data)
{
    const GPtrArray *sharing = g_hash_table_lookup(commands->by_id, GUINT_TO_POINTER(id));
    const Command *best = NULL;
    int64_t best_score = -1;
    for (guint i = 0; sharing && i < sharing->len; i++) {
        const Command *command = sharing->pdata[i];
        int64_t bits = count_spelt_bits(commands, command, data);
        /* The right size counts for more than any number of bits. */
        int64_t score = bits >= 0 && has_size(command, data.size) ? bits + (INT64_C(1) << 40) : bits;
        if (score > best_score) {
            best = command;
            best_score = score;
        }
    }
    return best;
}
