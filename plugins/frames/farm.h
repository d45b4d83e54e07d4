/* The satellite's end of COP-1 (CCSDS 232.1-B, FARM-1), for the simulator. Its whole state is its CLCW. */
#pragma once

#include "clcw.h"
#include "tc_frame.h"

/* True if the frame's data goes on to the satellite. */
bool farm_take(Clcw *farm, const TcFrame *frame);
