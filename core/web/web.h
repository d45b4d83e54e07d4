/* The web console: the control interface over HTTP, and the page that shows it. */
#pragma once

#include "control/control.h"

typedef struct Web Web;

/* Takes the port and draws the tokens. `listen` is `[ADDRESS:]PORT`, or NULL for a free port on loopback. */
Web *web_new(const char *listen, GError **error);
void web_free(Web *web);

/* The page's address, with the token that lets its holder act, or the one for watching only. The caller frees it. */
char *web_address(const Web *web, bool acting);
/* Whether other machines can reach it. */
bool web_is_exposed(const Web *web);

/* `folder` is the run's, and must last until web_stop. */
void web_start(Web *web, Control *control, struct event_base *base, const char *folder);
/* Whether anybody follows the run. */
bool web_has_visitor(const Web *web);
/* Whether a page that can act is open. A script's stream is none. */
bool web_has_operator(const Web *web);
/* From this call on, an operator can close the console from the page. Returns whether one has. */
bool web_offer_closing(Web *web);
/* Gives the browsers a moment to take their last update, and closes the port. */
void web_stop(Web *web);
