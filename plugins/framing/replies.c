#include "replies.h"

typedef struct {
    uint64_t connection;
    uint64_t missing;  /* replies */
    uint64_t sequence; /* of the newest command */
    /* Of the replies since that command, any of which may be its own: */
    bool heard, differ;
    uint32_t refusal;
} Unanswered;

static void *find_or_add(SatrunMap *map, uint64_t key, size_t size)
{
    void *found = satrun_map_find(map, key);
    return found ? found : satrun_map_add(map, key, size);
}

void replies_clear(Replies *replies)
{
    satrun_map_clear(&replies->unanswered);
    satrun_map_clear(&replies->connections);
}

bool replies_expect(Replies *replies, const SatrunMember *member, uint32_t reply_id, uint64_t sequence)
{
    const uint64_t *connection = find_or_add(&replies->connections, member->command_channel, sizeof *connection);
    Unanswered *unanswered =
        find_or_add(&replies->unanswered, (uint64_t)member->identity << 32 | reply_id, sizeof *unanswered);
    if (!connection || !unanswered)
        return false;
    uint64_t earlier = unanswered->connection == *connection ? unanswered->missing : 0;
    *unanswered = (Unanswered){.connection = *connection, .missing = earlier + 1, .sequence = sequence};
    return true;
}

bool replies_match(Replies *replies, uint32_t channel, SatrunFrame *reply)
{
    const uint64_t *connection = satrun_map_find(&replies->connections, channel);
    Unanswered *unanswered = satrun_map_find(&replies->unanswered, (uint64_t)reply->identity << 32 | reply->id);
    if (!connection || !unanswered || unanswered->connection != *connection || !unanswered->missing)
        return false;
    unanswered->differ |= unanswered->heard && unanswered->refusal != reply->refusal;
    unanswered->heard = true;
    unanswered->refusal = reply->refusal;
    reply->number = unanswered->sequence;
    return --unanswered->missing == 0 && !unanswered->differ;
}

void replies_forget(Replies *replies, uint32_t channel)
{
    uint64_t *connection = satrun_map_find(&replies->connections, channel);
    if (connection)
        ++*connection;
}
