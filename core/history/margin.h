#pragma once

#include <math.h>

/* How far a value is inside its nearer limit; negative outside. NaN without limits, or if they allow one value only. */
static inline double margin_of(double value, double low, double high)
{
    return low == high ? NAN : fmin(value - low, high - value);
}
