/* The `satellite` column: which satellites a row is for, and which rows make up one satellite's dictionary. */
#pragma once

#include "input/cell.h"

/* The ids of all satellites of a campaign, those that --only leaves out too. It lives as long as the Input. */
typedef struct Roster Roster;

Roster *roster_new(Input *input);
/* False if the id is there already. */
bool roster_add(Roster *roster, const char *id);
size_t roster_size(const Roster *roster);
/* An id that the roster lacks is a fault. */
bool roster_require(const Roster *roster, Cell id);

/* The ids of one cell; NULL for a blank one, which means every satellite. It lives as long as the Input. */
typedef struct Scope Scope;

/* An id that the roster lacks is a fault. A NULL roster knows every id. */
bool scope_read(Roster *roster, Cell cell, const Scope **scope);
bool scope_includes(const Scope *scope, const char *id);

/* The rows of one dictionary file. */
typedef struct ScopedRows ScopedRows;

ScopedRows *scoped_rows_new(Roster *roster);
void scoped_rows_free(ScopedRows *rows);

/* Borrows `row`, which is the caller's own type. False, with the row left out, after a fault in the cell.
 * An id that the roster lacks gets a warning, or is a fault if it looks like a slip for one that it has. */
bool scoped_rows_add(ScopedRows *rows, Cell satellite, void *row);

/* The rows for one satellite (NULL: for one without rows of its own), once all are added. Its own rows replace, and
 * stand in the place of, the blank rows that `hash` and `equal` find to be about the same thing; these take rows.
 * Satellites that are named by the same rows get the same array, so key what is built from it by its address. */
const GPtrArray *scoped_rows_for(ScopedRows *rows, const char *id, GHashFunc hash, GEqualFunc equal);
