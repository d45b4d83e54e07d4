/* What is known of one satellite between steps: its newest packets, and how far its last command's effects have
 * settled. Like the judgements that are held before it, it is pure. */
#pragma once

#include "campaign/campaign.h"
#include "event/event.h"
#include "judge/packet_cache.h"
#include "plugin/adapter.h"
#include "plugin/rule.h"

typedef struct Judge Judge;

/* How sure a reader must be that a packet shows all that the last command did. */
typedef enum {
    SETTLING_NONE,
    SETTLING_BRIEF, /* for safing, which cannot wait for a packet after a step that no packet decided */
    SETTLING_FULL
} Settling;

/* It listens from `now` on. */
Judge *judge_new(const Satellite *satellite, Nanos now);
/* Its judgements must have been freed. */
void judge_free(Judge *judge);

const Satellite *judge_satellite(const Judge *judge);
const PacketCache *judge_cache(const Judge *judge, int link);
/* Keeps a packet, which is then borrowed until the next call. NULL for one that the dictionary does not know. */
CachedPacket *judge_receive(Judge *judge, int link, uint32_t id, Bytes data, Nanos at);
/* The earliest time from `now` on that lies after every packet and command so far: where a new window can open. */
Nanos judge_next_instant(const Judge *judge, Nanos now);

/* The next held packet that is known to be unchanged, as if it had come with the packet that was last received. */
CachedPacket *judge_repeat_held(Judge *judge, int link);

/* An answer that a poll asks for is periodic. */
PacketKind judge_kind(const Judge *judge, int link, const Packet *packet);
/* How long a packet on this link speaks for the present; 0 for an event or an answer. */
Nanos judge_stale_after(const Judge *judge, int link, const Packet *packet);
/* The newest packet with the parameter, unless it is an event, out of date, not settled enough, from before a
 * restart, or of an unclear stream. */
CachedPacket *judge_present(const Judge *judge, int link, const Parameter *parameter, Nanos now, Settling settling);

/* From when on it is known that the parameter's packet does not come, unless one comes before. */
Nanos judge_silent_from(const Judge *judge, int link, const Parameter *parameter);
/* From when on a packet can show how things stand before the next command: the end of the last one's step. */
Nanos judge_fresh_from(const Judge *judge, int link, Settling settling);

void judge_note_loss(Judge *judge, int link, Nanos at);
/* For a change that is of damage. A held packet is not repeated until the counts show that it was not hit. */
void judge_note_damage(Judge *judge, int link, uint32_t id, StreamChange change, Nanos at);
void judge_note_stream(Judge *judge, int link, uint32_t id, StreamChange change, Nanos at);
bool judge_is_unclear(const Judge *judge, int link, const Packet *packet);

/* The satellite's restarts so far. Each counts once, however many of its streams show it. */
typedef struct {
    unsigned count;
    unsigned expected; /* a restart up to this number is one that the last command was to cause */
    int link;          /* that showed the newest, */
    Nanos at;          /* and when */
} Restarts;
const Restarts *judge_restarts(const Judge *judge);
/* A command has gone out, which is to restart the satellite or not. */
void judge_expect_restart(Judge *judge, bool expected);

/* The link's `lag_s`, or the shortest delay that it has shown if that is longer. */
Nanos judge_lag(const Judge *judge, int link);
/* When the longest `lag_s` of its links will have passed since the last command or restart. */
Nanos judge_stated_lag_until(const Judge *judge);
/* An effect showed on the link so long after its command. */
void judge_note_delay(Judge *judge, int link, Nanos delay);
/* Raises or clears the warning that a delay has taken the place of `lag_s`, if that is news. */
void judge_report_lag(Judge *judge, int link, EventSink sink, Nanos at);

/* A command went out on `link` at `sent`, and its step ended at `ended`, with a packet that decided it or without.
 * With a link of -1 it may have been any, with any effect. */
void judge_note_command(Judge *judge, int link, Nanos sent, Nanos ended, bool by_packet);
/* Another satellite's command to shared equipment, which may have had any effect, ended then. */
void judge_note_other_command(Judge *judge, Nanos ended);
/* That step saw a parameter change to its final value on `link`. */
void judge_note_change(Judge *judge, int link, const Parameter *parameter);
/* That command was to act on the parameter. `shown_on` is the link that has shown it do so, or -1. */
void judge_note_effect(Judge *judge, int shown_on, const Parameter *parameter);
/* A command waits for this answer, so that older ones are out of date. */
void judge_await_answer(Judge *judge, int link, const Packet *packet, Nanos sent);
/* A command has left. On an instrument, the earlier answer with its id no longer counts, with or without criteria. */
void judge_note_query(Judge *judge, int link, uint32_t id, Nanos sent);
/* The step that waited for it has ended, with the answer or without. */
void judge_end_answer(Judge *judge, int link, const Packet *packet, bool came, Nanos ended);
/* A command without a criterion went out, which may bring any answer. */
void judge_note_unjudged(Judge *judge, int link);
/* From when on a packet shows all that the last command did to the parameter or, with NULL, to any. */
Nanos judge_settled_from(const Judge *judge, int link, const Parameter *parameter, Settling settling);
/* From when on this link shows all that commands so far were to do to the parameter, and were not seen to. */
Nanos judge_effects_due(const Judge *judge, int link, const Parameter *parameter);

/* Opening a rule can take longer than a step, so instances are kept for the next. NULL if the plugin fails. */
Rule *judge_borrow_rule(Judge *judge, const PluginUse *use, GError **error);
void judge_return_rule(Judge *judge, const PluginUse *use, Rule *rule);

/* Emits EVENT_PACKET, without the bytes if the attempt before gave them. */
void judge_emit_packet(Judge *judge, EventSink sink, int64_t attempt, PacketRole role, int link,
                       const CachedPacket *cached);
