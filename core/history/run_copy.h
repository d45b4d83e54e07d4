/* Copies a run from its folder into the database, in one transaction. A repeat replaces the earlier copy, so it is
 * harmless. */
#pragma once

#include "history/sql.h"
#include "report/measurements.h"

typedef struct {
    const char *folder, *station;
    const char *stamp; /* the caller's, to tell later whether the copy is current */
    bool counts_simulated;
    /* Gets each measurement of a run that counts; may be NULL. */
    MeasurementVisitor visit;
    void *context;
    bool
        has_log; /* the database is that of the floor in the working folder, whose log decides waivers and signatures */
} RunCopy;

typedef enum {
    COPY_COUNTED,
    COPY_NOT_COUNTED, /* it is live, simulated, re-judged or a single command, or has no result */
    COPY_CHANGED,     /* since it was sealed, so its units count as failed. This and the next have an error. */
    COPY_UNREADABLE,
    COPY_NOT_STORED
} CopyResult;

CopyResult run_copy(Sql *sql, const RunCopy *copy, GError **error);

/* Each ReviewEntry of a run, as a floor's log has them. */
GArray *run_review(Sql *sql, const char *id, const char *folder);

/* The run that was in this folder has gone from it. Its figures stay, and its folder becomes "". */
void run_forget_folder(Sql *sql, const char *station, const char *folder);
/* Its record can no longer be read, so nothing shows that it passed, or is what was signed. */
void run_distrust_folder(Sql *sql, const char *station, const char *folder);

/* Its file's name, without the folder. The caller frees it. */
char *run_procedure_name(const Record *record);
/* Whether it has ended, and either sent nothing or has nothing left to send. */
bool run_is_over(Record *record);
