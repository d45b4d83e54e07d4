/* Finds the hazardous commands that a step's bytes are, in whatever form. */
#include "dictionary/commands_private.h"

#include "dictionary/command_text.h"

#include <satrun/bytes.h>
#include <string.h>

/* Whether `data` is the command, as it stands or as an adapter pads it. */
static bool spells(const Commands *commands, const Command *command, Bytes data)
{
    bool spelt = command_spelt_bits(commands, command, data) >= 0;
    for (size_t i = 0; !spelt && i < commands->padding_count; i++) {
        const Padding *padding = &commands->paddings[i];
        size_t units = padding->to_multiple ? (data.size + padding->size - 1) / padding->size : 1;
        size_t size = MAX(data.size, MAX(units, 1) * padding->size);
        g_autofree uint8_t *padded = memset(g_malloc(size), padding->byte, size);
        if (data.size)
            memcpy(padded, data.data, data.size);
        spelt = command_spelt_bits(commands, command, (Bytes){padded, size}) >= 0;
    }
    return spelt;
}

/* Steps through the hazardous commands that something with this id could be. `next` starts as SIZE_MAX. */
static const Command *next_hazard(const Commands *commands, uint32_t id, size_t *next)
{
    if (*next == SIZE_MAX)
        *next = commands->ids_stay_behind ? 0 : commands_find_id(commands, id);
    while (*next < commands->count) {
        const Command *command = commands->by_id[(*next)++];
        if (command->hazardous && (commands->ids_stay_behind || command->id == id))
            return command;
        if (!commands->ids_stay_behind)
            break;
    }
    return NULL;
}

static void add_once(GPtrArray *found, const Command *command)
{
    if (!g_ptr_array_find(found, command, NULL))
        g_ptr_array_add(found, (Command *)command);
}

static unsigned word_at(Bytes data, size_t at)
{
    return satrun_get_be(data.data + at, 2);
}

/* Modbus writes a coil or a register alone, or as one of several. This tries each of them in both forms. */
static bool writes_as(const Commands *commands, const Command *command, Bytes data)
{
    enum { WRITE_COIL = 5, WRITE_REGISTER = 6, WRITE_COILS = 15, WRITE_REGISTERS = 16, HEAD = 6 };
    uint8_t function = data.size ? data.data[0] : 0;
    bool coils = function == WRITE_COIL || function == WRITE_COILS;
    bool alone = (function == WRITE_COIL || function == WRITE_REGISTER) && data.size == HEAD - 1;
    bool several = (function == WRITE_COILS || function == WRITE_REGISTERS) && data.size > HEAD &&
                   data.size - HEAD == (coils ? (word_at(data, 3) + 7) / 8 : 2 * word_at(data, 3));
    for (unsigned i = 0; i < (several ? word_at(data, 3) : alone); i++) {
        unsigned address = word_at(data, 1) + i;
        unsigned value = alone   ? word_at(data, 3)
                         : coils ? (data.data[HEAD + i / 8] >> i % 8 & 1) * 0xFF00
                                 : word_at(data, HEAD + 2 * (size_t)i);
        const uint8_t one[] = {coils ? WRITE_COIL : WRITE_REGISTER, address >> 8, address, value >> 8, value};
        const uint8_t coil_list[] = {WRITE_COILS, one[1], one[2], 0, 1, 1, value != 0};
        const uint8_t register_list[] = {WRITE_REGISTERS, one[1], one[2], 0, 1, 2, one[3], one[4]};
        if (spells(commands, command, (Bytes){one, sizeof one}) ||
            spells(commands, command,
                   coils ? (Bytes){coil_list, sizeof coil_list} : (Bytes){register_list, sizeof register_list}))
            return true;
    }
    return false;
}

/* An upload has all manner of bytes, so a command with few fixed bits must have the right size too. */
static bool is_packet_of(const Commands *commands, const Command *command, Bytes data)
{
    enum { CRC_SIZE = 2, ENOUGH_BITS = 16 };
    int64_t bits = command_spelt_bits(commands, command, data);
    return bits >= ENOUGH_BITS || (bits >= 0 && (data.size <= CRC_SIZE || command_has_size(command, data.size) ||
                                                 command_has_size(command, data.size - CRC_SIZE)));
}

/* A time-tagged or stored command holds whole telecommand packets. */
static void find_inner_packets(const Commands *commands, Bytes data, GPtrArray *found)
{
    enum { HEADER = 6, KIND_BITS = 0xF000, TELECOMMAND = 0x1000, APID_BITS = 0x7FF, UNSEGMENTED = 0xC000 };
    for (size_t at = 0; commands->are_space_packets && at + HEADER < data.size; at++) {
        Bytes inner = {data.data + at + HEADER, word_at(data, at + 4) + 1};
        if ((word_at(data, at) & KIND_BITS) != TELECOMMAND || (word_at(data, at + 2) & UNSEGMENTED) != UNSEGMENTED ||
            inner.size > data.size - at - HEADER)
            continue;
        uint32_t apid = word_at(data, at) & APID_BITS;
        size_t next = SIZE_MAX;
        for (const Command *command; (command = next_hazard(commands, apid, &next));)
            if (command->id == apid && is_packet_of(commands, command, inner))
                add_once(found, command);
    }
}

void commands_find_hazards(const Commands *commands, uint32_t id, Bytes data, GPtrArray *found)
{
    if (!commands)
        return;
    size_t next = SIZE_MAX;
    for (const Command *command; (command = next_hazard(commands, id, &next));)
        if (command->arguments.text
                ? command_text_is_in(&command->arguments, data)
                : spells(commands, command, data) || (commands->ids_stay_behind && writes_as(commands, command, data)))
            add_once(found, command);
    find_inner_packets(commands, data, found);
}

size_t commands_count_hazardous(const Commands *commands, uint32_t id)
{
    size_t next = SIZE_MAX, count = 0;
    if (commands->are_space_packets)
        return commands->hazardous_count;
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
        if (argument_is_fixed_number(argument) && field_accepts(&argument->field, argument->min, NULL))
            field_write(&argument->field, argument->min, data);
    for (size_t i = 0; i < planned.size; i++)
        data[i] = (data[i] & unknown[i]) | (planned.data[i] & ~unknown[i]);
    return (Bytes){data, may_grow ? size : planned.size};
}

static bool may_spell(const Commands *commands, const Command *command, const Encoded *planned, const Command *hazard)
{
    if (command->arguments.text || hazard->arguments.text)
        return command->arguments.text && hazard->arguments.text &&
               command_text_may_hold(&command->arguments, &hazard->arguments);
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
        if (may_spell(commands, command, planned, hazard))
            add_once(found, hazard);
    find_inner_packets(commands, planned->data, found);
}
