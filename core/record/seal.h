/* The seal of a finished run: a SHA-256 digest of run.db, which in turn lists the digest of each traffic file. */
#pragma once

#include "record/database.h"

typedef struct {
    char text[65]; /* lower-case hex; "" for a record that is not sealed */
} Digest;

/* For the writer. */

/* Within a sitting's first transaction: gives the record a seal that is open. One that did not hold stays as it is, so
 * that a resume cannot hide a change. `held` is what seal_check said before the sitting changed anything. */
bool seal_open(sqlite3 *database, bool held, GError **error);
/* Seals the record, if its run has ended and its seal is open. No transaction may be open. */
bool seal_close(sqlite3 *database, const char *folder, GError **error);

/* For readers. */

/* The digest that the record claims. False if its seal was removed. */
bool seal_read(sqlite3 *database, const char *folder, Digest *digest, GError **error);
/* The same, and false too if the record or a traffic file has changed. Traffic files that are not there only add to
 * `missing`, which may be NULL: the record alone is enough for the reports. */
bool seal_check(sqlite3 *database, const char *folder, Digest *digest, size_t *missing, GError **error);

/* The hash that each traffic file was sealed with, by its name. */
GHashTable *seal_traffic_hashes(sqlite3 *database, GError **error);
/* Checks one traffic file against those. */
bool seal_check_file(GHashTable *hashes, const char *folder, const char *name, GError **error);
