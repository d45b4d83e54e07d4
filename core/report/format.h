/* Times and numbers as the reports write them. Each returns its text by value: `words_count(n).text`. */
#pragma once

#include "event/event.h"
#include "report/mark.h"

/* "2027-01-31 14:05:09.250", in UTC. */
Words words_time(Nanos at);
/* The same without the day. */
Words words_clock(Nanos at);
/* "12,345". */
Words words_count(int64_t count);
/* A short text around a count, in the reader's language. */
typedef struct {
    char text[200];
} Phrase;

Phrase phrase_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* COUNTED("%s alarm", "%s alarms", 2000).text is "2,000 alarms". It reads `count` twice. */
#define COUNTED(one, many, count) phrase_format(translate_counted(one, many, count), words_count((int64_t)(count)).text)
/* "3 satellites". */
Phrase words_satellites(size_t count);
/* Six significant digits; a greater whole part in full. */
Words words_number(double number);
/* With a point and three decimals. */
Words words_decimal(double number);
/* Leaves out the middle of a name that has more than `most` letters, since names mostly differ at their ends. The
 * caller frees it. */
char *words_shorten(const char *name, int most);
/* "not run" for not_run. */
const char *words_verdict(Verdict verdict);
const char *words_mark(Mark mark);
/* It takes the record's English words. */
const char *words_observed(const char *observed);
/* "12 pass, 1 fail", appended. */
void words_append_verdicts(GString *out, const int64_t verdicts[VERDICT_COUNT]);
/* Appends one line that is safe for a terminal. */
void words_append_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
