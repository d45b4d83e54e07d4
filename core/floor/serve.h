/* `satrun serve`. There is one service in a process, and it lasts as long as that. */
#pragma once

#include "floor/floor.h"

#define FIRST_ACCOUNT "lead"

/* Starts every part. The caller turns the floor's loop. `address` lasts. */
Floor *serve_start(const char *folder, const FloorOptions *options, const char **address, GError **error);
/* These return the exit status: the first only if it cannot start. */
int serve(const char *folder, const FloorOptions *options);
int serve_reset_password(const char *folder, const FloorOptions *options, const char *account);
