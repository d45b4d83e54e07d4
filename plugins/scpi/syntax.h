/* What a line of SCPI is, by its look. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

/* The parts of a line, between the semicolons that are outside quotes and blocks. */
typedef struct {
    uint32_t count, queries;
    bool broken; /* a quote or a block is not closed, so it would run into the next line */
} Units;

Units units_of(SatrunBytes line);
/* Where the first line ends, or bytes.size if it does not. A block such as #14abcd may hold any byte. */
size_t line_end(SatrunBytes bytes, char end);
SatrunBytes trimmed(SatrunBytes line);
/* These two go by no letter case. */
bool line_is(SatrunBytes line, const char *text);
bool line_has(SatrunBytes line, const char *text);

/* Such as -222,"Data out of range" or +0,"No error". */
bool is_error_entry(SatrunBytes line);
/* As *ESR? answers. */
bool is_bare_code(SatrunBytes line);
bool is_no_error(SatrunBytes entry);
/* Such as ACME,PS30,A1207,1.04. */
bool is_identity(SatrunBytes line);
