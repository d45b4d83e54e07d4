/* What a cell's format says about the number that the cell stores. */
#pragma once

#include "codec/basics.h"

typedef enum { FORMAT_PLAIN, FORMAT_PERCENT, FORMAT_DATE, FORMAT_RELABELLED } FormatKind;

typedef struct {
    FormatKind kind;
    int least_digits, least_decimals; /* 3 and 1 for the format 000.0 */
    bool relabels_text;               /* as "0x"@ does */
} NumberFormat;

NumberFormat number_format_built_in(unsigned id);
/* From a code such as 0.00 or yyyy-mm-dd. */
NumberFormat number_format_read(const char *code);

enum { STORED_NUMBER_SIZE = 48 };
/* Writes a stored number as it was typed, which is to 15 digits. False if `stored` is no number. */
bool number_format_write(NumberFormat format, const char *stored, bool dates_from_1904, char text[STORED_NUMBER_SIZE]);
