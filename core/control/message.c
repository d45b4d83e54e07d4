#include "control/message.h"

json_t *message_new_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string_nocheck(valid);
}

json_t *message_new_text_or_null(const char *text)
{
    return text ? message_new_text(text) : json_null();
}

json_t *message_new_number(int64_t number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return json_string_nocheck(digits);
}

const char *message_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

int64_t message_number(const json_t *object, const char *key)
{
    return g_ascii_strtoll(message_text(object, key), NULL, 10);
}

bool message_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

char *message_print(const json_t *message)
{
    return json_dumps(message, JSON_COMPACT);
}
