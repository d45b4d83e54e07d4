#include "judge/series.h"

#include <math.h>
#include <string.h>

/* Each bucket of time keeps its least and its greatest value. */
enum { BUCKETS = 120, MOST_POINTS = 256 };

void series_add(Series *series, double span, SeriesPoint point)
{
    if (!isfinite(point.value))
        return;
    if (series->count >= 2 && span > 0) {
        SeriesPoint *pair = &series->points[series->count - 2];
        if (floor(pair[0].seconds * BUCKETS / span) == floor(point.seconds * BUCKETS / span)) {
            if (point.value > MIN(pair[0].value, pair[1].value) && point.value < MAX(pair[0].value, pair[1].value))
                return;
            if (fabs(point.value - pair[1].value) > fabs(point.value - pair[0].value))
                pair[0] = pair[1];
            pair[1] = point;
            return;
        }
    }
    if (series->count == MOST_POINTS) {
        series->count /= 2;
        memmove(series->points, series->points + series->count, series->count * sizeof point);
    }
    if (series->count % 16 == 0)
        series->points = g_renew(SeriesPoint, series->points, series->count + 16);
    series->points[series->count++] = point;
}

void series_clear(Series *series)
{
    g_free(series->points);
    *series = (Series){0};
}
