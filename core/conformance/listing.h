/* `satrun plugin list`. */
#pragma once

/* Prints each installed plugin with what it offers. Returns the exit status. */
int listing_print(void);
