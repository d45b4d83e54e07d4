/* A run's folder: its record, the inputs that this keeps, and its reports. */
#pragma once

#include "launch/load.h"
#include "record/writer.h"

bool launch_check_unused(const char *folder, GError **error);
RecordWriter *launch_create_record(const Launch *launch, const char *folder, GError **error);
RecordWriter *launch_continue_record(const Launch *launch, const char *folder, GError **error);
/* Writes the reports and prints the summary. Returns `status`, or a worse one. */
int launch_summarise(Launch *launch, const char *folder, int status);
