/* What follows serial:// in an address: /dev/ttyUSB0?baud=115200&parity=even. */
#pragma once

#include "campaign/endpoint.h"

bool serial_address_read(Cell cell, const char *rest, Endpoint *endpoint);
