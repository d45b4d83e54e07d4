/* Whose turn it is on a link: a step's command, or a poll. What must hold:
 * - A poll is framed only while no step's command is framed, waiting or unanswered, and nothing waits for the socket.
 * - A step's command ends the poll before it at once. Only an adapter with SATRUN_ASKS can then make it wait.
 * - A command that waits has not left, and is dropped when its step ends. A safing one leaves then. */
#pragma once

#include "run/worker_links.h"

bool worker_channel_is_ready(const WorkerChannel *channel);
/* Sends the framed command's bytes. */
void worker_link_send(WorkerLink *link, Receipt *receipt);

/* For a step. */
bool worker_turns_frame(WorkerLink *link, uint32_t id, Bytes data, bool safing, GError **error);
void worker_turns_transmit(WorkerLink *link, Nanos now);
void worker_turns_finish(WorkerLink *link);

/* `refusal` is NULL if it accepts. False if the reply is for the runner. */
bool worker_turns_take_reply(WorkerLink *link, uint64_t sequence, const char *refusal);
void worker_turns_note_packet(WorkerLink *link);
/* Sends what may go now, and returns when it is next due. It calls the adapter, so no runner may be calling. */
Nanos worker_turns_advance(WorkerAdapter *adapter);
