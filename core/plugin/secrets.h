/* The bytes that this process's plugins have marked as secret. Hiding puts a `*` in the place of each byte. */
#pragma once

#include "codec/basics.h"

void secrets_add(Bytes secret);
/* `wire` was made from `plain` by a code that may have changed a secret in it. If so, all of `wire` is hidden, until
 * many newer ones have followed. */
void secrets_follow(Bytes plain, Bytes wire);

/* A copy with the secrets hidden, for g_free; or NULL if there are none in it. */
uint8_t *secrets_hide(Bytes bytes);
/* A plugin's text as it may be shown: valid UTF-8, without secrets. For g_free; NULL for NULL. */
char *secrets_hide_text(const char *text);
