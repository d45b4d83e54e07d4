/* Matches replies that have no sequence to their commands. A late reply looks just like the next command's, so while
 * several commands are unanswered, the newest counts as answered only once all are, and alike. */
#pragma once

#include <satrun/messages.h>
#include <stdbool.h>

/* All zeros at first. */
typedef struct {
    SatrunMap unanswered;  /* by satellite, and by id if replies have one */
    SatrunMap connections; /* by channel: how many have ended, as a uint64_t */
} Replies;

void replies_clear(Replies *replies);
/* Notes a command. `reply_id` is the id that its reply will have. False if memory ran out. */
bool replies_expect(Replies *replies, const SatrunMember *member, uint32_t reply_id, uint64_t sequence);
/* Gives a reply its command's number. False if it cannot be laid to the newest command for certain. */
bool replies_match(Replies *replies, uint32_t channel, SatrunFrame *reply);
/* No reply to an earlier command can come on this channel any more. */
void replies_forget(Replies *replies, uint32_t channel);
