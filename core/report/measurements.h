/* Each criterion's observed value and each recorded value, as the rows of measurements.csv. */
#pragma once

#include "report/run_summary.h"

enum {
    MEASUREMENT_SATELLITE,
    MEASUREMENT_SERIAL,
    MEASUREMENT_CASE,
    MEASUREMENT_STEP,
    MEASUREMENT_ROUND,
    MEASUREMENT_REQUIREMENT,
    MEASUREMENT_PARAMETER,
    MEASUREMENT_VALUE,
    MEASUREMENT_UNIT,
    MEASUREMENT_LOW,
    MEASUREMENT_HIGH,
    MEASUREMENT_VERDICT,
    MEASUREMENT_UTC,
    MEASUREMENT_STEP_VERDICT,
    MEASUREMENT_BASELINE,
    MEASUREMENT_COMMAND,
    MEASUREMENT_PLACE,
    MEASUREMENT_COLUMN_COUNT
};
extern const char *const MEASUREMENT_COLUMNS[MEASUREMENT_COLUMN_COUNT];

/* Borrowed for the call. */
typedef struct {
    int satellite;
    Nanos at;
    double number;                               /* NaN for text. Of a label, its raw value. */
    const char *cells[MEASUREMENT_COLUMN_COUNT]; /* NULL is blank */
    const Finding *finding;                      /* NULL for a recorded value */
} Measurement;

typedef void (*MeasurementVisitor)(void *context, const Measurement *measurement);

/* Satellite by satellite, in order, but for attempts that the operator had replaced. See run_summary_check. */
void measurements_each(RunSummary *summary, MeasurementVisitor visit, void *context);

/* For those who also want the rows of results.csv, for the price of one reading. */
typedef struct MeasurementReader MeasurementReader;

MeasurementReader *measurement_reader_new(RunSummary *summary, MeasurementVisitor visit, void *context);
void measurement_reader_free(MeasurementReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MeasurementReader, measurement_reader_free)
/* Once for each satellite. `results` may be all zeros. */
void measurement_reader_read(MeasurementReader *reader, const SatelliteSummary *satellite, EventSink results);
