/* `satrun import`: converts a dictionary, says what was lost, and checks the result. */
#pragma once

/* `encoding` may be NULL, and `apid` -1. Returns the exit status. */
int import_convert(const char *format, const char *path, const char *encoding, int apid, const char *folder);
