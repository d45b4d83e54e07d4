/* A text console's copy of the run's state, and the lines that both text consoles make of it. */
#pragma once

#include "codec/language.h"
#include "control/message.h"

/* A view starts as an empty object, and then has the members of a snapshot. Other messages leave it alone. */
void view_merge(json_t *view, json_t *message);

const json_t *view_satellites(const json_t *view);
const json_t *view_questions(const json_t *view);
const json_t *view_alarms(const json_t *view);
const json_t *view_failures(const json_t *view);
const json_t *view_actions(const json_t *view);
bool view_is_over(const json_t *view);

typedef enum { TONE_PLAIN, TONE_QUIET, TONE_GOOD, TONE_WARNING, TONE_TROUBLE, TONE_ASKING, TONE_COUNT } Tone;

Tone view_satellite_tone(const json_t *satellite);

/* Texts that are returned are safe, and the caller's to free. */

/* The shape of the satellites' table in a window. The narrower it is, the fewer columns it has. */
typedef struct {
    size_t width, id_width;
    Nanos now;
} ViewTable;

ViewTable view_table(const json_t *view, size_t width);
/* A satellite's row, or with NULL the headings. */
char *view_row(const ViewTable *table, const json_t *satellite);
/* "2 of 3 running, 120 passed, 1 failed, 1 new alarm" */
char *view_totals(const json_t *view, Tone *tone);
/* The `satellite` of a question, alarm or failure, or "Run" for none. It is borrowed, and not safe. */
const char *view_whose(const json_t *item);
/* Safe text with spaces before or after it, so that it takes at least `width` cells. */
char *view_pad(const char *text, size_t width, bool before);
/* "0.4s", "12s", "3m05s", "2h10m", "3d04h" */
char *view_span(Nanos span);

/* Breaks users' text at its line breaks, and into safe lines of at most `width` cells, and adds them to an array that
 * frees them. */
void view_wrap(GPtrArray *lines, const char *text, size_t width);
