/* A thinned past as a page of plots. */
#pragma once

#include "past/thinned.h"

/* A plot for each parameter, or several if it has more lines than one can tell apart. */
bool plot_page_write(const char *path, const StoredRun *run, const Past *past, const GArray *thinned, Nanos from,
                     Nanos to, GError **error);
