/* `satrun plugin new`: a working plugin from the SDK's templates. */
#pragma once

/* Writes the folder `name`, which must not exist yet, and says how to build it. Returns the exit status. */
int templates_write(const char *kind_name, const char *name);
