#pragma once

/* Gives back the memory that this user's killed runs do not need in their journals. None that belongs to a run is
 * removed: a folder that cannot be seen from here may have been moved, or be in another mount namespace. */
void journal_trim_abandoned(void);
