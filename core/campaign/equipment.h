/* Gives satellites their equipment. */
#pragma once

#include "campaign/campaign.h"
#include "dictionary/aliases.h"

/* Reads `calibration_due`. NULL if it is blank or at fault. */
const char *equipment_read_date(Cell cell);
/* Whether a satellite's `equipment` map, which may be NULL, names this id. */
bool equipment_is_mapped(const Node *map, const char *id);
/* Joins the dictionaries, and borrows the links, of the equipment in a satellite's map. That may be NULL. */
void equipment_attach(Input *input, Joiner *joiner, Campaign *campaign, Satellite *satellite, const Node *map);
/* Call it once, after that. */
void equipment_list_users(Input *input, Campaign *campaign);

/* Brings borrowed links up to date with what has been found out about the equipment's. */
void equipment_copy_links(const Campaign *campaign);

/* How the satellite has this equipment, or NULL. */
const EquipmentUse *satellite_use_of(const Satellite *satellite, const Satellite *equipment);
