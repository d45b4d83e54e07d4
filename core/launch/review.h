/* `satrun learn`: finds a run's proposals and its campaign, for the editor. */
#pragma once

/* `campaign` is where that file is now, or NULL. See editor_review for `names`. Returns the exit status. */
int launch_review(const char *folder, const char *campaign, char **names);
