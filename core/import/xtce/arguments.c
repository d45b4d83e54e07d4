/* Where XTCE's types mean something else in a command than in a packet. */
#include "import/xtce/xtce.h"

#include <string.h>

static void invert_line(Import *import, Item *item, Place place, const Polynomial *line)
{
    Value one = value_integer(1), slope = value_real(value_to_double(value_divide(one, line->terms[1])));
    if (value_same(value_multiply(slope, line->terms[1]), one)) {
        Polynomial inverse = {.terms = {value_multiply(value_negate(line->terms[0]), slope), slope}, .count = 2};
        item_convert_polynomial(import, item, place, &inverse);
        return;
    }
    /* No decimal is exactly a third, but a table can rise by one in three. */
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    for (int sign = -1; sign <= 1; sign += 2) {
        Value end = value_decimal(sign, 20);
        g_array_append_vals(points, &(Point){value_add(line->terms[0], value_multiply(line->terms[1], end)), end}, 1);
    }
    item_convert_points(import, item, place, points, CURVE_LINES);
}

/* False unless it only rises or only falls. */
static bool read_inverse_spline(Xtce *xtce, const Element *spline, GArray *points)
{
    Ordering trend[2] = {0};
    XML_EACH (node, spline, "SplinePoint") {
        Point point = {0};
        if (!value_parse(xml_attribute_or(node, "raw", ""), &point.value) ||
            !value_parse(xml_attribute_or(node, "calibrated", ""), &point.raw) ||
            xtce_integer(xtce, node, xml_attribute(node, "order"), 1) != 1)
            return false;
        if (points->len) {
            Point last = g_array_index(points, Point, points->len - 1);
            Ordering step[2] = {value_compare(point.raw, last.raw), value_compare(point.value, last.value)};
            if (step[0] == ORDER_EQUAL || step[1] == ORDER_EQUAL ||
                (points->len > 1 && (step[0] != trend[0] || step[1] != trend[1])))
                return false;
            memcpy(trend, step, sizeof step);
        }
        g_array_append_val(points, point);
    }
    return xtce_integer(xtce, spline, xml_attribute(spline, "order"), 1) == 1;
}

void xtce_read_argument_calibrator(Xtce *xtce, const Element *encoding, Item *item)
{
    Element *calibrator = xml_child(encoding, "DefaultCalibrator"),
            *contexts = xml_child(encoding, "ContextCalibratorList");
    const Element *polynomial = xml_child(calibrator, "PolynomialCalibrator"),
                  *spline = xml_child(calibrator, "SplineCalibrator");
    xml_see_all(calibrator);
    xml_see_all(contexts);
    Polynomial line = {0};
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    if (item->unconverted)
        item->flaw = _("satrun cannot write its encoding");
    else if (contexts && contexts->child)
        item_keep_raw(xtce->import, item, contexts->place, _("its calibrator depends on a context"));
    else if (polynomial && xtce_read_terms(polynomial, &line) && polynomial_is_line(&line))
        invert_line(xtce->import, item, polynomial->place, &line);
    else if (spline && read_inverse_spline(xtce, spline, points))
        item_convert_points(xtce->import, item, spline->place, points,
                            xml_flag(spline, "extrapolate", false) ? CURVE_EXTENDED_LINES : CURVE_LINES);
    else if (calibrator && calibrator->child)
        item_keep_raw(xtce->import, item, calibrator->place, _("its calibrator has no sure inverse"));
}

const char *xtce_computed_bytes(Import *import, Element *encoding)
{
    const Element *found = xml_child(encoding, "ToBinaryTransformAlgorithm");
    found = found ? found : xml_child(encoding, "ErrorDetectCorrect");
    return found ? import_text(import, _("satrun cannot follow its %s"), found->name) : NULL;
}

/* What stands twice has one value. */
static Item *add_argument(Builder *builder, Item item)
{
    Item *first = g_hash_table_lookup(builder->latest, item.name);
    item.copies = first && item.source && first->source == item.source && !item.fixed ? first : NULL;
    Item *added = layout_add(builder->import, builder->definition, &builder->cursor, &item);
    if (!item.copies)
        g_hash_table_insert(builder->latest, (char *)added->name, added);
    if (item.to_end)
        builder->cursor = (Position){AT_ITEM_END, added, 0};
    builder->has_moved |= item.to_end || item.length.of;
    return added;
}

static const char *read_charset(const Element *type, const Element *encoding, Item *item)
{
    bool is_text = xml_is(encoding, "StringDataEncoding");
    const char *charset = xml_attribute_or(encoding, "encoding", "UTF-8");
    item->encoding = is_text && g_ascii_strcasecmp(charset, "UTF-8") != 0 ? charset : NULL;
    if (!g_str_has_prefix(type->name, is_text ? "String" : "Binary"))
        return _("its type and its encoding are of different kinds");
    if (g_ascii_strcasecmp(charset, "UTF-16") == 0 || g_ascii_strcasecmp(charset, "UTF-32") == 0)
        return _("its character set does not say the byte order");
    return NULL;
}

/* Text or bytes: perhaps its size, then itself, and perhaps a terminator; all within a buffer, if it has one. */
static void add_text(Builder *builder, Item item, const Element *encoding)
{
    Import *import = builder->import;
    Element *size = xml_child(encoding, "SizeInBits") ?: xml_child(encoding, "Variable");
    Element *holder = xml_child(size, "Fixed") ?: size;
    const Element *leading = xml_child(size, "LeadingSize"), *end = xml_child(size, "TerminationChar");
    const Element *dynamic = xml_child(holder, "DynamicValue");
    const char *reference = xml_attribute_or(dynamic ? dynamic->child : NULL, "parameterRef",
                                             xml_attribute(dynamic ? dynamic->child : NULL, "argumentRef"));
    /* Yamcs writes that name, or a size of -1, where the schema demands a size that the value does not have. */
    bool has_buffer = dynamic ? g_strcmp0(reference, "_yamcs_ignore") != 0 : xml_child(holder, "FixedValue") != NULL;
    const char *flaw = has_buffer ? builder_amount(builder, holder, &item.length) : NULL;
    has_buffer &= item.length.of || item.length.constant >= 0;
    xml_see_all(size);
    if (!has_buffer && item.type == FIELD_STRING && !leading && !end)
        flaw = _("nothing says where its text ends");
    const char *terminator = !end || leading ? "" : end->text ? end->text : "00";
    bool is_padded = has_buffer && !item.length.of;
    if (is_padded && item.length.constant % 8)
        flaw = _("strings and bytes have a multiple of 8 bits");
    if (is_padded && terminator[strspn(terminator, "0")])
        flaw = _("its TerminationChar is not NUL");
    Item tag = {.name = import_text(import, "%s_size", item.name), .place = item.place};
    tag.length.constant =
        leading ? xtce_integer(builder->xtce, leading, xml_attribute(leading, "sizeInBitsOfSizeTag"), 16) : 0;
    Item last = {.name = import_text(import, "%s_end", item.name),
                 .place = item.place,
                 .type = FIELD_BYTES,
                 .length = amount_fixed(is_padded ? 0 : 4 * (int64_t)strlen(terminator)),
                 .fixed = true,
                 .fallback = import_text(import, "0x%s", terminator)};
    item.length.constant = has_buffer ? item.length.constant - tag.length.constant - last.length.constant : 0;
    item.to_end = !has_buffer;
    item.flaw = item.flaw ? item.flaw : flaw;
    Item *sizer = leading ? add_argument(builder, tag) : NULL, *text = add_argument(builder, item);
    if (sizer)
        sizer->measure = (Amount){text->copies ? text->copies : text, 8, 0};
    if (last.length.constant)
        add_argument(builder, last);
}

static bool has_range_label(const Item *item)
{
    size_t count = 0;
    const Label *labels = conversion_labels(item->parsed, &count);
    while (count && labels[count - 1].low == labels[count - 1].high)
        count--;
    return count;
}

/* Yamcs sends 0 for a negative number in sign-magnitude, and other systems send the sign. */
static const char *leave_out_negatives(Import *import, Item *item)
{
    Wide sign = (Wide)1 << (item->length.constant - 1);
    size_t count = 0;
    const Label *labels = conversion_labels(item->parsed, &count);
    Value fixed = item->fixed && item->fallback ? item_raw(import, item, item->fallback) : value_none(), least;
    if (item->fixed ? fixed.kind == VALUE_INTEGER && fixed.integer > sign : count && labels[count - 1].high > sign)
        return _("it is negative in sign-magnitude, and systems differ in what they then send");
    if (item->fixed || !item->decoding || !item->parsed ||
        (item->least && value_parse(item->least, &least) && value_to_double(least) >= 0))
        return NULL;
    import_lose(import, item->place,
                "%s takes no negative numbers, as systems differ in how they send them in sign-magnitude; with a "
                "lower min, satrun sends them as XTCE says",
                item->name);
    item->least = "0";
    return NULL;
}

void builder_add_argument(Builder *builder, Item item, const Element *type)
{
    Element *encoding = xtce_encoding(builder->xtce, type);
    bool is_number = xml_is(encoding, "IntegerDataEncoding") || xml_is(encoding, "FloatDataEncoding");
    const char *flaw = xtce_computed_bytes(builder->import, encoding);
    if (!flaw && encoding && !is_number)
        flaw = read_charset(type, encoding, &item);
    bool is_calibrated = xml_child(encoding, "DefaultCalibrator") || xml_child(encoding, "ContextCalibratorList");
    if (!flaw && (is_calibrated || item.unconverted) && !xml_is(type->parent, "ArgumentTypeSet"))
        flaw = _("its type is a parameter's, which does not say how a value becomes raw");
    bool has_labels = is_number && !item.unconverted && xtce_type_child(builder->xtce, type, "EnumerationList");
    if (!flaw && has_labels && conversion_kind(item.parsed) != CONVERSION_ENUM)
        flaw = _("its labels are lost");
    if (!flaw && has_labels && !item.fixed && has_range_label(&item))
        flaw = _("one of its labels stands for several numbers");
    if (!flaw && item.parsed && g_ascii_strcasecmp(xml_attribute_or(encoding, "encoding", ""), "signMagnitude") == 0)
        flaw = leave_out_negatives(builder->import, &item);
    item.flaw = item.flaw ? item.flaw : flaw;
    if (is_number || !encoding)
        add_argument(builder, item);
    else
        add_text(builder, item, encoding);
}
