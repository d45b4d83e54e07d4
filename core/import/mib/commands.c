/* A MIB's commands: their headers, elements and parameters. */
#include "import/mib/mib.h"

#include <string.h>

enum { PCDF_DESC = 1, PCDF_TYPE, PCDF_LEN, PCDF_BIT, PCDF_PNAME, PCDF_VALUE, PCDF_RADIX };
enum { CDF_ELTYPE = 1, CDF_DESCR, CDF_ELLEN, CDF_BIT, CDF_GRPSIZE, CDF_PNAME, CDF_INTER, CDF_VALUE };
enum {
    CPC_NAME,
    CPC_DESCR,
    CPC_PTC,
    CPC_RADIX = 5,
    CPC_UNIT,
    CPC_CATEG,
    CPC_PRFREF,
    CPC_CCAREF,
    CPC_PAFREF,
    CPC_INTER,
    CPC_DEFVAL,
    CPC_ENDIAN = 16
};
enum { PAS_ALTXT = 1, PAS_ALVAL };
enum { PRF_INTER = 2, PRF_RADIX = 4, PRV_MINVAL = 1, PRV_MAXVAL };
enum { ACK_BITS = 4 };

static void read_aliases(const Mib *mib, const MibRow *set, Item *item)
{
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(State));
    for (const MibRow *row = mib_find(mib, PAS, mib_text(set, 0)); row; row = row->next) {
        State state = {.label = mib_text(row, PAS_ALTXT), .place = row->place};
        bool is_whole = value_to_integer(mib_number(mib, row, PAS_ALVAL, 'D'), &state.low);
        state.high = state.low;
        if (is_whole)
            g_array_append_val(states, state);
        else
            import_lose(mib->import, row->place, "the alias '%s' is left out: only whole numbers have labels",
                        state.label);
    }
    item_convert_states(mib->import, item, set->place, states, NULL);
}

/* Only raw, unsigned values are written in the radix. */
static bool parse_raw(const Item *item, const char *text, char radix, Value *raw)
{
    return mib_parse(text, (char)(item->type == FIELD_UINT && !item->decoding ? radix : 'D'), raw);
}

static Value range_end(const Mib *mib, const MibRow *set, const char *text, const Item *item)
{
    Value value = value_none();
    if (mib_letter(set, PRF_INTER, 'R') == 'R')
        return parse_raw(item, text, mib_letter(set, PRF_RADIX, 'D'), &value) ? item_converted(item, value)
                                                                              : value_none();
    if (conversion_find_label(item->parsed, text))
        return item_raw(mib->import, item, text);
    return value_parse(text, &value) ? value : value_none();
}

static void read_ranges(const Mib *mib, const MibRow *set, Item *item)
{
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(Range));
    for (const MibRow *row = mib_find(mib, PRV, mib_text(set, 0)); row; row = row->next) {
        const char *least = mib_text(row, PRV_MINVAL), *most = mib_text(row, PRV_MAXVAL);
        Range range = {range_end(mib, set, least, item), range_end(mib, set, most[0] ? most : least, item)};
        if (value_compare(range.least, range.most) == ORDER_GREATER)
            range = (Range){range.most, range.least};
        if (item_is_number(item) && value_is_number(range.least) && value_is_number(range.most))
            g_array_append_val(ranges, range);
        else
            import_lose(mib->import, row->place, "this range of %s is left out: '%s' is no number or label of it",
                        item->name, least);
    }
    item_restrict(mib->import, item, set->place, ranges);
}

static const Item *command_parameter(const Mib *mib, MibRow *row)
{
    if (row->data)
        return row->data;
    Item *item = row->data = import_alloc(mib->import, sizeof *item);
    *item = (Item){.name = mib_text(row, CPC_NAME),
                   .description = mib_text(row, CPC_DESCR),
                   .unit = mib_text(row, CPC_UNIT),
                   .order = mib_letter(row, CPC_ENDIAN, 'B') == 'L' ? FIELD_LE : FIELD_BE};
    mib_read_type(mib, row, CPC_PTC, item);
    if (mib_is_time(mib, row, CPC_PTC) && !item->flaw && !item->unconverted)
        item_keep_raw(mib->import, item, row->place, _("systems differ in how they write a time"));
    char category = mib_letter(row, CPC_CATEG, 'N');
    const MibRow *curve = mib_find(mib, CCA, mib_text(row, CPC_CCAREF)),
                 *aliases = mib_find(mib, PAF, mib_text(row, CPC_PAFREF));
    const MibRow *ranges = mib_find(mib, PRF, mib_text(row, CPC_PRFREF));
    if (category == 'C' && curve)
        mib_read_curve(mib, curve, CCS, false, item);
    else if (category == 'T' && aliases)
        read_aliases(mib, aliases, item);
    else if (category == 'P')
        import_lose(mib->import, row->place, "%s takes a parameter's number (PCF_PID), not its name", item->name);
    else if (category != 'N')
        item_keep_raw(mib->import, item, row->place,
                      import_text(mib->import, _("nothing converts its category %c"), category));
    if (ranges)
        read_ranges(mib, ranges, item);
    else if (mib_text(row, CPC_PRFREF)[0])
        import_lose(mib->import, row->place, "%s has no range: prf.dat lacks %s", item->name,
                    mib_text(row, CPC_PRFREF));
    return item;
}

/* Sets the default, or the fixed value. */
static void read_value(const Mib *mib, const MibRow *element, const MibRow *parameter, Item *item)
{
    char form = mib_letter(element, CDF_INTER, 'R');
    const char *text = mib_text(element, CDF_VALUE);
    if (form == 'T') {
        import_lose(mib->import, element->place, "%s has no default: satrun takes none from telemetry", item->name);
        item->fixed = false;
        return;
    }
    if (form == 'D' || (!text[0] && item->fixed)) {
        form = mib_letter(parameter, CPC_INTER, 'R');
        text = mib_text(parameter, CPC_DEFVAL);
    }
    Value raw;
    item->fallback = text[0] ? text : NULL;
    if (form != 'R' || !item_is_number(item) || item->decoding ||
        !parse_raw(item, text, mib_letter(parameter, CPC_RADIX, 'D'), &raw))
        return;
    item->fallback = import_number(mib->import, raw);
    if (item->fixed) {
        item->conversion = NULL;
        item->parsed = NULL;
        item->unconverted = false;
    } else {
        item->fallback = item_converted_text(mib->import, item, item->fallback);
    }
}

/* Longer areas are zeros up to their last 64 bits. */
static Item *add_constant(const Mib *mib, Definition *command, const MibRow *row, int64_t offset, int64_t bits,
                          Value raw)
{
    return layout_add(mib->import, command, &(Position){AT_START, NULL, offset + MAX(bits - 64, 0)},
                      &(Item){.name = _("a fixed area"),
                              .place = row->place,
                              .length = amount_fixed(MIN(bits, 64)),
                              .fixed = true,
                              .fallback = import_number(mib->import, raw)});
}

static Value number_or_zero(const Mib *mib, const MibRow *row, guint field, char radix)
{
    return mib_text(row, field)[0] ? mib_number(mib, row, field, radix) : value_integer(0);
}

/* Returns its length. The acknowledgement flags may be one field, or a field each from the highest on. */
static int64_t add_header(const Mib *mib, const MibRow *ccf, Definition *command)
{
    g_autoptr(GPtrArray) rows = mib_sorted(mib, PCDF, mib_text(ccf, CCF_PKTID), PCDF_BIT);
    int64_t end = 0, ack = mib_integer(mib, ccf, CCF_ACK, -1), ack_bits = ACK_BITS;
    for (guint i = 0; i < rows->len && import_step(mib->import, ccf->place, 0); i++) {
        const MibRow *row = rows->pdata[i];
        int64_t offset = mib_integer(mib, row, PCDF_BIT, 0), bits = mib_integer(mib, row, PCDF_LEN, 0);
        char type = mib_letter(row, PCDF_TYPE, 'F');
        guint own = type == 'A' ? CCF_APID : type == 'T' ? CCF_TYPE : type == 'S' ? CCF_STYPE : 0;
        Value raw = number_or_zero(mib, row, PCDF_VALUE, (char)(type == 'F' ? 'H' : mib_letter(row, PCDF_RADIX, 'H')));
        if (own && mib_text(ccf, own)[0])
            raw = mib_number(mib, ccf, own, 'D');
        if (type == 'K' && ack >= 0 && bits > 0 && bits <= ack_bits) {
            ack_bits -= bits;
            raw = value_integer(ack >> ack_bits & ((1 << bits) - 1));
        } else if (type == 'K' && ack >= 0) {
            raw = value_integer(ack);
        }
        if (type == 'P' && offset >= PRIMARY_HEADER_BITS)
            import_lose(mib->import, row->place, "the header's %s always has its default", mib_text(row, PCDF_PNAME));
        add_constant(mib, command, row, offset, bits, raw)->name = mib_text(row, PCDF_DESC);
        end = MAX(end, offset + bits);
    }
    if (!rows->len && mib_text(ccf, CCF_PKTID)[0] && !mib_find(mib, TCP, mib_text(ccf, CCF_PKTID)))
        definition_leave_out(command, import_text(mib->import, _("there is no header %s"), mib_text(ccf, CCF_PKTID)));
    return end;
}

typedef struct {
    const Mib *mib;
    Definition *command;
    const GPtrArray *rows;
    int64_t end; /* elements follow each other without gaps: CDF_BIT only gives their order */
} Walk;

static Item *add_element(Walk *walk, const MibRow *row, const char *suffix)
{
    const Mib *mib = walk->mib;
    int64_t offset = walk->end, bits = mib_integer(mib, row, CDF_ELLEN, 0);
    char type = mib_letter(row, CDF_ELTYPE, 'A');
    if (type == 'A') {
        walk->end += bits;
        return add_constant(mib, walk->command, row, offset, bits, number_or_zero(mib, row, CDF_VALUE, 'H'));
    }
    MibRow *parameter = mib_find(mib, CPC, mib_text(row, CDF_PNAME));
    Item item = parameter ? *command_parameter(mib, parameter)
                          : (Item){.name = mib_text(row, CDF_PNAME), .flaw = _("cpc.dat does not define it")};
    item.name = suffix[0] ? import_text(mib->import, "%s%s", item.name, suffix) : item.name;
    item.place = row->place;
    item.fixed = type == 'F';
    item.encoding = item.type == FIELD_STRING ? import_charset(mib->import) : NULL;
    if (!item.flaw && bits && bits != item.length.constant)
        import_lose(mib->import, row->place, "%s has the length of its type, not its CDF_ELLEN", item.name);
    read_value(mib, row, parameter, &item);
    walk->end += item.length.constant;
    Item *placed = layout_add(mib->import, walk->command, &(Position){AT_START, NULL, offset}, &item);
    mib_check_order(placed);
    return placed;
}

static int64_t fixed_count(Import *import, Item *counter)
{
    Value raw = counter->fallback && !counter->flaw ? item_raw(import, counter, counter->fallback) : value_none();
    if (raw.kind == VALUE_INTEGER && raw.integer >= 0 && raw.integer <= IMPORT_MAX_ELEMENTS)
        return (int64_t)raw.integer;
    counter->flaw = _("it is no count of up to 4,096");
    return 0;
}

static void add_elements(Walk *walk, guint from, guint end, const char *suffix, int depth)
{
    const Mib *mib = walk->mib;
    for (guint i = from; i < end && import_step(mib->import, walk->command->place, depth); i++) {
        const MibRow *row = walk->rows->pdata[i];
        Item *item = add_element(walk, row, suffix);
        int64_t size = CLAMP(mib_integer(mib, row, CDF_GRPSIZE, 0), 0, (int64_t)(end - i - 1));
        if (!size)
            continue;
        int64_t times = item->fixed ? fixed_count(mib->import, item) : 1;
        guint first = walk->command->items->len;
        for (int64_t round = 0; round < times && import_step(mib->import, row->place, depth); round++)
            add_elements(walk, i + 1, i + 1 + size,
                         times > 1 ? import_text(mib->import, "%s[%d]", suffix, (int)round) : suffix, depth + 1);
        if (!item->fixed)
            command_repeat(mib->import, walk->command, first, item, value_integer(1), value_integer(0));
        i += size;
    }
}

static void list_gaps(const Mib *mib, const GPtrArray *rows)
{
    int64_t end = 0;
    for (guint i = 0; i < rows->len; i++) {
        const MibRow *row = rows->pdata[i];
        int64_t start = mib_integer(mib, row, CDF_BIT, 0);
        if (start != end)
            import_lose(mib->import, row->place, "this element follows the one before it, whatever its CDF_BIT says");
        end = start + mib_integer(mib, row, CDF_ELLEN, 0);
    }
}

static void read_command(const Mib *mib, const MibRow *row)
{
    Import *import = mib->import;
    Definition *command = definition_new(import, row->place, mib_text(row, CCF_NAME), "command");
    command->description = mib_text(row, CCF_DESCR2)[0]
                               ? import_text(import, "%s: %s", mib_text(row, CCF_DESCR), mib_text(row, CCF_DESCR2))
                               : mib_text(row, CCF_DESCR);
    command->hazardous = mib_letter(row, CCF_CRITICAL, 'N') != 'N';
    if (mib_letter(row, CCF_EXEC, 'Y') == 'N')
        command_lose_precondition(import, command, row->place, _("it is to be sent only in a sequence"));
    if (mib_text(row, CCF_DEFSET)[0])
        import_lose(import, row->place, "the default set %s of %s is left out", mib_text(row, CCF_DEFSET),
                    command->name);
    g_autoptr(GPtrArray) rows = mib_sorted(mib, CDF, command->name, CDF_BIT);
    list_gaps(mib, rows);
    add_elements(&(Walk){mib, command, rows, add_header(mib, row, command)}, 0, rows->len, "", 0);
    mib_add_checks(mib, row, command);
    import_add_command(import, command);
}

void mib_read_commands(Mib *mib)
{
    /* SCOS-2000 ends every command packet with a CRC, of which the tables say nothing. */
    mib->import->command_crc = true;
    for (guint i = 0; i < mib->rows[CCF]->len; i++)
        read_command(mib, mib->rows[CCF]->pdata[i]);
}
