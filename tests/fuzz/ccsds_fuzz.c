#include "adapter_fuzz.h"

const char *const FUZZ_ADAPTER = "ccsds";
const char *const FUZZ_VARIANTS[] = {"{}",
                                     "{crc: true, telemetry_crc: true}",
                                     "{gap_free: true, keep_copies: true}",
                                     "{join_segments: true, count_per_apid: true, gap_free: true}",
                                     "{join_segments: true, telemetry_crc: true}",
                                     NULL};
