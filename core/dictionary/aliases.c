#include "dictionary/aliases.h"

#include "dictionary/telemetry_private.h"

struct Joiner {
    Input *input;
    GHashTable *made; /* by what each was made from */
};

static void joiner_free(void *joiner)
{
    g_hash_table_unref(((Joiner *)joiner)->made);
    g_free(joiner);
}

Joiner *joiner_new(Input *input)
{
    Joiner *joiner = g_new(Joiner, 1);
    *joiner = (Joiner){input, g_hash_table_new(NULL, NULL)};
    return input_own(input, joiner, joiner_free);
}

/* The same pointer for the same three. */
static char *key_of(const Joiner *joiner, const void *own, const char *alias, const void *other)
{
    g_autofree char *key = g_strdup_printf("%p %p %s", own, other, alias);
    return (char *)input_intern(joiner->input, key);
}

/* With room for `more` bytes after it. */
static void *copy_of(const Joiner *joiner, const void *original, size_t size, size_t more)
{
    void *copy = input_own(joiner->input, g_malloc0(size + more + 1), g_free);
    return size ? memcpy(copy, original, size) : copy;
}

static const char *with_alias(const Joiner *joiner, const char *alias, const char *name)
{
    return input_own(joiner->input, g_strconcat(alias, ".", name, NULL), g_free);
}

static const Packet *copy_packet(const Joiner *joiner, const Packet *original, const char *alias, size_t index)
{
    Packet *packet = copy_of(joiner, original, sizeof *packet, 0);
    Parameter *parameters = copy_of(joiner, original->parameters, original->parameter_count * sizeof *parameters, 0);
    for (size_t i = 0; i < original->parameter_count; i++)
        parameters[i].packet = packet;
    packet->parameters = parameters;
    packet->index = index;
    packet->alias = alias;
    packet->name = with_alias(joiner, alias, original->name);
    return packet;
}

const Telemetry *telemetry_join(Joiner *joiner, const Telemetry *own, const char *alias, const Telemetry *other)
{
    char *key = key_of(joiner, own, alias, other);
    if (!own || !other || g_hash_table_contains(joiner->made, key))
        return g_hash_table_lookup(joiner->made, key);

    const Packet **packets =
        copy_of(joiner, own->packets, own->packet_count * sizeof(Packet *), other->packet_count * sizeof(Packet *));
    for (size_t i = 0; i < other->packet_count; i++)
        packets[own->packet_count + i] = copy_packet(joiner, other->packets[i], alias, own->packet_count + i);
    Telemetry *part = copy_of(joiner, other, sizeof(Dictionary), 0);
    part->packets = packets + own->packet_count;
    part->alias = alias;

    const Telemetry **parts = copy_of(joiner, own->parts, own->part_count * sizeof(Telemetry *), sizeof(Telemetry *));
    Telemetry *joined = copy_of(joiner, own, sizeof(Dictionary), 0);
    parts[joined->part_count++] = part;
    joined->parts = parts;
    joined->packets = packets;
    joined->packet_count += other->packet_count;
    joined->kin = key_of(joiner, own->kin, alias, other->kin);
    g_hash_table_insert(joiner->made, key, joined);
    return joined;
}

static const Commands *commands_part(Joiner *joiner, const char *alias, const Commands *other)
{
    char *key = key_of(joiner, joiner, alias, other);
    if (g_hash_table_contains(joiner->made, key))
        return g_hash_table_lookup(joiner->made, key);

    Commands *part = copy_of(joiner, other, sizeof *part, 0);
    part->alias = alias;
    part->items = copy_of(joiner, NULL, 0, other->count * sizeof(Command *));
    part->by_id = copy_of(joiner, NULL, 0, other->count * sizeof(Command *));
    part->by_number = copy_of(joiner, NULL, 0, other->number_count * sizeof(Command *));
    for (size_t i = 0; i < other->count; i++) {
        Command *command = copy_of(joiner, other->items[i], sizeof *command, 0);
        command->alias = alias;
        command->name = with_alias(joiner, alias, command->name);
        part->items[i] = part->by_number[command->number] = command;
    }
    for (size_t i = 0; i < other->count; i++)
        part->by_id[i] = part->by_number[other->by_id[i]->number];
    g_hash_table_insert(joiner->made, key, part);
    return part;
}

const Commands *commands_join(Joiner *joiner, const Commands *own, const char *alias, const Commands *other)
{
    char *key = key_of(joiner, own, alias, other);
    if (!own || !other || g_hash_table_contains(joiner->made, key))
        return g_hash_table_lookup(joiner->made, key);

    const Commands **parts = copy_of(joiner, own->parts, own->part_count * sizeof(Commands *), sizeof(Commands *));
    Commands *joined = copy_of(joiner, own, sizeof *joined, 0);
    parts[joined->part_count++] = commands_part(joiner, alias, other);
    joined->parts = parts;
    g_hash_table_insert(joiner->made, key, joined);
    return joined;
}
