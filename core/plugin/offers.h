/* Asks a plugin in a child process, so that a broken one costs the caller nothing. A crash is noted in the Plugin. */
#pragma once

#include "plugin/plugin.h"

void offers_read(Input *input, Plugin *plugin);
/* A refusal is a fault at `place`, or at the option that it names. */
void offers_check_options(Input *input, Place place, Plugin *plugin);
