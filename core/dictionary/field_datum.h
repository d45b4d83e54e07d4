/* Where the value of an expression meets a parameter or an argument. */
#pragma once

#include "dictionary/conversion.h"
#include "expression/expression.h"

static inline DatumType field_datum_type(const Field *field)
{
    return field_is_number(field) ? DATUM_NUMBER : field->type == FIELD_STRING ? DATUM_TEXT : DATUM_BYTES;
}

/* Whether the expression can give what the field holds. False after a fault. */
bool field_check_expression(const Field *field, const Conversion *conversion, Cell cell, const Expression *expression);
/* The datum as a converted value of the field. A label means the field's label of that name. Failing that, its number
 * counts. `taken->text` is the field's label if the datum had it, and otherwise NULL. */
bool field_take_datum(const Field *field, const Conversion *conversion, Datum datum, Scratch *scratch, Datum *taken,
                      GError **error);
