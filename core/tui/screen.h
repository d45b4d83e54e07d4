/* What `satrun console` shows, and what its keys do. It draws in the open window. */
#pragma once

#include "control/message.h"

typedef struct Screen Screen;

Screen *screen_new(void);
void screen_free(Screen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screen, screen_free)

/* The first request, as text, which asks for this console's language. The caller frees it. */
char *screen_greet(Screen *screen);
/* Any message of the control interface. */
void screen_receive(Screen *screen, json_t *message);
/* The run's end of the connection has closed. */
void screen_disconnect(Screen *screen);
/* Adds what the key asks for to the array `requests`. False if the operator leaves. */
bool screen_key(Screen *screen, int key, json_t *requests);
void screen_draw(Screen *screen);
/* Whether it must be drawn again soon, although nothing happens. */
bool screen_is_waiting(const Screen *screen);
