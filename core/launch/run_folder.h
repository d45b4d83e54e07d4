/* A run's folder: its record, the inputs that this keeps, and its reports. */
#pragma once

#include "launch/load.h"
#include "record/writer.h"

bool launch_check_unused(const char *folder, GError **error);
RecordWriter *launch_create_record(const Launch *launch, const char *folder, GError **error);
RecordWriter *launch_continue_record(const Launch *launch, const char *folder, GError **error);
/* Writes the reports and prints the summary. Returns `status`, or a worse one. A seal that this process has only
 * just made need not be checked. */
int launch_summarise(Launch *launch, const char *folder, bool just_sealed, int status);
