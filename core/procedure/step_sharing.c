#include "procedure/step_sharing.h"

static bool has_packet(const Satellite *satellite, const Packet *packet)
{
    return satellite->telemetry->packets[packet->index] == packet;
}

bool criteria_suit(Criteria criteria, const Satellite *first, const Satellite *other)
{
    if (!first->telemetry || !other->telemetry || first->telemetry->kin != other->telemetry->kin || !first->commands ||
        !other->commands || first->commands->common != other->commands->common)
        return false;
    for (size_t i = 0; i < criteria.count; i++) {
        const Criterion *criterion = criteria.items[i];
        /* A rule's inputs are not known yet. */
        if (criterion->rule && first->telemetry != other->telemetry)
            return false;
        for (size_t input = 0; input < criterion->input_count; input++)
            if (!has_packet(other, criterion->inputs[input]->packet))
                return false;
    }
    return true;
}

static bool have_same_links(const Satellite *first, const Satellite *other)
{
    for (size_t i = 0; i < MIN(first->link_count, other->link_count); i++) {
        const Link *a = &first->links[i], *b = &other->links[i];
        if (!g_str_equal(a->name, b->name) || a->command.transport != b->command.transport ||
            a->telemetry.transport != b->telemetry.transport)
            return false;
    }
    return first->link_count == other->link_count;
}

static bool sends_the_same(const Step *step, const Satellite *first, const Satellite *other)
{
    if (first->commands == other->commands)
        return true;
    g_autoptr(GPtrArray) hazards = g_ptr_array_new();
    commands_find_hazards(other->commands, step->id, step->data, hazards);
    return !step->hazard_count && !hazards->len &&
           commands_find(first->commands, step->command) == commands_find(other->commands, step->command);
}

bool step_suits(const Step *step, const Instruction *instruction, const Satellite *first, const Satellite *other)
{
    for (size_t i = 0; i < instruction->criterion_count; i++)
        if (instruction->criteria[i].scope)
            return false;
    return instruction->action != ACTION_LIMITS && !step->unconfigured && !step->watch_count &&
           criteria_suit(step->judgement.criteria, first, other) && have_same_links(first, other) &&
           (!step->command || sends_the_same(step, first, other));
}
