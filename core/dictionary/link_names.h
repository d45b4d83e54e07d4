/* The `link` column: the links that a command or a packet is tied to. A list ends with NULL, and NULL is every link. */
#pragma once

#include "input/cell.h"

typedef const char *const *LinkNames;

/* NULL for a blank cell. It lives as long as the Input. */
LinkNames link_names_read(Cell cell);
/* A NULL name is among all. */
bool links_include(LinkNames links, const char *name);
bool links_overlap(LinkNames one, LinkNames other);
bool links_equal(LinkNames one, LinkNames other);
