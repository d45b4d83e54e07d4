#include "dictionary/field_datum.h"

bool field_check_expression(const Field *field, const Conversion *conversion, Cell cell, const Expression *expression)
{
    static const char *const FAULTS[] = {[DATUM_NUMBER] = N_("it gives a number, where the type is %s"),
                                         [DATUM_TEXT] = N_("it gives text, where the type is %s"),
                                         [DATUM_BYTES] = N_("it gives bytes, where the type is %s")};
    DatumType given = expression_type(expression), wanted = field_datum_type(field);
    bool may_be_label = given == DATUM_TEXT && conversion_kind(conversion) == CONVERSION_ENUM;
    if (wanted == DATUM_NUMBER && conversion_kind(conversion) != CONVERSION_ENUM)
        expression_expect_number(expression);
    return given == DATUM_ANY || (given == DATUM_NUMBER) == (wanted == DATUM_NUMBER) || may_be_label ||
           cell_fault(cell, FAULTS[given], FIELD_TYPE_NAMES[field->type]);
}

bool field_take_datum(const Field *field, const Conversion *conversion, Datum datum, Scratch *scratch, Datum *taken,
                      GError **error)
{
    bool is_enum = conversion_kind(conversion) == CONVERSION_ENUM;
    if (is_enum)
        datum = datum_keep_as_typed(datum, scratch);
    /* Text from a packet or an argument is no hex. */
    if (field->type == FIELD_BYTES && datum.value.kind == VALUE_TEXT && !datum.text)
        datum.value.kind = VALUE_BYTES;
    const Label *label = is_enum && datum.text ? conversion_find_label(conversion, datum.text) : NULL;
    *taken = (Datum){datum.value, label ? label->name : NULL, .lasting = datum.lasting};
    /* A label may stand for several numbers, and the one that was read is the one to restore. */
    if (label && conversion_label(conversion, datum.value) != label->name)
        taken->value = value_integer(label->low);
    if (label)
        return true;
    if (is_enum && datum.value.kind == VALUE_TEXT) {
        g_autofree char *text = datum_to_text(datum);
        return fail(error, "there is no label '%.200s'", text);
    }
    bool sound = datum_as(datum, field_datum_type(field), scratch, &taken->value, error);
    taken->lasting &= taken->value.kind == datum.value.kind;
    return sound;
}
