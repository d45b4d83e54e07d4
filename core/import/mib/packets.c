/* A MIB's packets: how they are recognised, and where their parameters stand. */
#include "import/mib/mib.h"

#include <string.h>

enum { PID_TYPE, PID_STYPE, PID_APID, PID_PI1_VAL, PID_SPID = 5, PID_DESCR, PID_TPSD = 8, PID_DFHSIZE, PID_VALID = 12 };
enum { PIC_STYPE = 1, PIC_PI1_OFF, PIC_PI1_WID, PIC_APID = 6, ANY_APID = 99999 };
enum { PLF_NAME, PLF_OFFBY = 2, PLF_OFFBI, PLF_NBOCC, PLF_LGOCC };
enum { VPD_POS = 1, VPD_NAME, VPD_GRPSIZE, VPD_FIXREP, VPD_CHOICE, VPD_OFFSET = 13 };
enum { PCF_WIDTH = 6, TPCF_NAME = 1 };
enum { PUS_TYPE_OFFSET = 56, PUS_SUBTYPE_OFFSET = 64, VERIFICATION_SERVICE = 1, EVENT_SERVICE = 5 };

static Item *add_own_field(const Mib *mib, Definition *packet, const char *name, int64_t offset, int64_t bits)
{
    return layout_add(mib->import, packet, &(Position){AT_START, NULL, offset},
                      &(Item){.name = name, .place = packet->place, .length = amount_fixed(bits)});
}

static void require_field(const Mib *mib, Definition *packet, const char *name, int64_t offset, int64_t bits, Value raw)
{
    packet_require(packet, add_own_field(mib, packet, name, offset, bits), "=", import_number(mib->import, raw));
}

/* The row for this APID, or else the one for all. */
static const MibRow *find_criteria(const Mib *mib, const MibRow *pid, int64_t apid)
{
    const MibRow *general = NULL;
    for (const MibRow *row = mib_find(mib, PIC, mib_text(pid, PID_TYPE)); row; row = row->next) {
        if (mib_integer(mib, row, PIC_STYPE, -1) != mib_integer(mib, pid, PID_STYPE, 0))
            continue;
        int64_t own = mib_integer(mib, row, PIC_APID, ANY_APID);
        if (own == apid)
            return row;
        general = own == ANY_APID ? row : general;
    }
    return general;
}

static void identify(const Mib *mib, const MibRow *pid, Definition *packet)
{
    static const char *const NAMES[] = {"pi1", "pi2"};
    int64_t type = mib_integer(mib, pid, PID_TYPE, 0), subtype = mib_integer(mib, pid, PID_STYPE, 0);
    packet->id = mib_integer(mib, pid, PID_APID, -1);
    packet->space_packet = true;
    packet->is_event = type == VERIFICATION_SERVICE || type == EVENT_SERVICE;
    if (packet->id < 0)
        input_fault(mib->import->input, pid->place, "field %d: the packet needs an APID", PID_APID + 1);
    /* Type 0 stands for a packet without a PUS header. */
    if (type || subtype) {
        require_field(mib, packet, "pus_type", PUS_TYPE_OFFSET, 8, value_integer(type));
        require_field(mib, packet, "pus_subtype", PUS_SUBTYPE_OFFSET, 8, value_integer(subtype));
    }
    const MibRow *criteria = find_criteria(mib, pid, packet->id);
    for (guint i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        int64_t offset = mib_integer(mib, criteria, PIC_PI1_OFF + 2 * i, -1),
                bits = mib_integer(mib, criteria, PIC_PI1_WID + 2 * i, 0);
        Value raw = mib_text(pid, PID_PI1_VAL + i)[0] ? mib_number(mib, pid, PID_PI1_VAL + i, 'D') : value_integer(0);
        if (offset >= 0 && bits > 0)
            require_field(mib, packet, NAMES[i], 8 * offset, bits, raw);
        else if (value_to_double(raw) > 0)
            definition_leave_out(packet, import_text(mib->import, _("pic.dat does not say where its %s is"), NAMES[i]));
    }
}

static Item *add_parameter(const Mib *mib, Definition *packet, Position *cursor, const MibRow *from, guint field)
{
    MibRow *row = mib_find(mib, PCF, mib_text(from, field));
    Item unknown = {.name = mib_text(from, field), .flaw = _("pcf.dat does not define it")};
    Item *item = layout_add(mib->import, packet, cursor, row ? mib_parameter(mib, row) : &unknown);
    item->place = from->place;
    mib_check_order(item);
    return item;
}

static void add_fixed(const Mib *mib, const MibRow *pid, Definition *packet)
{
    g_autoptr(GPtrArray) rows = mib_sorted(mib, PLF, mib_text(pid, PID_SPID), PLF_OFFBY);
    for (guint i = 0; i < rows->len && import_step(mib->import, pid->place, 0); i++) {
        const MibRow *row = rows->pdata[i];
        Position start = {AT_START, NULL,
                          8 * mib_integer(mib, row, PLF_OFFBY, -1) + mib_integer(mib, row, PLF_OFFBI, 0)};
        Position cursor = start;
        const Item *item = add_parameter(mib, packet, &cursor, row, PLF_NAME);
        int64_t count = mib_integer(mib, row, PLF_NBOCC, 1), step = mib_integer(mib, row, PLF_LGOCC, 0);
        guint first = packet->items->len - 1;
        if (count > 1 &&
            !layout_repeat(packet, first, start, &cursor, amount_fixed(count), step ? step - item->length.constant : 0))
            layout_abandon(packet, first, &cursor, _("its repeats do not fit a packet"));
    }
}

typedef struct {
    const Mib *mib;
    Definition *packet;
    const GPtrArray *rows;
    Position cursor;
} Walk;

static Item *add_element(Walk *walk, const MibRow *row)
{
    walk->cursor.bits += mib_integer(walk->mib, row, VPD_OFFSET, 0);
    /* Padding comes before the value. Of a deduced parameter, only the padded width is known. */
    MibRow *parameter = mib_find(walk->mib, PCF, mib_text(row, VPD_NAME));
    int64_t width = mib_integer(walk->mib, parameter, PCF_WIDTH, 0);
    int64_t padding = parameter ? width - mib_parameter(walk->mib, parameter)->length.constant : 0;
    Position end = {walk->cursor.anchor, walk->cursor.item, walk->cursor.bits + width};
    walk->cursor.bits += MAX(padding, 0);
    Item *item = add_parameter(walk->mib, walk->packet, &walk->cursor, row, VPD_NAME);
    if (padding > 0)
        walk->cursor = end;
    if (mib_letter(row, VPD_CHOICE, 'N') == 'Y') {
        import_lose(walk->mib->import, row->place, "the rest of %s is left out: %s chooses its structure",
                    walk->packet->name, item->name);
        walk->cursor.anchor = AT_UNKNOWN;
    }
    return item;
}

static void add_elements(Walk *walk, guint from, guint end, int depth)
{
    Import *import = walk->mib->import;
    for (guint i = from; i < end && import_step(import, walk->packet->place, depth); i++) {
        const MibRow *row = walk->rows->pdata[i];
        int64_t size = CLAMP(mib_integer(walk->mib, row, VPD_GRPSIZE, 0), 0, (int64_t)(end - i - 1));
        int64_t times = mib_integer(walk->mib, row, VPD_FIXREP, 0);
        /* With a fixed number of repeats, the counter is not in the packet. */
        Amount count = times && size ? amount_fixed(times) : (Amount){add_element(walk, row), 1, 0};
        if (!size)
            continue;
        mib_find(walk->mib, PCF, mib_text(row, VPD_NAME));
        guint first = walk->packet->items->len, group = i + 1;
        Position start = walk->cursor;
        i += size;
        add_elements(walk, group, i + 1, depth + 1);
        if (times >= 0 && layout_repeat(walk->packet, first, start, &walk->cursor, count, 0))
            continue;
        if (times <= 0)
            layout_abandon(walk->packet, first, &walk->cursor, _("it is in a repeated group whose size varies"));
        while (times-- > 1 && import_step(import, row->place, depth))
            add_elements(walk, group, i + 1, depth + 1);
    }
}

static void read_packet(Mib *mib, const MibRow *pid)
{
    Import *import = mib->import;
    const char *spid = mib_text(pid, PID_SPID), *name = mib_text(mib_find(mib, TPCF, spid), TPCF_NAME);
    Definition *packet =
        definition_new(import, pid->place, name[0] ? name : import_text(import, "SPID_%s", spid), spid);
    packet->description = mib_text(pid, PID_DESCR);
    if (mib_letter(pid, PID_VALID, 'Y') == 'N') {
        import_lose(import, pid->place, "packet %s is left out: it is marked as not valid", packet->name);
        return;
    }
    identify(mib, pid, packet);
    int64_t header = 8 * mib_integer(mib, pid, PID_DFHSIZE, 0);
    /* A verification report starts with the first four bytes of its command, which end with the sequence count. */
    bool is_report = mib_integer(mib, pid, PID_TYPE, 0) == VERIFICATION_SERVICE && header > PUS_SUBTYPE_OFFSET;
    const Item *sequence = is_report ? add_own_field(mib, packet, "command_sequence", header + 18, 14) : NULL;
    add_fixed(mib, pid, packet);
    g_autoptr(GPtrArray) rows = mib_sorted(mib, VPD, mib_text(pid, PID_TPSD), VPD_POS);
    add_elements(&(Walk){mib, packet, rows, {AT_START, NULL, header}}, 0, rows->len, 0);
    mib_add_synthetics(mib, packet);
    import_add_packet(import, packet);
    if (sequence && sequence->kept && !packet->flaw) {
        MibReport *report = import_alloc(import, sizeof *report);
        *report = (MibReport){sequence, packet->id, mib_integer(mib, pid, PID_STYPE, 0)};
        g_ptr_array_add(mib->reports, report);
    }
}

void mib_read_packets(Mib *mib)
{
    for (guint i = 0; i < mib->rows[PID]->len; i++)
        read_packet(mib, mib->rows[PID]->pdata[i]);
}
