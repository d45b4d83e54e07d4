#include "replies.h"

typedef struct {
    uint64_t connection;
    uint64_t owed;     /* replies */
    uint64_t sequence; /* of the newest command */
    /* Of the replies since that command, any of which may be its own: */
    bool heard, differ;
    uint32_t refusal;
} Debt;

static void *find_or_add(SatrunMap *map, uint64_t key, size_t size)
{
    void *found = satrun_map_find(map, key);
    return found ? found : satrun_map_add(map, key, size);
}

void replies_clear(Replies *replies)
{
    satrun_map_clear(&replies->debts);
    satrun_map_clear(&replies->connections);
}

bool replies_expect(Replies *replies, const SatrunMember *member, uint32_t reply_id, uint64_t sequence)
{
    const uint64_t *connection = find_or_add(&replies->connections, member->command_channel, sizeof *connection);
    Debt *debt = find_or_add(&replies->debts, (uint64_t)member->identity << 32 | reply_id, sizeof *debt);
    if (!connection || !debt)
        return false;
    uint64_t earlier = debt->connection == *connection ? debt->owed : 0;
    *debt = (Debt){.connection = *connection, .owed = earlier + 1, .sequence = sequence};
    return true;
}

bool replies_match(Replies *replies, uint32_t channel, SatrunFrame *reply)
{
    const uint64_t *connection = satrun_map_find(&replies->connections, channel);
    Debt *debt = satrun_map_find(&replies->debts, (uint64_t)reply->identity << 32 | reply->id);
    if (!connection || !debt || debt->connection != *connection || !debt->owed)
        return false;
    debt->differ |= debt->heard && debt->refusal != reply->refusal;
    debt->heard = true;
    debt->refusal = reply->refusal;
    reply->number = debt->sequence;
    return --debt->owed == 0 && !debt->differ;
}

void replies_forget(Replies *replies, uint32_t channel)
{
    uint64_t *connection = satrun_map_find(&replies->connections, channel);
    if (connection)
        ++*connection;
}
