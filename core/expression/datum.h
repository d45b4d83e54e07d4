/* What a variable holds and an expression gives: a value, with the text that stands for it.
 * Only its user knows whether 0012 is a number, text or two bytes, and whether SAFE is a label. So both are kept. */
#pragma once

#include "input/cell.h"

typedef struct {
    Value value;
    const char *text; /* as it was typed, or an enum's label; NULL if it was computed */
    bool lasting;     /* what it points to lives as long as the Input, so nobody needs to copy it */
    bool lost_zeros;  /* a sheet held it as a number, so its text is not hex data as typed */
} Datum;

typedef enum { DATUM_ANY, DATUM_NUMBER, DATUM_TEXT, DATUM_BYTES } DatumType;

/* Holds what is made on the way to a result, until its owner empties it. */
typedef GPtrArray Scratch;

static inline Scratch *scratch_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

static inline void *scratch_own(Scratch *scratch, void *memory)
{
    g_ptr_array_add(scratch, memory);
    return memory;
}

/* One that the Input frees. */
Scratch *scratch_of(Input *input);

/* A literal: a number if it reads as one, or else text. With `quoted`, always text. */
bool datum_read(Cell cell, bool quoted, Datum *datum);
/* The bytes of the file that the cell names. */
bool datum_read_file(Cell name, Datum *datum);
/* The same value, in memory that lasts as long as `scratch` holds it. Text gets a terminator. */
Datum datum_keep(Datum datum, Scratch *scratch);
/* The same for a variable, whose text counts as typed wherever it came from. */
Datum datum_keep_as_typed(Datum datum, Scratch *scratch);

/* The value as that type: a number that is finite, text as it was typed, or bytes, for which text is read as hex. */
bool datum_as(Datum datum, DatumType type, Scratch *scratch, Value *value, GError **error);

/* A number of seconds, or text such as 5 min. */
bool datum_as_time(Datum datum, Nanos *time, GError **error);

/* Appends it for people to read. Of long bytes, only the first and their number. */
void datum_append(GString *out, Datum datum);
/* The same as a new string. */
char *datum_to_text(Datum datum);
