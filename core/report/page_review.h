/* Who started, reviewed and signed a run, for its report and for the floor's service. */
#pragma once

#include "record/reader.h"
#include "report/markup.h"
#include "report/review_file.h"

/* `digest` is the record's now, or NULL. Writes nothing without entries. */
void review_write(Draft *out, const GArray *entries, const char *digest);
/* The same, from the file beside a record. */
void review_write_of(Draft *out, const Record *record);
