/* Who is signed in. A secret, which is a browser's cookie or a script's token, is kept only as its hash. All valid ones
 * are also in memory, so that an operator can still steer a run while the database is down. Any thread may call these.
 */
#pragma once

#include "floor/floor.h"

typedef enum { ROLE_CLOSED, ROLE_VIEWER, ROLE_OPERATOR, ROLE_LEAD } Role;
extern const char *const ROLE_NAMES[];

enum { ACCOUNT_MOST_BYTES = 64, SECRET_LENGTH = 64 };

typedef struct {
    char name[ACCOUNT_MOST_BYTES + 1];
    Role role; /* ROLE_CLOSED for one who is not signed in */
    bool is_script;
    char hash[SECRET_LENGTH + 1];
    Nanos expires;
} Visitor;

typedef struct Credentials Credentials;

Credentials *credentials_new(void);
/* Call it after each change to the tables, and every second for those of other stations. */
bool credentials_reload(Credentials *credentials, Sql *sql, GError **error);
Visitor credentials_find(Credentials *credentials, const char *hash);
/* Ends it here at once, and in the database with the next reload. */
void credentials_end(Credentials *credentials, const char *hash);

/* Within a transaction: makes a secret for a browser or, with a name for the `token`, for a script. */
char *credentials_add(Sql *sql, const char *account, const char *token);
/* Random hex digits. The caller frees these texts. */
char *secret_new(size_t length);
char *secret_hash(const char *secret);
