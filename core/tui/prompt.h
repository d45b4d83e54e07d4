/* A question at a keyboard. It is pure: keys and times go in, and requests come out.
 *
 * Nothing typed before the question could be read may answer it. So it is shown only once the keyboard has been still
 * for a moment, keys count only from then on, and an answer is one of the choices spelt out. */
#pragma once

#include "tui/view.h"

#define PROMPT_STILLNESS (400 * NANOS_PER_MILLI)

typedef struct Prompt Prompt;

/* For one of a view's questions. */
Prompt *prompt_for_question(const json_t *question, Nanos now);
/* For an order that must be confirmed by its name. `satellite` is an id, or NULL for all. */
Prompt *prompt_for_order(const char *order, const char *satellite, const char *text, Nanos now);
void prompt_free(Prompt *prompt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prompt, prompt_free)

/* NULL for an order. */
const json_t *prompt_question(const Prompt *prompt);
/* Takes in the view's questions. False if its own is no longer among them. */
bool prompt_follow(Prompt *prompt, const json_t *questions);

/* When it may be shown, unless another key comes first. */
Nanos prompt_due(const Prompt *prompt);
/* Call once it is due, after discarding the keys that have not been read. */
void prompt_show(Prompt *prompt);
bool prompt_is_shown(const Prompt *prompt);

/* One byte from the keyboard. Returns an array of requests once there is an answer, and NULL until then. */
json_t *prompt_key(Prompt *prompt, char key, Nanos now);

/* At most `height` safe lines of at most `width` cells. The last is what has been typed. */
GPtrArray *prompt_lines(const Prompt *prompt, size_t width, size_t height);
