/* The control interface's keywords as people read them. */
#pragma once

#include "control/message.h"

/* In this thread's language. Any other text is returned as it is. */
const char *keyword_words(const char *keyword);
/* An object with the words for each. */
json_t *keywords_json(void);
