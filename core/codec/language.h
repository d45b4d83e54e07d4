/* The language of messages. docs/translating.md says how to write one that can be translated.
 *
 * The catalogue is gettext's, but the lookup is not: gettext() has one language for a process, and only if the system
 * has that locale, while one server here answers each browser in its own language. */
#pragma once

#include "codec/basics.h"

typedef enum { LANGUAGE_ENGLISH, LANGUAGE_CHINESE } Language;

/* Maps the catalogue from `folder`, such as /usr/share/locale, and takes up the locale's language. */
void language_start(const char *folder);
/* For this thread, from now on. Returns the language before. A new thread starts in English. */
Language language_use(Language language);
Language language_now(void);
/* "en" or "zh-CN", as for a page's `lang`. */
const char *language_tag(Language language);
/* The first that satrun has in a list such as an Accept-Language header, which may be NULL. Otherwise English. */
Language language_among(const char *list);

/* Each gives the English text if it has no translation. The result lives as long as the program, or as that text. */
const char *translate(const char *text) G_GNUC_FORMAT(1);
const char *translate_counted(const char *one, const char *many, uint64_t count) G_GNUC_FORMAT(1) G_GNUC_FORMAT(2);
/* For a short text that means different things in different places. */
const char *translate_in(const char *context, const char *text) G_GNUC_FORMAT(2);
/* As g_strerror. */
const char *translate_errno(int number);
/* The catalogue's messages, from index 0. False past the last. */
bool language_message(size_t index, const char **english, const char **translation);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): gettext's usual names */
#define _(text) translate(text)
/* Marks a text in a table, which is translated where it is used. */
#define N_(text) text
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
