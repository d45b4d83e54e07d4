#include "sim/choice.h"

#include "judge/method.h"
#include "sim/state.h"

enum { MOST_GOALS = 60 };

typedef struct {
    const ValueSearch *choice;
    Reading baseline;
    Value best;
    uint64_t fewest_misses; /* a bit for each goal that `best` does not meet, the weightiest on top */
} Search;

static Reading reading_of_raw(const Parameter *parameter, Value raw)
{
    return (Reading){.raw = raw,
                     .value = conversion_apply(parameter->conversion, raw, NULL),
                     .label = conversion_label(parameter->conversion, raw)};
}

static Reading reading_near(const Parameter *parameter, Value value)
{
    if (field_is_number(&parameter->field))
        return reading_of_raw(parameter, value_is_number(value) ? state_raw(parameter, value) : value_none());
    return (Reading){.raw = value, .value = value};
}

static uint64_t misses_of(const Search *search, const Reading *reading)
{
    const ValueSearch *choice = search->choice;
    uint64_t misses = 0;
    size_t count = MIN(choice->goal_count, MOST_GOALS);
    for (const Goal *goal = choice->goals; goal < choice->goals + count; goal++)
        misses =
            misses << 1 | (method_holds(goal->criterion, reading, &search->baseline, goal->operands) != goal->truth);
    uint64_t excess = choice->limit ? limit_check(choice->limit, reading->value) : LIMIT_OK;
    return choice->limit_first ? excess << count | misses : misses << 2 | excess;
}

static void try_reading(Search *search, Reading reading)
{
    if (reading.value.kind == VALUE_NONE)
        return;
    uint64_t misses = misses_of(search, &reading);
    if (misses < search->fewest_misses) {
        search->fewest_misses = misses;
        search->best = reading.value;
    }
}

static void try_value(Search *search, Value value)
{
    if (search->fewest_misses > 0)
        try_reading(search, reading_near(search->choice->parameter, value));
}

/* Tries the raw values on either side. */
static void try_neighbours(Search *search, Value value)
{
    const Parameter *parameter = search->choice->parameter;
    if (search->fewest_misses == 0 || !field_is_integer(&parameter->field))
        return;
    Value raw = reading_near(parameter, value).raw;
    for (int step = 1; step >= -1 && raw.kind == VALUE_INTEGER; step -= 2)
        if (field_accepts(&parameter->field, value_integer(raw.integer + step), NULL))
            try_reading(search, reading_of_raw(parameter, value_integer(raw.integer + step)));
}

static Value halfway(Value low, Value high)
{
    return value_divide(value_add(low, high), value_integer(2));
}

/* A tenth of a bound, and its tolerance: far enough from it that a little noise does not cross it. */
static Value margin_of(Value bound, Value tolerance)
{
    Value tenth = value_to_double(bound) == 0 ? value_integer(1) : value_divide(value_abs(bound), value_integer(10));
    return value_is_number(tolerance) ? value_add(tenth, tolerance) : tenth;
}

/* The value that a goal turns on. */
static Value bound_of(const Search *search, const Goal *goal, size_t operand)
{
    Method method = goal->criterion->method;
    if (method == METHOD_INC || method == METHOD_INC_MIN)
        return value_add(search->baseline.value, goal->operands[0].value);
    if (method == METHOD_DEC || method == METHOD_DEC_MIN)
        return value_subtract(search->baseline.value, goal->operands[0].value);
    if (method_operands(method) == 0)
        return search->baseline.value;
    return goal->operands[MIN(operand, method_operands(method) - 1)].value;
}

static void try_aims(Search *search, const Goal *goal)
{
    Method method = goal->criterion->method;
    if (method == METHOD_BETWEEN)
        try_value(search, halfway(goal->operands[0].value, goal->operands[1].value));
    else if (method <= METHOD_NE || method > METHOD_BETWEEN)
        try_value(search, bound_of(search, goal, 0));
}

static void try_margins(Search *search, const Goal *goal)
{
    for (size_t i = 0; i < 2; i++) {
        Value bound = bound_of(search, goal, i);
        try_value(search, value_add(bound, margin_of(bound, goal->criterion->tolerance)));
        try_value(search, value_subtract(bound, margin_of(bound, goal->criterion->tolerance)));
    }
}

/* Between two bounds that are too close for margins. */
static void try_gaps(Search *search, const Goal *goal)
{
    const ValueSearch *choice = search->choice;
    Value bound = bound_of(search, goal, 0);
    for (size_t i = 0; i < MIN(choice->goal_count, MOST_GOALS); i++)
        if (&choice->goals[i] != goal)
            try_value(search, halfway(bound, bound_of(search, &choice->goals[i], 1)));
    if (choice->limit) {
        const Limit *limit = choice->limit;
        const Value bounds[] = {limit->yellow_low, limit->yellow_high, limit->red_low, limit->red_high};
        for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
            if (value_is_number(bounds[i]))
                try_value(search, halfway(bound, bounds[i]));
    }
}

static void try_edges(Search *search, const Goal *goal)
{
    for (size_t i = 0; i < 2; i++) {
        try_value(search, bound_of(search, goal, i));
        try_neighbours(search, bound_of(search, goal, i));
    }
}

static void try_each_goal(Search *search, void (*attempt)(Search *, const Goal *))
{
    for (size_t i = 0; i < MIN(search->choice->goal_count, MOST_GOALS) && search->fewest_misses > 0; i++)
        attempt(search, &search->choice->goals[i]);
}

Value choice_make(const ValueSearch *choice)
{
    const Parameter *parameter = choice->parameter;
    Search search = {choice, reading_near(parameter, choice->present), choice->present, UINT64_MAX};
    try_reading(&search, search.baseline);
    try_each_goal(&search, try_aims);
    try_value(&search, choice->resting);
    size_t label_count = 0;
    const Label *labels = conversion_labels(parameter->conversion, &label_count);
    for (size_t i = 0; i < label_count; i++)
        try_value(&search, value_integer(labels[i].low));
    if (!field_is_number(&parameter->field)) {
        try_value(&search, value_text("A", 1));
        try_value(&search, value_text("B", 1));
    } else if (label_count == 0) {
        try_each_goal(&search, try_margins);
        try_each_goal(&search, try_gaps);
        try_each_goal(&search, try_edges);
    }
    return search.best;
}

static Value inner(Value yellow, Value red)
{
    return value_is_number(yellow) ? yellow : red;
}

Value choice_resting(const Parameter *parameter, const Limit *limit)
{
    size_t label_count = 0;
    const Label *labels = conversion_labels(parameter->conversion, &label_count);
    Value zero =
        value_integer(label_count > 0 && !conversion_label(parameter->conversion, value_integer(0)) ? labels->low : 0);
    if (!limit)
        return zero;
    Value low = inner(limit->yellow_low, limit->red_low), high = inner(limit->yellow_high, limit->red_high);
    if (value_is_number(low) && value_is_number(high))
        return halfway(low, high);
    if (limit_check(limit, zero) == LIMIT_OK)
        return zero;
    return value_is_number(low) ? value_add(low, margin_of(low, value_none()))
                                : value_subtract(high, margin_of(high, value_none()));
}
