/* XTCE's simple types: encodings and calibrators. */
#include "import/xtce/xtce.h"

#include <string.h>

static Element *own_encoding(const Element *type)
{
    const Element *time = xml_child(type, "Encoding");
    Element *child = (time ? time : type)->child;
    while (child && !g_str_has_suffix(child->name, "DataEncoding"))
        child = child->next;
    return child;
}

Element *xtce_encoding(Xtce *xtce, const Element *type)
{
    Element *chain[IMPORT_MAX_DEPTH];
    int count = 0;
    for (int depth = 0; type && depth < IMPORT_MAX_DEPTH; depth++, type = xtce_base_type(xtce, type))
        if ((chain[count] = own_encoding(type)))
            count++;
    /* With a type left over, the bases may form a ring. */
    for (int i = 0; i < count && (!i || (!type && xml_is(chain[i], chain[0]->name))); i++) {
        chain[i]->seen = true;
        if (i)
            chain[i - 1]->base = chain[i];
    }
    return count ? chain[0] : NULL;
}

/* The significance of each byte in turn, as in "3,2,1,0". */
static char *spell_order(FieldOrder order, int64_t bytes)
{
    GString *text = g_string_new(NULL);
    for (int64_t i = 0; i < bytes && bytes <= 8; i++) {
        int64_t significance[] = {[FIELD_BE] = bytes - 1 - i,
                                  [FIELD_LE] = i,
                                  [FIELD_BE_SWAPPED] = i ^ 1,
                                  [FIELD_LE_SWAPPED] = (bytes - 1 - i) ^ 1};
        g_string_append_printf(text, "%s%d", i ? "," : "", (int)significance[order]);
    }
    return g_string_free(text, FALSE);
}

static bool read_byte_order(const Element *encoding, Item *item)
{
    g_autoptr(GString) order = g_string_new(xml_attribute_or(encoding, "byteOrder", ""));
    g_string_replace(order, " ", "", 0);
    XML_EACH (byte, xml_child(encoding, "ByteOrderList"), "Byte")
        g_string_append_printf(order, "%s%s", order->len ? "," : "", xml_attribute_or(byte, "byteSignificance", "?"));
    if (!order->len || g_str_equal(order->str, "mostSignificantByteFirst"))
        return true;
    item->order = FIELD_LE;
    if (g_str_equal(order->str, "leastSignificantByteFirst"))
        return true;
    for (int each = FIELD_BE; each <= FIELD_LE_SWAPPED; each++) {
        g_autofree char *spelt = spell_order(each, (item->length.constant + 7) / 8);
        item->order = each;
        if (g_str_equal(spelt, order->str))
            return true;
    }
    item->order = FIELD_BE;
    return false;
}

enum { PLAIN = -1 };

/* With the spellings of XTCE 1.1, and those that missions use. */
static const struct {
    const char *name;
    FieldType type;
    int code;
} ENCODINGS[] = {
    {"unsigned", FIELD_UINT, PLAIN},
    {"twosComplement", FIELD_INT, PLAIN},
    {"twosCompliment", FIELD_INT, PLAIN},
    {"signed", FIELD_INT, PLAIN},
    {"signMagnitude", FIELD_UINT, CODE_SIGN_MAGNITUDE},
    {"onesComplement", FIELD_UINT, CODE_ONES_COMPLEMENT},
    {"onesCompliment", FIELD_UINT, CODE_ONES_COMPLEMENT},
    {"BCD", FIELD_UINT, CODE_BCD},
    {"packedBCD", FIELD_UINT, CODE_PACKED_BCD},
    {"IEEE754_1985", FIELD_FLOAT, PLAIN},
    {"IEEE754", FIELD_FLOAT, PLAIN},
    {"IEEE-754", FIELD_FLOAT, PLAIN},
    {"MILSTD_1750A", FIELD_UINT, CODE_MIL_1750A},
    {"MIL-1750A", FIELD_UINT, CODE_MIL_1750A},
};

static void read_number_encoding(Xtce *xtce, const Element *encoding, Item *item)
{
    Import *import = xtce->import;
    bool is_float = xml_is(encoding, "FloatDataEncoding");
    int64_t bits = xtce_integer(xtce, encoding, xml_attribute(encoding, "sizeInBits"), is_float ? 32 : 8);
    item->length = amount_fixed(bits);
    const char *name = xml_attribute_or(encoding, "encoding", is_float ? "IEEE754" : "unsigned");
    size_t i = 0;
    while (i < G_N_ELEMENTS(ENCODINGS) && g_ascii_strcasecmp(ENCODINGS[i].name, name) != 0)
        i++;
    if (!read_byte_order(encoding, item)) {
        item_keep_raw(import, item, encoding->place, _("satrun has no such byte order"));
    } else if (bits > 1 && g_str_equal(xml_attribute_or(encoding, "bitOrder", ""), "leastSignificantBitFirst")) {
        item_keep_raw(import, item, encoding->place, _("its bitOrder is leastSignificantBitFirst"));
    } else if (bits > 64) {
        item_keep_raw(import, item, encoding->place, _("it has more than 64 bits"));
        item->type = FIELD_BYTES;
    } else if (i == G_N_ELEMENTS(ENCODINGS)) {
        item_keep_raw(import, item, encoding->place,
                      import_text(import, _("satrun cannot read the encoding %s"), name));
    } else if (ENCODINGS[i].code != PLAIN || (ENCODINGS[i].type == FIELD_FLOAT && bits == 16)) {
        item_decode(import, item, encoding->place,
                    ENCODINGS[i].code == PLAIN ? CODE_HALF : (NumberCode)ENCODINGS[i].code);
    } else {
        item->type = ENCODINGS[i].type;
    }
}

static void read_polynomial(Xtce *xtce, Element *calibrator, Item *item)
{
    Polynomial polynomial = {0};
    if (xtce_read_terms(calibrator, &polynomial))
        item_convert_polynomial(xtce->import, item, calibrator->place, &polynomial);
    else
        item_keep_raw(xtce->import, item, calibrator->place,
                      _("its polynomial needs numbers, and powers from 0 to 15"));
}

static void read_spline(Xtce *xtce, Element *calibrator, Item *item)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    int64_t order = xtce_integer(xtce, calibrator, xml_attribute(calibrator, "order"), 1);
    bool extended = xml_flag(calibrator, "extrapolate", false), sound = order == 1 || (order == 0 && !extended);
    XML_EACH (node, calibrator, "SplinePoint") {
        Point point = {0};
        sound &= value_parse(xml_attribute_or(node, "raw", ""), &point.raw) &&
                 value_parse(xml_attribute_or(node, "calibrated", ""), &point.value) &&
                 xtce_integer(xtce, node, xml_attribute(node, "order"), 1) <= 1;
        g_array_append_val(points, point);
    }
    if (sound)
        item_convert_points(xtce->import, item, calibrator->place, points,
                            order == 0 ? CURVE_STEPS
                            : extended ? CURVE_EXTENDED_LINES
                                       : CURVE_LINES);
    else
        item_keep_raw(xtce->import, item, calibrator->place,
                      _("its SplineCalibrator is not one of straight lines between numbers"));
}

static void read_calibrator(Xtce *xtce, const Element *encoding, Item *item)
{
    Element *calibrator = xml_child(encoding, "DefaultCalibrator"),
            *contexts = xml_child(encoding, "ContextCalibratorList");
    Element *polynomial = xml_child(calibrator, "PolynomialCalibrator"),
            *spline = xml_child(calibrator, "SplineCalibrator"),
            *math = xml_child(calibrator, "MathOperationCalibrator");
    if (contexts && contexts->child) {
        xtce_read_contexts(xtce, contexts, calibrator, item);
    } else if (polynomial) {
        read_polynomial(xtce, polynomial, item);
    } else if (spline) {
        read_spline(xtce, spline, item);
    } else if (math) {
        xtce_read_math(xtce->import, math, item);
    } else if (calibrator && calibrator->child) {
        const Element *kind = calibrator->child;
        while (kind->next)
            kind = kind->next;
        item_keep_raw(xtce->import, item, kind->place, import_text(xtce->import, _("satrun has no %s"), kind->name));
    }
    if (item->unconverted)
        xml_see_all(calibrator);
}

static void read_time_scale(Xtce *xtce, const Element *type, Item *item)
{
    const Element *time = xtce_type_child(xtce, type, "Encoding");
    if (!time)
        return;
    item->unit = xml_attribute_or(time, "units", "seconds");
    const char *offset = xml_attribute_or(time, "offset", "0"), *scale = xml_attribute_or(time, "scale", "1");
    Polynomial line = {0};
    if (g_str_equal(offset, "0") && g_str_equal(scale, "1"))
        return;
    if (item_is_calibrated(item) || !polynomial_add(&line, 0, offset) || !polynomial_add(&line, 1, scale))
        item_keep_raw(xtce->import, item, time->place, _("its scale and offset cannot be applied"));
    else
        item_convert_polynomial(xtce->import, item, time->place, &line);
}

const char *xtce_unit(Xtce *xtce, const Element *type)
{
    g_autoptr(GString) text = g_string_new(NULL);
    XML_EACH (unit, xtce_type_child(xtce, type, "UnitSet"), "Unit") {
        const char *name = unit->text, *power = xml_attribute_or(unit, "power", "1");
        if (!name || !name[0] || g_str_equal(xml_attribute_or(unit, "form", ""), "raw"))
            continue;
        g_string_append(text->len ? g_string_append_c(text, ' ') : text, name);
        if (g_ascii_strtod(power, NULL) != 1)
            g_string_append_printf(text, "^%s", power);
    }
    return import_copy(xtce->import, text->str, text->len);
}

static void read_text_encoding(Xtce *xtce, const Element *type, const Element *encoding, Item *item)
{
    const char *charset = xml_attribute_or(encoding, "encoding", "UTF-8");
    bool is_text = xml_is(encoding, "StringDataEncoding");
    item->type = is_text ? FIELD_STRING : FIELD_BYTES;
    if (is_text && g_ascii_strcasecmp(charset, "UTF-8") != 0 && g_ascii_strcasecmp(charset, "US-ASCII") != 0)
        item->encoding = charset;
    if (!g_str_has_prefix(type->name, "String") && !g_str_has_prefix(type->name, "Binary"))
        item_keep_raw(xtce->import, item, encoding->place,
                      import_text(xtce->import, _("its %s has a %s"), type->name, encoding->name));
}

static bool gives_fractions(const Item *item)
{
    Wide whole;
    for (int raw = 0; raw <= 2; raw++)
        if (!value_to_integer(item_converted(item, value_integer(raw)), &whole))
            return true;
    return item->type == FIELD_FLOAT;
}

const Item *xtce_simple_type(Xtce *xtce, Element *type, const char *name)
{
    if (type->data)
        return type->data;
    Item *item = type->data = import_alloc(xtce->import, sizeof *item);
    *item = (Item){.name = name, .unit = xtce_unit(xtce, type), .description = xtce_description(type)};
    const Element *encoding = xtce_encoding(xtce, type);
    if (!encoding) {
        item->flaw = import_text(xtce->import, _("its type %s has no encoding"), xtce_name(type));
    } else if (xml_is(encoding, "IntegerDataEncoding") || xml_is(encoding, "FloatDataEncoding")) {
        read_number_encoding(xtce, encoding, item);
        (xml_is(type->parent, "ArgumentTypeSet") ? xtce_read_argument_calibrator : read_calibrator)(xtce, encoding,
                                                                                                    item);
        read_time_scale(xtce, type, item);
        if (xml_is(type, "IntegerParameterType") && gives_fractions(item))
            import_lose_kind(xtce->import, type->place,
                             _("this integer type keeps any fraction that its encoding or calibrator gives"));
        xtce_read_labels(xtce, type, item);
    } else {
        read_text_encoding(xtce, type, encoding, item);
    }
    Element *transform =
        xml_is(type->parent, "ArgumentTypeSet") ? NULL : xml_child(encoding, "FromBinaryTransformAlgorithm");
    if (transform)
        item_keep_raw(xtce->import, item, transform->place,
                      import_text(xtce->import, _("satrun cannot follow its %s"), transform->name));
    xml_see_all(transform);
    if (xml_is(type->parent, "ArgumentTypeSet"))
        xtce_read_valid_ranges(xtce, type, item);
    else
        xtce_read_alarms(xtce, type, item);
    return item;
}
