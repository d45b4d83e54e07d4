/* Keeps the web console up after the run, until its operator leaves. */
#pragma once

#include "web/web.h"

/* Turns the loop until then. Only a run that was typed at a terminal waits without a limit, or without an open page. */
void last_page_keep(Web *web, struct event_base *base);
