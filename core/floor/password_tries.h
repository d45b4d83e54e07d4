/* Limits how often a password can be guessed. Any thread may call these. */
#pragma once

#include <stdbool.h>

/* Counts a try. False if there have been too many of late. */
bool password_tries_count(const char *account, const char *address);
/* Takes that try back, as it was right. */
void password_tries_forgive(const char *account, const char *address);
