/* The ground's end of COP-1 (CCSDS 232.1-B), for one command at a time. */
#pragma once

#include "clcw.h"
#include "tc_frame.h"

typedef enum {
    FOP_IDLE,     /* no numbered frame is open */
    FOP_FRAMED,   /* one is made, and has not left */
    FOP_SENT,     /* it awaits its CLCW */
    FOP_BYPASSED, /* the FARM would not take it, so it went again as a bypass frame */
    FOP_GIVEN_UP  /* no CLCW can be laid to it any more */
} FopState;

typedef struct {
    FopState state;
    uint64_t sequence;
    uint32_t id;
    uint8_t number, bypass_count;
    bool safing, may_repeat;
    bool alone;         /* it left once, and no earlier frame had set the FARM's retransmit flag */
    bool shares_number; /* with an earlier frame that was never acknowledged */
    int64_t last_copy;
    size_t size;
    uint8_t data[MOST_TC_FRAME];
} FopCommand;

/* Start with all zeros, and set the first five members. */
typedef struct {
    const SatrunHost *host;
    const CommandSettings *settings;
    uint32_t channel;
    int64_t stale_after;
    int64_t round_trip; /* after so long, a CLCW shows what became of a frame */

    bool has_clcw;
    Clcw clcw;
    int64_t clcw_time;
    bool in_doubt;       /* a frame that was never acknowledged may still be on its way */
    bool unanswered;     /* no frame has been acknowledged since that one */
    int doubtful_number; /* or -1 */
    int64_t doubt_until;
    bool distrusted; /* no frame was acknowledged since a failure, a restart, or safing by bypass */
    bool holds;
    FopCommand command;
} Fop;

/* Emits a command's frames, or refuses it. */
SatrunStatus fop_wrap(Fop *fop, SatrunOutput *output);
void fop_take_clcw(Fop *fop, Clcw clcw, int64_t time);
/* The satellite may have started again, so its last CLCW is of no use. */
void fop_note_restart(Fop *fop);
/* A connection has begun or ended. */
void fop_forget_clcw(Fop *fop);
void fop_command_changed(Fop *fop, const SatrunCommandChange *change);
