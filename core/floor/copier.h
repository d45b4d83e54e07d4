/* A thread that finds the runs in the floor's folder. It tells the loop of the live ones, and copies each into the
 * database when it starts, ends or is reviewed. What the database could not take is tried again. */
#pragma once

#include "floor/floor.h"

typedef struct Copier Copier;

Copier *copier_start(Floor *floor);
/* Has it look at a folder now, and often for a while. Folders are relative to the floor's, and start with "./". */
void copier_notice(Copier *copier, const char *folder);
/* Copies a run in the calling thread, for a page that must show it at once. */
bool copier_copy(Floor *floor, Sql *sql, const char *folder, GError **error);
