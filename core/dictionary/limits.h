/* limits.csv: the bounds that a satellite's parameters must keep, in named sets. */
#pragma once

#include "dictionary/telemetry.h"

typedef struct {
    uint32_t parameter; /* its index in its packet */
    uint32_t persistence;
    Value red_low, yellow_low, yellow_high, red_high; /* no value where blank */
} Limit;

/* A row without bounds has lifted them. */
static inline bool limit_has_bounds(const Limit *limit)
{
    return limit->red_low.kind || limit->yellow_low.kind || limit->yellow_high.kind || limit->red_high.kind;
}

typedef enum { LIMIT_OK, LIMIT_WARNING, LIMIT_ALARM, LIMIT_STATES } LimitState;

/* "ok", "warning", "alarm" */
extern const char *const LIMIT_STATE_NAMES[LIMIT_STATES];

/* A bound itself is within limits, and so is no value. Not-a-number is red. */
LimitState limit_check(const Limit *limit, Value value);

typedef struct LimitsFile LimitsFile;
/* One satellite's limits. NULL stands for none, and every function takes it. */
typedef struct Limits Limits;

/* Reads a file once for all its satellites. NULL if it cannot be read at all. It all lives as long as the Input. */
LimitsFile *limits_load(Input *input, Place from, const char *path, Roster *roster);
/* Resolves the names in the satellite's dictionary, and reports those that are wrong. NULL if either is NULL. */
const Limits *limits_for(LimitsFile *file, const char *satellite, const Telemetry *telemetry);

/* Sets are numbered from the default set. The others hold the rows that they inherit from it too. */
enum { LIMITS_DEFAULT_SET = 0 };

/* The set that a cell names; a blank cell and `default` name the default set. False after a fault. */
bool limits_require_set(const Limits *limits, Cell cell, size_t *set);
/* The same without a fault. */
bool limits_find_set(const Limits *limits, const char *name, size_t *set);
const char *limits_set_name(const Limits *limits, size_t set);

/* The limits on one packet's parameters, by rising index. */
const Limit *const *limits_of_packet(const Limits *limits, size_t set, const Packet *packet, size_t *count);
/* NULL if it has none. */
const Limit *limits_of_parameter(const Limits *limits, size_t set, const Parameter *parameter);
/* How many parameters have limits in the set. */
size_t limits_count(const Limits *limits, size_t set);
