#include "codec/duration.h"

#include "codec/value.h"

void duration_append(GString *out, Nanos span)
{
    bool brief = span < NANOS_PER_MILLI;
    Nanos unit = brief ? 1000 : NANOS_PER_MILLI;
    value_append(out, value_decimal((span + unit / 2) / unit, brief ? -6 : -3));
    g_string_append(out, " s");
}
