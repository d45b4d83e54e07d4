/* Folders that satrun writes into. */
#pragma once

#include "codec/basics.h"

/* Makes it, and its parents, unless it is there. */
bool folder_make(const char *path, GError **error);
/* Fails if the name is taken, even by a dead link. */
bool folder_lacks(const char *folder, const char *name, GError **error);
