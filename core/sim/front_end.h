/* The front end's side of one address of a campaign, for all the links that use it. */
#pragma once

#include "campaign/campaign.h"
#include "link/socket.h"

struct event_base;

typedef struct FrontEnd FrontEnd;

/* A link's place at a front end. */
typedef struct {
    FrontEnd *front_end;
    uint32_t number;
} FrontEndSlot;

typedef struct {
    /* Turns the command into its reply, by its refusal and its data, which is an instrument's answer. False if it gets
     * none. `owner` is that of the slot. */
    bool (*command)(void *owner, SatrunMessage *message);
    /* Whether the satellite sends nothing now; or, with `incoming`, takes nothing. */
    bool (*is_off)(void *owner, bool incoming);
    /* The front end cannot go on. */
    void (*failed)(void *context, const GError *error);
    void *context;
} FrontEndEvents;

FrontEnd *front_end_new(struct event_base *base, const ResolvedEndpoint *resolved, FrontEndEvents events);
void front_end_free(FrontEnd *front_end);

/* Adds a link before front_end_open. Which of its endpoints are the front end's says what passes here. */
FrontEndSlot front_end_add(FrontEnd *front_end, const Link *link, void *owner);
/* Names the slot through which replies go, as a front end that takes commands over UDP cannot answer itself. */
void front_end_reply_through(FrontEndSlot commands, FrontEndSlot telemetry);
bool front_end_open(FrontEnd *front_end, GError **error);

/* Sends to all who listen. One who has stopped reading misses it. */
void front_end_send(FrontEndSlot slot, SatrunMessage message);
/* The link's next telemetry starts its sequence counts again. */
void front_end_restart_counts(FrontEndSlot slot);
/* Soon drops the front end's TCP connections, and then takes none for `outage`. */
void front_end_hang_up(FrontEnd *front_end, Nanos outage);
