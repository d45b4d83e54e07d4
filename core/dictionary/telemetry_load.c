/* Reads telemetry.csv. The blank rows make one set of packets; a satellite copies only those that its rows touch. */
#include "dictionary/telemetry_private.h"
#include "input/table.h"

#include <string.h>

/* clang-format off */
enum {
    SATELLITE, PACKET, PACKET_ID, MATCH, PARAMETER, BIT_OFFSET, BIT_LENGTH, TYPE, BYTE_ORDER_COLUMN, COUNT, BIT_STEP,
    CONVERSION, UNIT, STALE_AFTER, DESCRIPTION, KIND, LINK, PART, EXPRESSION, ENCODING, TERMINATOR
};
static const Column COLUMNS[] = {
    {"satellite", false}, {"packet", true}, {"packet_id", false}, {"match", false}, {"parameter", true},
    {"bit_offset", false}, {"bit_length", false}, {"type", false}, {"byte_order", false}, {"count", false},
    {"bit_step", false}, {"conversion", false}, {"unit", false}, {"stale_after_s", false}, {"description", false},
    {"kind", false}, {"link", false}, {"field", false}, {"expression", false}, {"encoding", false},
    {"terminator", false}
};
/* clang-format on */

static const char *const KIND_NAMES[] = {"periodic", "event", "answer", "held", NULL};

/* The cells that belong to a packet. Each has the line that stated it, or 0. */
typedef struct {
    unsigned id_line, match_line, stale_line, kind_line, links_line;
    int kind;
    LinkNames links;
    int64_t id;
    const char *match;
    Nanos stale_after;
} PacketCells;

typedef struct {
    const char *packet;
    PacketCells cells;
    Parameter parameter;
} Definition;

typedef struct Draft Draft;
struct Draft {
    Packet packet; /* first, so that a Packet is a Draft */
    PacketCells cells;
    GArray *parameters;
    const Draft *original; /* of which it is a satellite's copy, or NULL */
    guint replaced;        /* how many of the original's parameters */
    bool finished;
};

/* The packets of the blank rows, or of one satellite. */
typedef struct {
    Names *names;
    GPtrArray *drafts;
    Draft *latest;
} Drafts;

struct TelemetryFile {
    Input *input;
    const char *path;
    bool decimal_comma;
    Drafts blank;
    ScopedRows *own_rows;
    GHashTable *dictionaries;     /* by the array of own rows */
    const Identifier *identifier; /* for the satellites that change no id and no match */
};

static const char *keep_optional(Cell cell)
{
    return cell_given(cell) ? cell_keep(cell) : "";
}

static bool is_name(Cell cell)
{
    return strlen(cell.text) <= TELEMETRY_LONGEST_NAME ||
           cell_fault(cell, "a name has at most %d bytes", TELEMETRY_LONGEST_NAME);
}

static bool read_field(const Row *row, Parameter *parameter)
{
    bool has_no_bits = cell_given(row_cell(row, PART)) || cell_given(row_cell(row, EXPRESSION));
    int type = has_no_bits ? FIELD_FLOAT : FIELD_UINT, order = FIELD_BE;
    bool typed = cell_keyword(row_cell(row, TYPE), FIELD_TYPE_NAMES, &type);
    bool ordered = cell_keyword(row_cell(row, BYTE_ORDER_COLUMN), FIELD_ORDER_NAMES, &order);
    parameter->field = (Field){.type = type, .order = order};
    PlacementCells cells = {row_cell(row, BIT_OFFSET), row_cell(row, BIT_LENGTH), row_cell(row, COUNT),
                            row_cell(row, BIT_STEP),   row_cell(row, PART),       row_cell(row, EXPRESSION),
                            row_cell(row, ENCODING),   row_cell(row, TERMINATOR)};
    return typed && placement_read(cells, parameter) && ordered;
}

static PacketCells read_packet_cells(const Row *row)
{
    PacketCells cells = {.id = -1, .stale_after = STALE_AFTER_LINK, .match = row->texts[MATCH]};
    cell_integer(row_cell(row, PACKET_ID), 0, UINT32_MAX, &cells.id);
    cell_seconds(row_cell(row, STALE_AFTER), &cells.stale_after);
    cells.id_line = row->texts[PACKET_ID][0] ? row->place.line : 0;
    cells.match_line = cells.match[0] ? row->place.line : 0;
    cells.stale_line = cells.stale_after != STALE_AFTER_LINK ? row->place.line : 0;
    if (cell_given(row_cell(row, KIND)) && cell_keyword(row_cell(row, KIND), KIND_NAMES, &cells.kind))
        cells.kind_line = row->place.line;
    cells.links = link_names_read(row_cell(row, LINK));
    cells.links_line = cells.links ? row->place.line : 0;
    return cells;
}

/* The packet's name and match stay the row's. */
static Definition read_definition(const Row *row, Host *host)
{
    Definition definition = {row->texts[PACKET],
                             read_packet_cells(row),
                             {.name = cell_keep(row_cell(row, PARAMETER)),
                              .line = row->place.line,
                              .unit = keep_optional(row_cell(row, UNIT)),
                              .description = keep_optional(row_cell(row, DESCRIPTION))}};
    Parameter *parameter = &definition.parameter;
    if (!read_field(row, parameter)) {
        /* The name stays known, with the field that gives its users the least to complain of. */
        parameter->field = (Field){0, 64, FIELD_FLOAT, FIELD_BE};
        parameter->placement = NULL;
        parameter->part = 0;
    }
    conversion_read(row_cell(row, CONVERSION), &parameter->field, host, &parameter->conversion);
    return definition;
}

static Cell file_cell(const TelemetryFile *file, unsigned line, int column, const char *text)
{
    return (Cell){file->input, {file->path, line}, COLUMNS[column].name, text, file->decimal_comma};
}

static void draft_free(void *object)
{
    g_array_unref(((Draft *)object)->parameters);
    g_free(object);
}

static Draft *draft_new(TelemetryFile *file, Packet packet, const Draft *original)
{
    Draft *draft = input_own(file->input, g_new(Draft, 1), draft_free);
    *draft = (Draft){.packet = packet, .original = original};
    draft->parameters = original ? g_array_copy(original->parameters) : g_array_new(FALSE, FALSE, sizeof(Parameter));
    return draft;
}

/* The draft that a row goes into. */
static Draft *draft_for(TelemetryFile *file, Drafts *drafts, const Definition *row)
{
    if (drafts->latest && !strcmp(drafts->latest->packet.name, row->packet))
        return drafts->latest;
    uint32_t index = drafts->drafts->len;
    if (!names_find_packet(drafts->names, row->packet, &index)) {
        Packet packet = {.index = index, .name = input_keep(file->input, row->packet)};
        packet.place = (Place){file->path, row->parameter.line};
        g_ptr_array_add(drafts->drafts, draft_new(file, packet, NULL));
        names_add_packet(drafts->names, packet.name, index);
    }
    Draft *draft = drafts->drafts->pdata[index];
    if (drafts != &file->blank && index < file->blank.drafts->len && draft == file->blank.drafts->pdata[index])
        drafts->drafts->pdata[index] = draft = draft_new(file, draft->packet, draft);
    return drafts->latest = draft;
}

static void report_conflict(const TelemetryFile *file, const Draft *draft, Cell cell, unsigned other_line)
{
    cell_fault(cell, "packet %s has another %s at %s:%u", draft->packet.name, cell.column, file->path, other_line);
}

static void report_id_conflict(const TelemetryFile *file, const Draft *draft, const PacketCells *cells, unsigned line)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, cells->id);
    report_conflict(file, draft, file_cell(file, cells->id_line, PACKET_ID, id), line);
}

static void merge_kind_and_links(const TelemetryFile *file, Draft *draft, const PacketCells *row)
{
    PacketCells *cells = &draft->cells;
    if (row->kind_line && !cells->kind_line) {
        cells->kind_line = row->kind_line;
        cells->kind = row->kind;
    } else if (row->kind_line && row->kind != cells->kind) {
        report_conflict(file, draft, file_cell(file, row->kind_line, KIND, KIND_NAMES[row->kind]), cells->kind_line);
    }
    if (row->links_line && !cells->links_line) {
        cells->links_line = row->links_line;
        cells->links = row->links;
    } else if (row->links_line && !links_equal(row->links, cells->links)) {
        report_conflict(file, draft, file_cell(file, row->links_line, LINK, row->links[0]), cells->links_line);
    }
}

static void merge_packet_cells(const TelemetryFile *file, Draft *draft, const PacketCells *row)
{
    PacketCells *cells = &draft->cells;
    merge_kind_and_links(file, draft, row);
    if (row->id_line && !cells->id_line) {
        cells->id_line = row->id_line;
        cells->id = row->id;
    } else if (row->id_line && row->id != cells->id && MIN(row->id, cells->id) >= 0) {
        report_id_conflict(file, draft, row, cells->id_line);
    }
    if (row->match_line && !cells->match_line) {
        cells->match_line = row->match_line;
        cells->match = input_keep(file->input, row->match);
    } else if (row->match_line && strcmp(row->match, cells->match) != 0) {
        report_conflict(file, draft, file_cell(file, row->match_line, MATCH, row->match), cells->match_line);
    }
    if (row->stale_line && !cells->stale_line) {
        cells->stale_line = row->stale_line;
        cells->stale_after = row->stale_after;
    } else if (row->stale_line && row->stale_after != cells->stale_after) {
        g_autofree char *seconds = value_to_text(value_decimal(row->stale_after, -9));
        report_conflict(file, draft, file_cell(file, row->stale_line, STALE_AFTER, seconds), cells->stale_line);
    }
}

static void add_definition(TelemetryFile *file, Drafts *drafts, const Definition *row)
{
    Draft *draft = draft_for(file, drafts, row);
    merge_packet_cells(file, draft, &row->cells);
    Slot slot = {draft->packet.index, draft->parameters->len};
    if (names_add_parameter(drafts->names, row->parameter.name, &slot)) {
        g_array_append_val(draft->parameters, row->parameter);
        return;
    }
    Parameter *present = &g_array_index(draft->parameters, Parameter, slot.parameter);
    const GArray *blank = draft->original ? draft->original->parameters : NULL;
    if (blank && slot.parameter < blank->len && g_array_index(blank, Parameter, slot.parameter).line == present->line) {
        *present = row->parameter;
        draft->replaced++;
    } else {
        cell_fault(file_cell(file, row->parameter.line, PARAMETER, row->parameter.name),
                   "packet %s defines it twice; the first is at %s:%u", draft->packet.name, file->path, present->line);
    }
}

/* Gives a satellite's copy the cells that its own rows do not state. */
static void inherit_packet_cells(const TelemetryFile *file, Draft *draft)
{
    PacketCells *own = &draft->cells, blank = draft->original->cells;
    if (own->id_line && blank.id_line && own->id != blank.id && draft->replaced < draft->original->parameters->len)
        report_id_conflict(file, draft, own, blank.id_line);
    blank.id_line = own->id_line ? 0 : blank.id_line;
    blank.match_line = own->match_line ? 0 : blank.match_line;
    blank.stale_line = own->stale_line ? 0 : blank.stale_line;
    blank.kind_line = own->kind_line ? 0 : blank.kind_line;
    blank.links_line = own->links_line ? 0 : blank.links_line;
    merge_packet_cells(file, draft, &blank);
}

/* A `stale_after_s` of 0 is the older way to say `event`. */
static void set_kind(const TelemetryFile *file, const PacketCells *cells, Packet *packet)
{
    Nanos stated = cells->stale_line ? cells->stale_after : STALE_AFTER_LINK;
    packet->kind = cells->kind_line ? (PacketKind)cells->kind : stated ? PACKET_PERIODIC : PACKET_EVENT;
    packet->stale_after = packet->kind == PACKET_EVENT || packet->kind == PACKET_ANSWER ? 0 : stated;
    packet->readable_for = stated > 0 ? stated : NANOS_NEVER;
    if (packet->kind == PACKET_EVENT ? stated > 0 : stated == 0)
        cell_fault(file_cell(file, cells->kind_line, KIND, KIND_NAMES[packet->kind]),
                   "the stale_after_s on line %u does not fit: it is 0 for an event, and only for an event",
                   cells->stale_line);
}

static void finish_draft(const TelemetryFile *file, const Names *names, Draft *draft)
{
    if (draft->original)
        inherit_packet_cells(file, draft);
    Packet *packet = &draft->packet;
    const PacketCells *cells = &draft->cells;
    if (!cells->id_line)
        input_fault(file->input, packet->place, "packet_id: no row of packet '%s' has one", packet->name);
    PacketSite site = {file->input, names, packet, (Parameter *)draft->parameters->data};
    /* A packet without a usable id gets one of its own, so that no clash is reported on top. */
    packet->id = cells->id_line && cells->id >= 0 ? cells->id : UINT32_MAX - packet->index;
    set_kind(file, cells, packet);
    packet->links = cells->links;
    packet->parameters = site.parameters;
    packet->parameter_count = draft->parameters->len;
    for (uint32_t i = 0; i < packet->parameter_count; i++) {
        site.parameters[i].packet = packet;
        site.parameters[i].index = i;
    }
    placements_resolve(&site);
    derived_resolve(&site);
    match_read(&site, file_cell(file, cells->match_line, MATCH, cells->match_line ? cells->match : ""));
    draft->finished = true;
}

/* Whether a satellite's packet is told from others just as the blank rows' is. */
static bool is_identified_alike(const TelemetryFile *file, const Draft *draft)
{
    const Draft *blank = draft->original;
    if (!blank)
        return draft->packet.index < file->blank.drafts->len;
    return draft->cells.id == blank->cells.id && !g_strcmp0(draft->cells.match, blank->cells.match) &&
           links_equal(draft->cells.links, blank->cells.links);
}

static const Dictionary *dictionary_new(TelemetryFile *file, const GPtrArray *own_rows)
{
    Drafts own = {names_new(file->input, file->blank.names), g_ptr_array_copy(file->blank.drafts, NULL, NULL), NULL};
    input_own(file->input, own.drafts, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < own_rows->len; i++)
        add_definition(file, &own, own_rows->pdata[i]);
    bool alike = true;
    for (guint i = 0; i < own.drafts->len; i++) {
        Draft *draft = own.drafts->pdata[i];
        if (!draft->finished)
            finish_draft(file, own.names, draft);
        alike &= is_identified_alike(file, draft);
    }
    Dictionary *dictionary = input_own(file->input, g_new(Dictionary, 1), g_free);
    dictionary->names = names_simplest(own.names);
    dictionary->telemetry =
        (Telemetry){(const Packet *const *)own.drafts->pdata, own.drafts->len, .kin = dictionary->names};
    dictionary->identifier =
        alike && file->identifier ? file->identifier : identifier_new(file->input, &dictionary->telemetry);
    file->identifier = alike ? dictionary->identifier : file->identifier;
    return dictionary;
}

const Telemetry *telemetry_for(TelemetryFile *file, const char *satellite)
{
    if (!file)
        return NULL;
    /* It holds no blank rows, so nothing is replaced here and any hash will do. */
    const GPtrArray *own_rows = scoped_rows_for(file->own_rows, satellite, g_direct_hash, g_direct_equal);
    const Dictionary *dictionary = g_hash_table_lookup(file->dictionaries, own_rows);
    if (!dictionary) {
        dictionary = dictionary_new(file, own_rows);
        g_hash_table_insert(file->dictionaries, (void *)own_rows, (void *)dictionary);
    }
    return &dictionary->telemetry;
}

static void file_free(void *object)
{
    TelemetryFile *file = object;
    g_ptr_array_unref(file->blank.drafts);
    scoped_rows_free(file->own_rows);
    g_hash_table_unref(file->dictionaries);
    g_free(file);
}

TelemetryFile *telemetry_load(Input *input, Place from, const char *path, Roster *roster, Host *host)
{
    g_autoptr(Table) table = table_open(input, from, path, COLUMNS, G_N_ELEMENTS(COLUMNS));
    if (!table)
        return NULL;
    TelemetryFile *file = input_own(input, g_new(TelemetryFile, 1), file_free);
    *file = (TelemetryFile){.input = input,
                            .path = input_keep(input, path),
                            .blank = {names_new(input, NULL), g_ptr_array_new(), NULL},
                            .own_rows = scoped_rows_new(roster),
                            .dictionaries = g_hash_table_new(NULL, NULL)};
    for (const Row *row; (row = table_next(table));) {
        file->decimal_comma = row->decimal_comma;
        if (!is_name(row_cell(row, PACKET)) || !is_name(row_cell(row, PARAMETER)))
            continue;
        Definition definition = read_definition(row, host);
        if (!cell_given(row_cell(row, SATELLITE))) {
            add_definition(file, &file->blank, &definition);
            continue;
        }
        definition.packet = input_intern(input, definition.packet);
        definition.cells.match = input_intern(input, definition.cells.match);
        Definition *kept = input_own(input, g_memdup2(&definition, sizeof definition), g_free);
        scoped_rows_add(file->own_rows, row_cell(row, SATELLITE), kept);
    }
    return file;
}
