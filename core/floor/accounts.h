/* Accounts and their passwords. */
#pragma once

#include "floor/credentials.h"

enum { PASSWORD_LEAST_CHARACTERS = 10, MADE_PASSWORD_LENGTH = 20 };

/* It takes as long for a name that has no account. A closed account has no right password. */
bool account_has_password(Sql *sql, const char *name, const char *password);
/* Makes or changes an account, logs that as done `by` someone, and ends its sign-ins. A new password also ends its
 * tokens. A NULL `role` or `password` stays as it is. The service itself, as `by` "", can only make one. */
bool account_save(Floor *floor, Sql *sql, const char *by, const char *name, const char *role, const char *password,
                  GError **error);
