/* `satrun init`: copies a small campaign to start from. */
#pragma once

/* Overwrites nothing. Returns the exit status. */
int starter_write(const char *folder);
