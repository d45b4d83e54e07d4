/* What a console's connection has not taken yet. */
#pragma once

#include "codec/basics.h"

struct bufferevent;

enum { BACKLOG_MOST_BYTES = 4 << 20, BACKLOG_MOST_SECONDS = 30 };

/* Whether the console is too far behind to keep. */
bool backlog_is_full(struct bufferevent *connection);

/* For the last words, when the loop no longer turns: the consoles share one short wait. */
Nanos backlog_deadline(void);
void backlog_flush(struct bufferevent *connection, Nanos deadline);
