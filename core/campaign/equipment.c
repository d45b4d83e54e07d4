#include "campaign/equipment.h"

#include "dictionary/names.h"
#include "input/text.h"

static void warn_if_passed(Cell due)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *today = g_date_time_format(now, "%F");
    if (strcmp(due.text, today) < 0)
        input_warning(due.input, due.place, "calibration_due '%s': this date has passed", due.text);
}

const char *equipment_read_date(Cell cell)
{
    if (!cell_given(cell))
        return NULL;
    const char *text = cell.text;
    if (g_regex_match_simple("^[0-9]{4}-[0-9]{2}-[0-9]{2}\\z", text, 0, 0) &&
        g_date_valid_dmy(g_ascii_strtoull(text + 8, NULL, 10), g_ascii_strtoull(text + 5, NULL, 10),
                         g_ascii_strtoull(text, NULL, 10))) {
        warn_if_passed(cell);
        return text;
    }
    cell_fault(cell, "write a date as year-month-day, such as 2027-03-01");
    return NULL;
}

bool equipment_is_mapped(const Node *map, const char *id)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++) {
        g_autofree char *mapped = text_compose(map->items[i]->text);
        if (g_str_equal(mapped, id))
            return true;
    }
    return false;
}

const EquipmentUse *satellite_use_of(const Satellite *satellite, const Satellite *equipment)
{
    for (size_t i = 0; i < satellite->equipment_count; i++)
        if (satellite->equipment[i].equipment == equipment)
            return &satellite->equipment[i];
    return NULL;
}

/* An alias comes first when a name is looked up, so it would hide these. */
static const char *name_behind(const Satellite *satellite, const char *alias)
{
    for (size_t i = 0; satellite->telemetry && i < satellite->telemetry->packet_count; i++) {
        const Packet *packet = satellite->telemetry->packets[i];
        if (g_str_equal(packet->name, alias) || name_after_alias(packet->name, alias))
            return packet->name;
    }
    for (size_t i = 0; satellite->commands && i < satellite->commands->count; i++)
        if (name_after_alias(satellite->commands->items[i]->name, alias))
            return satellite->commands->items[i]->name;
    for (size_t i = 0; i < satellite->link_count; i++)
        if (name_after_alias(satellite->links[i].name, alias))
            return satellite->links[i].name;
    return NULL;
}

static bool check_alias(const Satellite *satellite, Cell alias)
{
    if (!g_regex_match_simple("^[\\p{L}_][\\p{L}\\p{N}_]{0,63}\\z", alias.text, 0, 0))
        return cell_fault(alias, "a name for equipment has up to 64 letters, digits and _, and starts with a letter");
    const char *hidden = name_behind(satellite, alias.text);
    return !hidden || cell_fault(alias, "%s already has the name '%s', so choose another", satellite->id, hidden);
}

/* NULL after a fault. */
static const Satellite *find_equipment(const Campaign *campaign, const Satellite *satellite, Cell id)
{
    g_autofree char *composed = text_compose(id.text);
    Hint hint = hint_start(id.input, composed);
    for (size_t i = campaign->satellite_count - campaign->equipment_count; i < campaign->satellite_count; i++) {
        const Satellite *equipment = &campaign->satellites[i];
        if (!g_str_equal(equipment->id, composed)) {
            hint_offer(&hint, equipment->id);
            continue;
        }
        const EquipmentUse *earlier = satellite_use_of(satellite, equipment);
        if (earlier)
            cell_fault(id, "%s has this equipment already, as '%s'", satellite->id, earlier->alias);
        else if (satellite->link_count + equipment->link_count > SATELLITE_MAX_LINKS)
            cell_fault(id, "with its equipment, %s has more than %d links", satellite->id, SATELLITE_MAX_LINKS);
        else
            return equipment;
        return NULL;
    }
    cell_fault(id, "the campaign's `equipment` has no such id%s", hint_text(&hint));
    return NULL;
}

static void borrow_links(Input *input, Satellite *satellite, const EquipmentUse *use)
{
    Link *links = input_own(input, g_new(Link, satellite->link_count + use->equipment->link_count + 1), g_free);
    for (size_t i = 0; i < satellite->link_count; i++)
        links[i] = satellite->links[i];
    satellite->links = links;
    for (size_t i = 0; i < use->equipment->link_count; i++) {
        const Link *original = &use->equipment->links[i];
        g_autofree char *name = g_strconcat(use->alias, ".", original->name, NULL);
        Link *link = &links[satellite->link_count++];
        *link = *original;
        link->name = input_intern(input, name);
        link->borrowed = use;
    }
}

void equipment_attach(Input *input, Joiner *joiner, Campaign *campaign, Satellite *satellite, const Node *map)
{
    if (node_is_null(map) || !node_expect(input, map, "equipment", NODE_MAP))
        return;
    EquipmentUse *uses = input_own(input, g_new(EquipmentUse, map->count + 1), g_free);
    satellite->equipment = uses;
    for (size_t i = 0; i < MIN(map->count, SATELLITE_MAX_LINKS); i++) {
        const char *alias = name_keep(input, map->keys[i]->text);
        Cell id = node_cell(input, map, map->keys[i]->text);
        /* This is how a satellite goes without equipment that the defaults give. */
        if (!cell_given(id) || !check_alias(satellite, (Cell){input, map->keys[i]->place, "equipment", alias, false}))
            continue;
        const Satellite *equipment = find_equipment(campaign, satellite, id);
        /* Without a dictionary, no name is reported as unknown on top of the fault. */
        satellite->telemetry =
            telemetry_join(joiner, satellite->telemetry, alias, equipment ? equipment->telemetry : NULL);
        satellite->commands = commands_join(joiner, satellite->commands, alias, equipment ? equipment->commands : NULL);
        if (!equipment)
            continue;
        EquipmentUse *use = &uses[satellite->equipment_count++];
        *use = (EquipmentUse){alias, equipment, (int)satellite->link_count};
        borrow_links(input, satellite, use);
        campaign->satellites[equipment->index].user_count++;
    }
    if (map->count > SATELLITE_MAX_LINKS)
        input_fault(input, map->place, "equipment: a satellite can have at most %d links", SATELLITE_MAX_LINKS);
}

void equipment_list_users(Input *input, Campaign *campaign)
{
    Satellite *end = campaign->satellites + campaign->satellite_count, *first = end - campaign->equipment_count;
    for (Satellite *equipment = first; equipment < end; equipment++) {
        equipment->users = input_own(input, g_new(const Satellite *, equipment->user_count + 1), g_free);
        equipment->user_count = 0;
    }
    for (const Satellite *satellite = campaign->satellites; satellite < first; satellite++)
        for (size_t i = 0; i < satellite->equipment_count; i++) {
            Satellite *equipment = &campaign->satellites[satellite->equipment[i].equipment->index];
            equipment->users[equipment->user_count++] = satellite;
        }
}

void equipment_copy_links(const Campaign *campaign)
{
    for (const Satellite *satellite = campaign->satellites;
         satellite < campaign->satellites + campaign->satellite_count; satellite++)
        for (size_t i = satellite_own_links(satellite); i < satellite->link_count; i++) {
            Link *link = &satellite->links[i], copy = link->borrowed->equipment->links[i - link->borrowed->first_link];
            copy.name = link->name;
            copy.borrowed = link->borrowed;
            *link = copy;
        }
}
