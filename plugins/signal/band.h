/* What a value may be, as users write it: 5, 4.5..5.5, ..5, 5+-0.5, $level+-0.5, or a label. */
#pragma once

#include <satrun/plugin.h>
#include <stdbool.h>

/* On 64-bit Linux it holds every 64-bit integer and every double. */
typedef long double Number;

/* Short text that is returned by value, for reasons. */
typedef struct {
    char text[48];
} Phrase;

/* NaN for text and for no value; a label's raw number. */
Number number_of(const SatrunValue *value);
/* Takes a decimal comma too, unless it could separate thousands. */
bool number_parse(const char *text, Number *number);
/* How far a sum or difference of these may be from that of the decimals that they stand for. */
Number number_slack(Number one, Number other);
Phrase number_phrase(Number number);

typedef struct {
    Number number;
    int argument; /* its index, or -1 if `number` is given */
} Operand;

typedef enum { BAND_LABEL, BAND_VALUE, BAND_RANGE, BAND_AROUND } BandForm;

typedef struct {
    const char *word; /* borrowed */
    BandForm form;
    Operand first, second; /* low and high, or centre and tolerance */
    Number low, high;      /* once bound */
} Band;

SatrunStatus band_parse(const SatrunHost *host, const SatrunRuleSetup *setup, const char *word, Band *band);
/* Works out the bounds from the command's arguments. False if they are text, or leave no value in the band. */
bool band_bind(Band *band, const SatrunValue *arguments);
bool band_has_number(const Band *band, Number number);
bool band_has(const Band *band, const SatrunValue *value, const SatrunValue *arguments);
