#include "expression/expression.h"
#include "support/suite.h"

static const char *const NAMES[][2] = {
    {"$a", "0.1"},   {"$n", "7"},      {"$zero", "0"}, {"$name", "EVS"}, {"$row.low volts", "24"}, {"$code", "0012"},
    {"$温度", "20"}, {"$unset", NULL}, {"@bus", "28"}, {"@bus-1", "5"},  {"@EPS.in/out", "3"},     {"@cell 2", "4"},
};

static bool find(G_GNUC_UNUSED void *context, char sign, const char *name, Reference *reference)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(NAMES); i++)
        if (NAMES[i][0][0] == sign && g_str_equal(NAMES[i][0] + 1, name)) {
            *reference = (Reference){.kind = sign == '$' ? REFERENCE_VARIABLE : REFERENCE_PARAMETER, .index = i};
            return true;
        }
    return false;
}

static void report(G_GNUC_UNUSED void *context, Cell cell, char sign, const char *name)
{
    cell_fault(cell, "unknown %c%s", sign, name);
}

static Datum read_name(void *input, const Reference *reference)
{
    Datum datum = {0};
    const char *text = reference->kind == REFERENCE_NOW ? "1000.5" : NAMES[reference->index][1];
    if (text)
        datum_read((Cell){input, NOWHERE, "", text, false}, false, &datum);
    return datum;
}

typedef struct {
    DatumType type;
    bool decimal_comma, without_variables;
} Setting;

/* The value, "literal", or the fault after "load: " or "run: ". */
static const char *outcome(Input *input, Setting setting, const char *text)
{
    const ExpressionNames names = {NULL, find, report, !setting.without_variables, NULL};
    const Evaluation evaluation = {read_name, input, scratch_of(input)};
    Cell cell = {input, {"folder/p.csv", 1}, "value", text, setting.decimal_comma};
    const Expression *expression = NULL;
    input_supply(input, "folder/my (1).bin", (Bytes){(const uint8_t *)"123456789", 9});
    if (setting.type == DATUM_ANY ? !(expression = expression_read_any(cell, false, &names))
                                  : !expression_read(cell, setting.type, &names, &expression))
        return input_own(input, g_strconcat("load: ", input_own(input, input_messages(input), g_free), NULL), g_free);
    if (!expression)
        return "literal";
    g_autoptr(GError) error = NULL;
    Datum direct, after_binding;
    if (!expression_evaluate(expression, &evaluation, &direct, &error))
        return input_own(input, g_strconcat("run: ", error->message, NULL), g_free);
    const Expression *bound = expression_bind(expression, REFERENCE_VARIABLE, &evaluation, NULL);
    CU_ASSERT(bound && !(expression_reads(bound) & REFERENCE_VARIABLE) &&
              expression_evaluate(bound, &evaluation, &after_binding, NULL) &&
              value_same(direct.value, after_binding.value));
    return input_own(input, datum_to_text(direct), g_free);
}

/* A fault is given as "load", "run" and a part of its text. */
static void try_examples(Setting setting, const char *const (*examples)[3])
{
    for (; (*examples)[0]; examples++) {
        g_autoptr(Input) input = input_new();
        const char *got = outcome(input, setting, (*examples)[0]), *part = (*examples)[2];
        g_autofree char *start = g_strndup(got, part ? strlen((*examples)[1]) : strlen(got));
        ASSERT_TEXT(start, (*examples)[1]);
        if (part)
            ASSERT_CONTAINS(got, part);
    }
}

#define TRY(setting, ...) try_examples(setting, (const char *const[][3]){__VA_ARGS__, {0}})
static const Setting NUMBER = {.type = DATUM_NUMBER}, TEXT = {.type = DATUM_TEXT}, BYTES = {.type = DATUM_BYTES},
                     ANY = {.type = DATUM_ANY};

static void arithmetic_is_exact(void)
{
    TRY(NUMBER, {"$a+0.2", "0.3"}, {"2+3*4", "14"}, {"(2+3)*4", "20"}, {"10-2-3", "5"}, {"-$n*-2", "14"},
        {"7/2", "3.5"}, {"-7%3", "2"}, {"7%-3", "-2"}, {"5.5%2", "1.5"}, {"0xFF+1", "256"}, {"0x1E+1", "31"},
        {"1e-3*2", "0.002"}, {"0xFFFFFFFFFFFFFFFF+1", "18446744073709551616"}, {"-$zero", "0"},
        {"（＄n＋１）×２÷4 − 1", "3"}, {"$温度+1", "21"}, {"now()-0.5", "1000"});
}

static void functions(void)
{
    TRY(NUMBER, {"abs(-2.5)", "2.5"}, {"sign(-$n)", "-1"}, {"pow(1.1|2)", "1.21"}, {"pow(2|-2)", "0.25"},
        {"pow(9|0.5)", "3"}, {"sqrt(6.25)", "2.5"}, {"round(ln(exp(2))+log10(100)+cos(0)|9)", "5"},
        {"round(4*atan(1)|5)", "3.14159"}, {"round(1/3%3600|9)", "0.333333333"}, {"min(3|$n|-1|2)", "-1"},
        {"MAX(3|$n)", "7"}, {"round(2.5)", "3"}, {"round(-2.5)", "-3"}, {"round(1.2345|2)", "1.23"},
        {"round(1250|-2)", "1300"}, {"floor(-0.1)", "-1"}, {"ceil(1e-60)", "1"}, {"bit_and(0xF0|0x3C)", "48"},
        {"bit_or(1|2|8)", "11"}, {"shift(1|64)", "18446744073709551616"}, {"shift(-8|-1)", "-4"},
        {"size(file(my (1).bin))", "9"}, {"crc16(file(\"my (1).bin\"))", "10673"},
        {"crc32(\"123456789\")", "3421780262"}, {"size($code)", "4"}, {"size(hex($code))", "2"});
    TRY(BYTES, {"slice(file(my (1).bin)|7|2)", "3839"}, {"hex(A5 01)", "A501"}, {"slice(hex(00)|1|0)", ""});
}

static void the_longest_name_wins(void)
{
    TRY(NUMBER, {"@bus-1", "5"}, {"@bus - 1", "27"}, {"@bus-2", "26"}, {"@bus-1-1", "4"}, {"@bus-10", "18"},
        {"@EPS.in/out/2", "1.5"}, {"@cell 2*2", "8"}, {"$row.low volts+1", "25"}, {"$nn", "load", "unknown $nn"},
        {"@bus.x", "load", "unknown @bus.x"});
}

static void a_literal_stays_one(void)
{
    TRY(NUMBER, {"-5", "literal"}, {"1e-3", "literal"}, {"1 234", "literal"}, {"1,234.5", "literal"},
        {"－５", "literal"}, {"SAFE-MODE", "literal"}, {"5 V", "literal"}, {"5 m/s", "literal"}, {"N/A", "literal"},
        {"2027-01-31", "load", "a date"}, {"1/31/27", "load", "a date"}, {"2027 - 1 - 31", "1995"},
        {"28+-0.5", "load", "a tolerance"}, {"28+0.5/-0.3", "load", "a tolerance"}, {"5%", "load", "missing"});
    TRY(TEXT, {"1+1", "literal"}, {"a@b.org", "literal"}, {"max(1|2)", "literal"}, {"costs $5", "literal"},
        {"/cf/$name.tbl", "/cf/EVS.tbl"}, {"$n+1", "7+1"}, {"$code", "0012"}, {"$nmae", "load", "unknown $nmae"});
    TRY(((Setting){DATUM_TEXT, .without_variables = true}), {"$GPGGA,1", "literal"}, {"@home", "literal"});
    TRY(BYTES, {"1E05", "literal"}, {"A5-01", "literal"}, {"12+34", "literal"});
    TRY(ANY, {"SN-0102", "SN-0102"}, {"2027-01-31", "2027-01-31"}, {"123-456", "123-456"}, {"1.10", "1.10"},
        {"1E9999", "1E9999"}, {"2*3", "6"}, {"$name.log", "EVS.log"}, {"\"$name\"", "$name"}, {"12:30", "12:30"},
        {"1.23457E+11", "load", "drops digits"});
}

static void decimal_commas(void)
{
    TRY(((Setting){DATUM_NUMBER, .decimal_comma = true}), {"$n*0,5", "3.5"}, {"max(1,5|0.5)", "1.5"},
        {"$n*1.234", "load", "ambiguous"}, {"max(1,5)", "load", "write max(number|number)"});
    TRY(NUMBER, {"$n*0,5", "load", "with a point"}, {"max($n, 5)", "load", "have | between"});
}

static void faults_are_found_as_early_as_they_can_be(void)
{
    TRY(NUMBER, {"$n/0", "load", "p.csv:1: value '$n/0': division by zero"}, {"$n%(1-1)", "load", "by zero"},
        {"$n/$zero", "run", "division by zero"}, {"$name+1", "run", "$name: 'EVS' is not a number"},
        {"$unset", "run", "$unset has no value"}, {"1e300*1e300", "load", "too large"},
        {"1e-300*1e-300", "load", "too small"}, {"shift($n|126)", "run", "more than 38 digits"},
        {"1e60%7", "load", "more than 38 digits"}, {"sqrt(-$n)", "run", "sqrt has no result"},
        {"pow($zero|-1)", "run", "division by zero"}, {"pow($n|1000)", "run", "too large"},
        {"bit_and($a|1)", "run", "0.1 is not a whole number"},
        {"slice($name|2|2)", "run", "does not lie within the 3 bytes"}, {"size($n+1)", "load", "text or bytes"},
        {"rond($n)", "load", "did you mean 'round'"}, {"($n", "load", ") is missing"}, {"$n 2", "load", "an operator"},
        {"n+$n", "load", "write $ before a variable"}, {"size(file(none))", "load", "cannot read"},
        {"size(file($name))", "load", "before the run"}, {"abs(1|2)", "load", "write abs(number)"});
}

static void limits_are_refused(void)
{
    g_autoptr(GString) deep = g_string_new("$n"), wide = g_string_new("$n");
    for (int i = 0; i < EXPRESSION_MOST_DEPTH; i++)
        g_string_append_c(g_string_prepend_c(deep, '('), ')');
    for (int i = 0; i < EXPRESSION_MOST_PARTS; i++)
        g_string_append(wide, "+1");
    TRY(NUMBER, {deep->str, "7"}, {wide->str, "263"});
    g_string_append_c(g_string_prepend_c(deep, '('), ')');
    g_string_append(wide, "+1");
    TRY(NUMBER, {deep->str, "load", "nest more than 32"}, {wide->str, "load", "more than 256 operators"});
}

static void a_description_never_fails(void)
{
    g_autoptr(Input) input = input_new();
    const ExpressionNames names = {NULL, find, report, false, NULL};
    Cell cell = {input, NOWHERE, "description", "$n V, $unset, $other, $5 and $name.", false};
    Datum filled = {0};
    CU_ASSERT(expression_evaluate(expression_read_prose(cell, &names),
                                  &(Evaluation){read_name, input, scratch_of(input)}, &filled, NULL));
    ASSERT_TEXT(input_own(input, datum_to_text(filled), g_free), "7 V, $unset, $other, $5 and EVS.");
    CU_ASSERT_PTR_NULL(expression_read_prose(cell_with(cell, "costs $5"), &names));
    CU_ASSERT_EQUAL(input_fault_count(input), 0);
}

SUITE(TEST(arithmetic_is_exact), TEST(functions), TEST(the_longest_name_wins), TEST(a_literal_stays_one),
      TEST(decimal_commas), TEST(faults_are_found_as_early_as_they_can_be), TEST(limits_are_refused),
      TEST(a_description_never_fails))
