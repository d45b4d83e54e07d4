#include "support/from_text.h"

#include <string.h>

Value number(const char *text)
{
    Value value;
    if (!value_parse(text, &value))
        g_error("'%s' is not a number", text);
    return value;
}

const char *shown(Value value)
{
    static char kept[256];
    g_autofree char *text = value_to_text(value);
    g_strlcpy(kept, text, sizeof kept);
    return kept;
}

const char *messages_of(Input *input)
{
    return input_own(input, input_messages(input), g_free);
}

TelemetryFile *telemetry_from(Input *input, const char *text)
{
    input_supply(input, "telemetry.csv", (Bytes){(const uint8_t *)text, strlen(text)});
    return telemetry_load(input, NOWHERE, "telemetry.csv", NULL, NULL);
}

LimitsFile *limits_from(Input *input, const char *text)
{
    input_supply(input, "limits.csv", (Bytes){(const uint8_t *)text, strlen(text)});
    return limits_load(input, NOWHERE, "limits.csv", NULL);
}
