/* Looks things up in a sitting of a record. Each gives NULL if there is none. */
#pragma once

#include "record/facts.h"

const RecordedInput *sitting_input(const Sitting *sitting, const char *path);
/* What it was given as --encoding. */
const char *sitting_encoding(const Sitting *sitting);
