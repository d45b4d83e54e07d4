/* The control interface's keywords as people read them. */
#pragma once

#include "control/message.h"
#include "event/keyword_words.h"

/* An object with the words for each. */
json_t *keywords_json(void);
