/* Members of the control interface's messages. A 64-bit number travels as text, because a browser would round it. */
#pragma once

#include "codec/basics.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Invalid UTF-8 is replaced, and NULL is "". */
json_t *message_new_text(const char *text);
json_t *message_new_text_or_null(const char *text);
json_t *message_new_number(int64_t number);

/* "" or 0 where the object has no such member. */
const char *message_text(const json_t *object, const char *key);
int64_t message_number(const json_t *object, const char *key);
bool message_flag(const json_t *object, const char *key);

/* One line, without its end. The caller frees it. */
char *message_print(const json_t *message);
