/* `satrun rejudge`: loads a run's recorded or corrected files, and judges it again into a new folder. */
#pragma once

/* `campaign` and `procedure` are corrected files, or NULL for the recorded ones. Returns the exit status. */
int launch_rejudge(const char *folder, const char *out, const char *campaign, const char *procedure);
