/* The live state of a run, made from its events. It is pure, its memory is bounded, and an event costs a few copies. */
#pragma once

#include "dictionary/campaign.h"
#include "judge/event.h"

#include <jansson.h>

enum {
    BOARD_COLUMNS = 512,         /* of the matrix; in a longer procedure, neighbouring rows share one */
    BOARD_FAILURES = 100,        /* the newest */
    BOARD_SATELLITE_ALARMS = 64, /* a satellite's further alarms share one entry */
    BOARD_LISTED_ALARMS = 500,   /* the most urgent */
};

typedef struct Board Board;

Board *board_new(const Campaign *campaign, const char *title);
void board_free(Board *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_free)

/* The event's satellite is one of the board's, or NO_SATELLITE. */
void board_apply(Board *board, const Event *event);

/* Takes a question out of the queue, so that only the first of two answers counts. Fails if it is not waiting, or does
 * not offer this choice. */
bool board_take_question(Board *board, int satellite, int64_t number, const char *choice, GError **error);

/* Messages of the control interface: everything, or what has changed since the last board_changes. */
json_t *board_snapshot(const Board *board, Nanos now);
json_t *board_changes(Board *board, Nanos now);
bool board_has_changes(const Board *board);
