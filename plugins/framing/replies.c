#include "replies.h"

#define HOLD (SATRUN_SECOND / 2)

typedef struct {
    uint32_t channel;
    uint64_t missing; /* replies */
    bool in_doubt;
    /* Of the newest command, and the replies since then, any of which may be its own: */
    int64_t framed_at;
    SatrunMessage reply;
    bool heard, differ, had_spare;
    int64_t held_until; /* or 0 */
} Count;

static uint64_t key_of(uint32_t identity, uint32_t id)
{
    return (uint64_t)identity << 32 | id;
}

void replies_clear(Replies *replies)
{
    satrun_map_clear(&replies->counts);
}

bool replies_expect(Replies *replies, const SatrunHost *host, const SatrunMember *member, uint32_t reply_id,
                    const SatrunMessage *command)
{
    Count *count = satrun_map_find(&replies->counts, key_of(member->identity, reply_id));
    if (!count && !(count = satrun_map_add(&replies->counts, key_of(member->identity, reply_id), sizeof *count)))
        return false;
    *count = (Count){
        member->command_channel, count->missing + 1, count->in_doubt, host->now(host),
        .reply = {sizeof(SatrunMessage), SATRUN_REPLY, member->index, command->id, .sequence = command->sequence}};
    return true;
}

void replies_withdraw(Replies *replies, const SatrunMember *member, uint32_t reply_id)
{
    Count *count = satrun_map_find(&replies->counts, key_of(member->identity, reply_id));
    if (count && count->missing)
        count->missing--;
}

static void take_spare(Count *count, const SatrunHost *host, const SatrunFrame *reply)
{
    if (!count->in_doubt)
        satrun_log(host, SATRUN_WARNING, "a reply came that no command is owed, so replies now wait for a second one");
    count->in_doubt = count->had_spare = true;
    if (!count->heard || count->differ || count->reply.refusal == reply->refusal)
        return;
    count->differ = true;
    count->held_until = 0;
    count->reply.refusal = SATRUN_REFUSED_IN_WORDS;
    count->reply.reason = SATRUN_MESSAGE("two replies came that differ, so the command may have been taken or not");
    host->deliver(host, &count->reply);
}

bool replies_take(Replies *replies, const SatrunHost *host, const SatrunFrame *reply, const SatrunInput *input)
{
    Count *count = satrun_map_find(&replies->counts, key_of(reply->identity, reply->id));
    if (!count || count->channel != input->channel)
        return false;
    bool is_older = input->time < count->framed_at;
    if (count->missing <= is_older) {
        take_spare(count, host, reply);
        return false;
    }
    count->missing--;
    if (is_older)
        return false;
    count->differ |= count->heard && count->reply.refusal != reply->refusal;
    count->heard = true;
    count->reply.refusal = reply->refusal;
    count->reply.time = input->time;
    if (count->missing || count->differ)
        return false;
    if (count->in_doubt)
        host->set_timer(host, count->held_until = host->now(host) + HOLD);
    else
        host->deliver(host, &count->reply);
    return true;
}

void replies_tick(Replies *replies, const SatrunHost *host, int64_t time, int64_t *next)
{
    for (size_t i = 0; i < replies->counts.capacity; i++) {
        Count *count = replies->counts.slots[i].block;
        if (!count || !count->held_until)
            continue;
        if (time < count->held_until) {
            *next = count->held_until < *next ? count->held_until : *next;
            continue;
        }
        count->held_until = 0;
        count->in_doubt = count->had_spare;
        host->deliver(host, &count->reply);
    }
}

void replies_forget(Replies *replies, uint32_t channel)
{
    for (size_t i = 0; i < replies->counts.capacity; i++) {
        Count *count = replies->counts.slots[i].block;
        if (count && count->channel == channel) {
            count->in_doubt |= count->missing != 0;
            count->missing = 0;
        }
    }
}
