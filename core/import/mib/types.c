/* A MIB's parameter types, calibrations and monitoring checks. */
#include "import/mib/mib.h"

enum {
    PCF_NAME,
    PCF_DESCR,
    PCF_UNIT = 3,
    PCF_PTC,
    PCF_VALID = 7,
    PCF_CATEG = 9,
    PCF_CURTX = 11,
    PCF_INTER,
    PCF_ENDIAN = 22
};
enum { CAF_RAWFMT = 3, CAF_RADIX, CAF_UNIT, CAF_INTER = 7 }; /* CCA starts alike */
enum { TXP_FROM = 1, TXP_TO, TXP_ALTXT };
enum { FIRST_COEFFICIENT = 2, COEFFICIENTS = 5 }; /* of MCF and LGF */
enum { OCF_NBCHCK = 1, OCF_INTER = 3, OCF_CODIN };
enum { OCP_POS = 1, OCP_TYPE, OCP_LVALU, OCP_HVALU, OCP_RLCHK };
enum {
    PTC_BOOLEAN = 1,
    PTC_ENUMERATED,
    PTC_UNSIGNED,
    PTC_SIGNED,
    PTC_REAL,
    PTC_BITS,
    PTC_OCTETS,
    PTC_TEXT,
    PTC_TIME,
    PTC_SPAN
};

/* 0 if the code gives no fixed length. */
static int64_t length_of(int64_t ptc, int64_t pfc)
{
    static const int64_t LONG_INTEGERS[] = {24, 32, 48, 64}, REALS[] = {0, 32, 64, 32, 48};
    if (ptc == PTC_BOOLEAN)
        return 1;
    if (pfc < 0)
        return 0;
    if (ptc == PTC_ENUMERATED || ptc == PTC_BITS)
        return pfc;
    if (ptc == PTC_UNSIGNED || ptc == PTC_SIGNED)
        return pfc <= 12 ? pfc + 4 : pfc <= 16 ? LONG_INTEGERS[pfc - 13] : 0;
    if (ptc == PTC_REAL)
        return pfc <= 4 ? REALS[pfc] : 0;
    if (ptc == PTC_OCTETS || ptc == PTC_TEXT)
        return 8 * pfc;
    if ((ptc == PTC_TIME || ptc == PTC_SPAN) && pfc >= 3 && pfc <= 18)
        return 8 * (1 + (pfc - 3) / 4 + (pfc - 3) % 4);
    return ptc != PTC_TIME ? 0 : pfc == 1 ? 48 : pfc == 2 || pfc == 30 ? 64 : 0;
}

/* Whole seconds, and then up to three bytes of fraction. */
static void read_time(Import *import, const MibRow *row, int64_t pfc, Item *item)
{
    if (pfc < 3 || pfc > 18) {
        item_keep_raw(import, item, row->place, _("its time is in several parts"));
        return;
    }
    int fine_bits = 8 * (int)((pfc - 3) % 4);
    Polynomial seconds = {.terms = {value_integer(0), value_divide(value_integer(1), value_integer(1 << fine_bits))},
                          .count = 2};
    item->unit = "s";
    if (fine_bits)
        item_convert_polynomial(import, item, row->place, &seconds);
}

bool mib_is_time(const Mib *mib, const MibRow *row, guint field)
{
    int64_t ptc = mib_integer(mib, row, field, 0);
    return ptc == PTC_TIME || ptc == PTC_SPAN;
}

void mib_read_type(const Mib *mib, const MibRow *row, guint field, Item *item)
{
    int64_t ptc = mib_integer(mib, row, field, 0), pfc = mib_integer(mib, row, field + 1, 0);
    item->length = amount_fixed(length_of(ptc, pfc));
    if (ptc == PTC_SIGNED || ptc == PTC_SPAN)
        item->type = FIELD_INT;
    else if (ptc == PTC_REAL)
        item->type = FIELD_FLOAT;
    else if (ptc == PTC_OCTETS || ptc == PTC_TEXT || item->length.constant > 64)
        item->type = ptc == PTC_TEXT ? FIELD_STRING : FIELD_BYTES;
    if (!item->length.constant)
        item->flaw = import_text(mib->import, _("PTC %d with PFC %d gives it no fixed length"), (int)ptc, (int)pfc);
    else if (ptc == PTC_REAL && pfc >= 3)
        item_decode(mib->import, item, row->place, CODE_MIL_1750A);
    else if (mib_is_time(mib, row, field))
        read_time(mib->import, row, pfc, item);
}

void mib_check_order(Item *item)
{
    if (item->order == FIELD_LE && (item->at.bits % 8 || item->length.constant % 8))
        item->flaw = _("it is little-endian, but not whole bytes");
}

void mib_read_curve(const Mib *mib, const MibRow *curve, MibTable points, bool extended, Item *item)
{
    char radix = (char)(mib_letter(curve, CAF_RAWFMT, 'U') == 'U' ? mib_letter(curve, CAF_RADIX, 'D') : 'D');
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Point));
    for (const MibRow *row = mib_find(mib, points, mib_text(curve, 0)); row; row = row->next) {
        Point point = {mib_number(mib, row, points == CAP ? 1 : 2, radix),
                       mib_number(mib, row, points == CAP ? 2 : 1, 'D')};
        g_array_append_val(all, point);
    }
    item_convert_points(mib->import, item, curve->place, all, extended ? CURVE_EXTENDED_LINES : CURVE_LINES);
    item->unit = item->unit[0] ? item->unit : mib_text(curve, CAF_UNIT);
}

static void read_labels(const Mib *mib, const MibRow *set, Item *item)
{
    g_autoptr(GArray) states = g_array_new(FALSE, FALSE, sizeof(State));
    for (const MibRow *row = mib_find(mib, TXP, mib_text(set, 0)); row; row = row->next) {
        State state = {.label = mib_text(row, TXP_ALTXT), .place = row->place};
        if (value_to_integer(mib_number(mib, row, TXP_FROM, 'D'), &state.low) &&
            value_to_integer(mib_number(mib, row, TXP_TO, 'D'), &state.high))
            g_array_append_val(states, state);
        else
            import_lose(mib->import, row->place, "the label '%s' is left out: only whole numbers have labels",
                        state.label);
    }
    item_convert_states(mib->import, item, set->place, states, NULL);
}

static Polynomial read_coefficients(const Mib *mib, const MibRow *row)
{
    Polynomial polynomial = {.count = COEFFICIENTS};
    for (guint i = 0; i < COEFFICIENTS; i++)
        polynomial.terms[i] = mib_text(row, FIRST_COEFFICIENT + i)[0] ? mib_number(mib, row, FIRST_COEFFICIENT + i, 'D')
                                                                      : value_integer(0);
    return polynomial;
}

static void read_calibration(const Mib *mib, const MibRow *row, Item *item)
{
    Import *import = mib->import;
    const char *key = mib_text(row, PCF_CURTX);
    const MibRow *choice = mib_find(mib, CUR, item->name), *curve = mib_find(mib, CAF, key);
    const MibRow *labels = mib_find(mib, TXF, key), *power = mib_find(mib, MCF, key),
                 *logarithm = mib_find(mib, LGF, key);
    /* Textual and numeric calibrations may share a key. */
    if (choice) {
        item_keep_raw(import, item, choice->place, _("another parameter selects its calibration"));
    } else if (labels && (mib_letter(row, PCF_CATEG, 'N') == 'S' || !(curve || power || logarithm))) {
        read_labels(mib, labels, item);
    } else if (curve) {
        /* PCF_INTER counts only in old databases, whose curves lack the column. */
        bool is_old = curve->count <= CAF_INTER;
        mib_read_curve(mib, curve, CAP, mib_letter(is_old ? row : curve, is_old ? PCF_INTER : CAF_INTER, 'F') == 'P',
                       item);
    } else if (power) {
        Polynomial polynomial = read_coefficients(mib, power);
        item_convert_polynomial(import, item, power->place, &polynomial);
    } else if (logarithm) {
        Polynomial polynomial = read_coefficients(mib, logarithm);
        const char *x = import_text(import, "ln(%s)", item->decoding ? item->decoding : "x");
        item_convert_formula(import, item, import_text(import, "1 / (%s)", polynomial_formula(import, &polynomial, x)));
    } else if (key[0]) {
        item_keep_raw(import, item, row->place, import_text(import, _("no table has its calibration %s"), key));
    }
}

/* A number or, where the check is in labels, a label's. No value if it is blank or does not convert. */
static Value check_value(const Mib *mib, const MibRow *checks, const MibRow *row, guint field, const Item *item)
{
    const char *text = mib_text(row, field);
    if (mib_letter(checks, OCF_CODIN, 'R') == 'A')
        return text[0] ? item_raw(mib->import, item, text) : value_none();
    Value value = text[0] ? mib_number(mib, row, field, 'D') : value_none();
    return mib_letter(checks, OCF_INTER, 'U') == 'U' ? item_converted(item, value) : value;
}

static bool is_between(Value value, Value least, Value most)
{
    return value_compare(value, least) != ORDER_LESS && value_compare(value, most) != ORDER_GREATER;
}

/* A curve that turns or is flat can put a raw value on the other side of a converted limit. Tries the neighbours of the
 * raw limits, and steps through the field's range. */
static bool judges_alike(const Item *item, Range raw, Range converted)
{
    enum { STEPS = 256 };
    Field field = item_field(item);
    Value least, most, one = value_integer(1);
    if (!item_is_calibrated(item) || !conversion_range(NULL, &field, &least, &most))
        return true;
    for (int i = -2; i <= STEPS; i++) {
        Value probe = i == -2 ? value_subtract(raw.least, one)
                      : i < 0 ? value_add(raw.most, one)
                              : value_integer(least.integer + (most.integer - least.integer) * i / STEPS);
        Value value =
            value_is_number(probe) && is_between(probe, least, most) ? item_converted(item, probe) : value_none();
        if (value_is_number(value) &&
            is_between(probe, raw.least, raw.most) != is_between(value, converted.least, converted.most))
            return false;
    }
    return true;
}

static const char *add_limits(const Mib *mib, const MibRow *checks, const MibRow *row, const Item *item, Value *least,
                              Value *most)
{
    Value low = check_value(mib, checks, row, OCP_LVALU, item), high = check_value(mib, checks, row, OCP_HVALU, item);
    if ((mib_text(row, OCP_LVALU)[0] && !value_is_number(low)) ||
        (mib_text(row, OCP_HVALU)[0] && !value_is_number(high)))
        return _("its values do not convert");
    if (!value_is_number(low) && !value_is_number(high))
        return _("it has no values");
    if (least->kind != VALUE_NONE || most->kind != VALUE_NONE)
        return _("an earlier row has that level");
    bool is_raw = mib_letter(checks, OCF_INTER, 'U') == 'U' && mib_letter(checks, OCF_CODIN, 'R') != 'A';
    Range raw = {is_raw && value_is_number(low) ? mib_number(mib, row, OCP_LVALU, 'D') : value_none(),
                 is_raw && value_is_number(high) ? mib_number(mib, row, OCP_HVALU, 'D') : value_none()};
    bool falls = is_raw && item_falls(item, value_is_number(low) ? raw.least : raw.most);
    *least = falls ? high : low;
    *most = falls ? low : high;
    if (is_raw && !judges_alike(item, raw, (Range){*least, *most}))
        import_lose(
            mib->import, row->place,
            "these raw limits of %s are converted, and then judge some values differently: its curve turns or is flat",
            item->name);
    return NULL;
}

/* Each row of a status gives one of the values that it may have: a number, or a label with all its numbers. */
static const char *add_expected(const Mib *mib, const MibRow *checks, const MibRow *row, const Item *item,
                                GArray *expected)
{
    if (mib_text(row, OCP_HVALU)[0])
        import_lose_kind(mib->import, row->place, _("OCP_HVALU is left out: a status has only expected values"));
    size_t count = 0, before = expected->len;
    const Label *labels = conversion_labels(item->parsed, &count);
    for (size_t i = 0; i < count && mib_letter(checks, OCF_CODIN, 'R') == 'A'; i++)
        if (g_ascii_strcasecmp(labels[i].name, mib_text(row, OCP_LVALU)) == 0)
            g_array_append_vals(expected, &(State){.low = labels[i].low, .high = labels[i].high}, 1);
    if (expected->len > before)
        return NULL;
    Wide number;
    if (!value_to_integer(check_value(mib, checks, row, OCP_LVALU, item), &number))
        return _("its value is no state");
    g_array_append_vals(expected, &(State){.low = number, .high = number}, 1);
    return NULL;
}

/* False, setting nothing, if the States leave a gap. */
static bool bound_expected(GArray *expected, Value *least, Value *most)
{
    g_array_sort(expected, state_compare);
    const State *all = (const State *)expected->data;
    Wide high = all[0].high;
    for (guint i = 1; i < expected->len; i++) {
        if (all[i].low > high + 1)
            return false;
        high = MAX(high, all[i].high);
    }
    *least = value_integer(all[0].low);
    *most = value_integer(high);
    return true;
}

static void read_level(const Mib *mib, const MibRow *checks, const GPtrArray *rows, const Item *item, char type,
                       Bounds *bounds)
{
    Value *least = &bounds->values[type == 'H' ? RED_LOW : YELLOW_LOW],
          *most = &bounds->values[type == 'H' ? RED_HIGH : YELLOW_HIGH];
    g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(State));
    for (guint i = 0; i < rows->len; i++) {
        const MibRow *row = rows->pdata[i];
        if (mib_letter(row, OCP_TYPE, 'S') != type)
            continue;
        bool is_status = conversion_kind(item->parsed) == CONVERSION_ENUM ||
                         (item->length.constant == 1 && !mib_text(row, OCP_HVALU)[0]);
        const char *flaw = mib_text(row, OCP_RLCHK)[0] ? _("another parameter says when it applies")
                           : is_status                 ? add_expected(mib, checks, row, item, expected)
                                                       : add_limits(mib, checks, row, item, least, most);
        if (flaw)
            import_lose(mib->import, row->place, "this check of %s is left out: %s", item->name, flaw);
    }
    if (expected->len && !bound_expected(expected, least, most))
        import_lose(mib->import, checks->place,
                    type == 'H' ? N_("the hard check of %s is left out: the expected states form no range")
                                : N_("the soft check of %s is left out: the expected states form no range"),
                    item->name);
}

static void read_checks(const Mib *mib, Item *item)
{
    const MibRow *checks = mib_find(mib, OCF, item->name);
    if (!checks)
        return;
    Bounds bounds = {.persistence = mib_integer(mib, checks, OCF_NBCHCK, 1)};
    g_autoptr(GPtrArray) rows = mib_sorted(mib, OCP, item->name, OCP_POS);
    for (guint i = 0; i < rows->len; i++) {
        const MibRow *row = rows->pdata[i];
        if (mib_letter(row, OCP_TYPE, 'S') != 'S' && mib_letter(row, OCP_TYPE, 'S') != 'H')
            import_lose(mib->import, row->place, "this check of %s is left out: it is neither a soft nor a hard limit",
                        item->name);
    }
    read_level(mib, checks, rows, item, 'S', &bounds);
    read_level(mib, checks, rows, item, 'H', &bounds);
    item_add_bounds(mib->import, item, checks->place, bounds);
}

const Item *mib_parameter(const Mib *mib, MibRow *row)
{
    if (row->data)
        return row->data;
    Item *item = row->data = import_alloc(mib->import, sizeof *item);
    *item = (Item){.name = mib_text(row, PCF_NAME),
                   .description = mib_text(row, PCF_DESCR),
                   .unit = mib_text(row, PCF_UNIT),
                   .source = row,
                   .place = row->place,
                   .order = mib_letter(row, PCF_ENDIAN, 'B') == 'L' ? FIELD_LE : FIELD_BE};
    mib_read_type(mib, row, PCF_PTC, item);
    if (item->flaw)
        return item;
    read_calibration(mib, row, item);
    read_checks(mib, item);
    if (mib_text(row, PCF_VALID)[0])
        import_lose(mib->import, row->place, "%s always counts as valid, whatever %s says", item->name,
                    mib_text(row, PCF_VALID));
    return item;
}
