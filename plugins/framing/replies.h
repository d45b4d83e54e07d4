/* Matches replies that have no sequence to their commands.
 * - A late reply looks just like the next command's. So while several commands are unanswered, the newest counts as
 *   answered only once all are, and alike.
 * - A reply that began to come before a command was framed is not that command's.
 * - A spare reply, or one that an ended connection still owes, puts the count in *doubt*. A reply is then held back for
 *   a while, in case another follows.
 * - A spare reply that differs takes back an acceptance. */
#pragma once

#include <satrun/messages.h>
#include <stdbool.h>

/* All zeros at first. */
typedef struct {
    SatrunMap counts; /* by satellite, and by id if replies have one */
} Replies;

void replies_clear(Replies *replies);
/* Notes a command. `reply_id` is the id that its reply will have. False if memory ran out. */
bool replies_expect(Replies *replies, const SatrunHost *host, const SatrunMember *member, uint32_t reply_id,
                    const SatrunMessage *command);
/* That command never left. */
void replies_withdraw(Replies *replies, const SatrunMember *member, uint32_t reply_id);
/* Delivers a reply if it can be laid to the newest command. False if it is of no use. */
bool replies_take(Replies *replies, const SatrunHost *host, const SatrunFrame *reply, const SatrunInput *input);
/* Delivers those that have been held back for long enough. */
void replies_tick(Replies *replies, const SatrunHost *host, int64_t time, int64_t *next);
/* The channel's connection has ended. */
void replies_forget(Replies *replies, uint32_t channel);
