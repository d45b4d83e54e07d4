/* The control interface's keywords as people read them. */
#pragma once

#include "control/message.h"

/* In this thread's language. Any other text is returned as it is. */
const char *keyword_words(const char *keyword);
/* An alarm's name, such as "step 12", is a key in the record, and so in English. The caller frees the words. */
char *keyword_alarm_title(const char *name);
/* An object with the words for each. */
json_t *keywords_json(void);
