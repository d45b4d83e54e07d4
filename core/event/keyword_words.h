/* The record's keywords, such as choices and orders, as people read them. control/keywords.c lists them. */
#pragma once

/* In this thread's language. Any other text is returned as it is. */
const char *keyword_words(const char *keyword);
/* An alarm's name, such as "step 12", is a key in the record, and so in English. The caller frees the words. */
char *keyword_alarm_title(const char *name);
