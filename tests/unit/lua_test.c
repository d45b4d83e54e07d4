#include "support/plugin_bench.h"
#include "support/suite.h"

#include <math.h>

static void expressions_judge_each_packet(void)
{
    static const RuleCase cases[] = {
        {"", "abs(volts * amps - watts) < 0.5", "28,1,0 28,1,28.4 28,2,28", "FTF", "volts = 28, amps = 2, watts = 28"},
        {"b|a", "a > b", "1,2 2,1", "TF", NULL},
        {"b|a", "$1 > $2", "1,2 2,1", "FT", "b = 2, a = 1"},
        {"", "电源.电压 >= 3.3 and `bus amps` < 2", "3.3,1 3.29,1", "TF", "电源.电压 = 3.29, bus amps = 1"},
        {"", "v - before(v) == $level", "5 25 26", "FTF", "before(v) = 5"},
        {"", "state == $mode", "OFF=0 ON=5", "FT", "state = \"ON\", $mode = \"ON\""},
        {"", "state != 1", "ON=1 OFF=0", "FT", NULL},
        {"", "state ~= before(state) and state == 1", "ON=1 ON=1", "FF", NULL},
        {"", "state ~= $level", "ON=20 OFF=0", "FT", NULL},
        {"", "a ~= b and b == 1", "ON=1,ON=1 OFF=0,ON=1", "FT", NULL},
        {"", "state ~= 'OFF' and state ~= $level", "ON=1", "C", "compared with a number"},
        {"", "state:sub(1, 2) == 'OK' || elapsed_s > 1.5", "no OK! no", "FTT", NULL},
        {"", "max(max, type) == 7", "7,3", "T", "max = 7, type = 3"},
        {"", "@pi > pi and math.floor(@pi) == 4", "4.5", "T", NULL},
        {"", "(v > 4 and v * 2 or 0) == 10 -- twice", "5 4", "TF", NULL},
        {"", "a > b", "1,- 2,- end", "UUC", "b has no value"},
        {"", "v > before(v)", "- 2", "CC", "no number for a baseline"},
        {"", "v > 1", "1 2 gap 0", "FTTF", NULL},
        {"", "v ~= 1", "text", "C", "v is text"},
        {"", "v == 1 or v // 0 > 1", "1 2 1", "TCC", "lua:1: attempt to"},
        {"", "v 不小于 2 and v 低于 4", "1 2 3 4", "FTTF", ""},
        {"", "v≥2 and v≤4 and v≠3", "1 2 3 4 5", "FTFTF", ""},
        {"", "v == 1 or (v + 1) .. ''", "1 2", "TC", "must give true or false, but gives a string"},
    };
    CHECK_RULE("lua", "lua", cases);
}

static void not_a_number_satisfies_nothing(void)
{
    static const RuleCase cases[] = {
        {"", "v ~= 5", "nan 1 nan", "NTN", "v = nan"},
        {"", "not (v > 5)", "nan", "N", NULL},
        {"", "sqrt(v) ~= 5", "-1 4", "NT", NULL},
        {"", "not (a / b > 5)", "0,0", "N", "a step of the formula is not a number"},
        {"", "b == 0 or a / b > 5", "0,0", "T", NULL},
    };
    CHECK_RULE("lua", "lua", cases);
}

static void integers_are_exact_at_64_bits(void)
{
    static const RuleCase cases[] = {
        {"", "v == 9007199254740993", "9007199254740992 9007199254740993", "FT", NULL},
        {"", "v == 18446744073709551615", "18446744073709551614 -1 0xFFFFFFFFFFFFFFFF", "FFT",
         "v = 18446744073709551615"},
        {"", "v > 5 and v < 1e30", "0x8000000000000000 5", "TF", NULL},
        {"", "v >= 0xFFFFFFFFFFFFFFFE", "0xFFFFFFFFFFFFFFFD 7 0xFFFFFFFFFFFFFFFE", "FFT", NULL},
        {"", "v - before(v) == 2", "9223372036854775807 9223372036854775809 9223372036854775810", "FTF", NULL},
        {"", "v >> 60 == 15 and v & 0xF000000000000001 == 0xF000000000000000", "0xFFFFFFFFFFFFFFFE", "T", NULL},
        {"", "v % 10 == 5 and v // 10 == 1844674407370955161 and v / 2 > 9e18", "18446744073709551615", "T", NULL},
        {"", "v == -9223372036854775808", "-9223372036854775807 -9223372036854775808", "FT", NULL},
    };
    CHECK_RULE("lua", "lua", cases);
}

static void integers_never_wrap(void)
{
    static const RuleCase cases[] = {
        {"", "v * v < 1000000 * 1000000", "3500000000 5000000000 5", "FFT", NULL},
        {"", "v + 1 > v and v - 1 < v", "9223372036854775807 -9223372036854775808 18446744073709551615", "TTT", NULL},
        {"", "-v == 9223372036854775808 and v // -1 == -v and abs(v) == -v", "-9223372036854775808", "T", NULL},
        {"", "-v < 0 and math.abs(-v) == v and -v % 10 == 5", "18446744073709551615", "T", NULL},
        {"", "v << 63 > 0 and (v << 70) >> 69 == 2 * v and -8 * v >> 1 == -4 * v", "1 3", "TT", NULL},
        {"", "(v * v + 1) - v * v == 1 and v * v % 10 == 9 and sqrt(v * v) > 9e18", "9223372036854775807", "T", NULL},
        {"", "v * v == 1e20 and v * v ~= 1e20 + 1e5 and v * v == 100000000000000000000", "10000000000", "T", NULL},
        {"", "v * v > 0", "18446744073709551615", "C", "more than 127 bits"},
        {"", "v << 127 > 0", "0 1", "FC", "more than 127 bits"},
        {"", "1.0 * v * v * v > 6e57", "18446744073709551615", "T", NULL},
        {"", "v < 0x10000000000000001", "18446744073709551615", "T", NULL},
        {"", "v < 0x100000000000000000000000000000001", NULL, NULL, "more than 127 bits"},
        {"", "v == tonumber('0xFFFFFFFFFFFFFFFF') and v == tonumber('ffffffffffffffff', 16)", "0xFFFFFFFFFFFFFFFF", "T",
         NULL},
        {"", "'9223372036854775807' + v > 0 and tostring(v << 64) .. '' == -v * -(1 << 64) .. ''", "1", "T", NULL},
        {"", "floor(v) == v and round(v) == v and fmod(v, 10) == 5 and ~v == 0", "18446744073709551615", "T", NULL},
        {"", "state > 0", "ALL=18446744073709551615", "T", NULL},
        {"", "v << 64", NULL, NULL, "gives a number"},
        {"", "sum.lua", "0 9223372036854775807 9223372036854775807", "FFT", "18446744073709551614"},
    };
    scratch_file("sum.lua", "local t = {sum = 0}\n"
                            "return function()\n"
                            "  local last <const> = t.sum + 0\n"
                            "  (function(...) t['sum'] = last + ... end)(v, 5)\n"
                            "  return t.sum > 1 << 63, '' .. t.sum\n"
                            "end\n");
    CHECK_RULE("lua", "lua", cases);
}

/* Operators become calls, which must group as Lua's own do. */
static void operators_keep_their_precedence(void)
{
    static const RuleCase cases[] = {
        {"", "-v ^ 2 == -9 and 2 ^ -v == 0.125 and - -v == 3 and 2 ^ v ^ 2 == 512", "3", "T", NULL},
        {"", "10 - v - 2 == 5 and 100 // v // 2 == 16 and 2 + v * 4 == 14 and v * 4 % 5 * v == 6", "3", "T", NULL},
        {"", "1 << v + 1 == 16 and v << 1 << 1 | 1 == 13 and 1 .. v + 1 == '14' and -v // 2 == -2", "3", "T", NULL},
        {"", "#{v + 1, -v} * v == 6 and ({v - 1})[v - 2] * v == 6 and 1 + modf(v + 0.5) == 4", "3", "T", NULL},
        {"", "v / 2 * v == 4.5 and before(v) * -before(v) == -9 and ('ab'):len() * v == 6", "3", "T", NULL},
    };
    CHECK_RULE("lua", "lua", cases);
}

static void mistakes_are_refused_at_load(void)
{
    static const RuleCase cases[] = {
        {"", "v > 0 or sqr(v) > 1", NULL, NULL, "no function 'sqr'"},
        {"", "v > 0 or math.flor(v) > 1", NULL, NULL, "no 'math.flor'"},
        {"", "v > $levl", NULL, NULL, "no argument 'levl'"},
        {"v", "$2 > 1", NULL, NULL, "`parameter` has 1 names"},
        {"", "before(v + 1) > v", NULL, NULL, "name of one parameter"},
        {"", "v - 3", NULL, NULL, "true or false"},
        {"", "v不小于3", NULL, NULL, "write a space before and after"},
        {"", "flag and v > 3", NULL, NULL, "'flag' is used as a condition"},
        {"", "v > 3 or (flags & 4) and v > 1", NULL, NULL, "'flags' is used as a condition"},
        {"", "v > 3 and flag", NULL, NULL, "'flag' is used as a condition"},
        {"", "not flag", NULL, NULL, "used as a condition"},
        {"", "v == 'ON' or v == 1", NULL, NULL, "both text and a number"},
        {"", "v = 3", NULL, NULL, "write == to compare"},
        {"", "abs(v - 3,3) < 1", NULL, NULL, "decimal point"},
        {"", "v > 3--1", NULL, NULL, "starts a comment"},
        {"", "v > 3) or (true", NULL, NULL, "near ')'"},
        {"", "v >", NULL, NULL, "unexpected symbol"},
        {"v", "1 < 2", NULL, NULL, "reads no parameter"},
        {"v", "", NULL, NULL, "needs an expression"},
        {"", "os.execute('true') and v > 1", NULL, NULL, "no function 'os.execute'"},
        {"", "io.open('x') and v > 1", NULL, NULL, "no function 'io.open'"},
        {"", "load('return 1')() == v", NULL, NULL, "no function 'load'"},
        {"", "pcall(abs, v)", NULL, NULL, "no function 'pcall'"},
        {"", "string.rep('x', v) == ''", NULL, NULL, "no 'string.rep'"},
    };
    CHECK_RULE("lua", "lua", cases);
}

static void check_traits(const char *setting, const char *inputs, const char *labels)
{
    g_auto(PluginBench) bench = bench_start("[lua]");
    const PluginUse *use = bench_use_rule(&bench, "lua", "", setting);
    ASSERT_TEXT(bench_faults(&bench), "");
    const PluginTraits *traits = plugin_use_traits(use);
    g_autoptr(GString) names = g_string_new(NULL);
    CU_ASSERT_FATAL(traits->verified);
    for (size_t i = 0; i < traits->input_count; i++)
        g_string_append_printf(names, "%s%s", i ? " " : "", traits->inputs[i]);
    ASSERT_TEXT(names->str, inputs);
    g_autofree char *seen = g_strjoinv(" ", (char **)traits->labels);
    ASSERT_TEXT(seen, labels);
    CU_ASSERT_EQUAL(traits->needs_baseline, strstr(setting, "before(") != NULL);
}

/* satrun refuses those that the dictionary lacks. */
static void every_free_name_is_asked_for_even_in_a_dead_branch(void)
{
    check_traits("true or typo ~= 0", "typo", "");
    check_traits("before(POWER.mode) == 'OFF' and \"SAF\\x45\" == POWER.mode", "POWER.mode", "OFF SAFE");
    scratch_file("names.lua", "local state, 峰值 = {min = 0, seen = {}}, 0 -- commented\n"
                              "local function helper(a) return min(a, state.min) + inner end --[==[ long ]==]\n"
                              "return function()\n"
                              "  for i, each in ipairs(state.seen) do 峰值 = each + i end\n"
                              "  do local scoped = 1 end\n"
                              "  if false then return scoped > EPS.cell.volts, 'quoted name' end\n"
                              "  return helper(1) > 0\n"
                              "end\n");
    check_traits("names.lua", "inner scoped EPS.cell.volts", "");
}

static void scripts_keep_state_for_one_window(void)
{
    static const RuleCase cases[] = {
        {"", "peak.lua", "99 1 5 2 11 2", "UUUTFF", "peak 11 in 5 packets"},
        {"", "peak.lua", "1 1 1 end", "UUUC", "still undecided"},
        {"", "peak.lua", "1 1 1 1 gap 1", "UUUTCC", "gap at 4 s"},
        {"", "silent.lua", "1 2", "TC", "but gives nil"},
        {"", "spin.lua", "1 2", "TC", "spin.lua:2: stopped after 1000000 steps"},
        {"", "hog.lua", "1 2", "TC", "not enough memory"},
        {"", "deep.lua", "1 2", "TC", NULL},
        {"", "global.lua", NULL, NULL, "global.lua:2: it sets 'count', which is not `local`"},
        {"", "several.lua", NULL, NULL, "const variable 'a'"},
        {"", "flat.lua", NULL, NULL, "must end with `return function()"},
        {"", "endless.lua", NULL, NULL, "stopped after"},
        {"", "broken.lua", NULL, NULL, "broken.lua:3:"},
        {"", "huge.lua", NULL, NULL, "at most 64 KiB"},
        {"", "absent.lua", NULL, NULL, "No such file"},
    };
    g_autofree char *spaces = g_strnfill(64 * 1024 + 1, ' ');
    scratch_file("peak.lua", "\xEF\xBB\xBFlocal peak, count = 0, 0\r\nreturn function()\r\n"
                             "  peak, count = max(peak, amps), count + 1\r\n"
                             "  if count < 3 then return undecided end\r\n"
                             "  return peak < 10, ('peak %g in %d packets'):format(peak, count)\r\nend\r\n");
    scratch_file("silent.lua", "return function() if v == 1 then return true end end");
    scratch_file("spin.lua", "return function()\nwhile v > 1 do end return true end");
    scratch_file("hog.lua", "return function() local s = 'x' while v > 1 do s = s .. s end return true end");
    scratch_file("deep.lua", "local function f() return v == 1 or not f() end return f");
    scratch_file("global.lua", "return function()\ncount = v return true end");
    scratch_file("several.lua", "return function() local b a, b = 1, v return true end");
    scratch_file("flat.lua", "return v > 1");
    scratch_file("endless.lua", "while true do end return function() return v > 1 end");
    scratch_file("broken.lua", "return function()\n  return v >\nend");
    scratch_file("huge.lua", spaces);
    CHECK_RULE("lua", "lua", cases);
}

static void too_many_names_or_operators_are_refused(void)
{
    g_autoptr(GString) sum = g_string_new("0 < 0");
    for (int i = 0; i <= 150; i++)
        g_string_append_printf(sum, " + p%d", i);
    g_autofree char *longest = g_strndup(sum->str, sum->len - strlen(" + p150"));
    g_autoptr(GString) chain = g_string_new("0 < v");
    for (int i = 0; i < 250; i++)
        g_string_append(chain, " + v");
    const RuleCase cases[] = {{"", sum->str, NULL, NULL, "more than 150"},
                              {"", chain->str, NULL, NULL, "too many operators in a row"}};
    g_auto(PluginBench) bench = bench_start("[lua]");
    bench_use_rule(&bench, "lua", "", longest);
    ASSERT_TEXT(bench_faults(&bench), "");
    CHECK_RULE("lua", "lua", cases);
}

/* The result as text, or the reason why there is none. */
static void check_conversion(const char *setting, Value raw, const char *wanted, bool refused)
{
    g_auto(PluginBench) bench = bench_start("[lua]");
    PluginUse *use = host_use_conversion(bench.host, bench.place, "lua", setting);
    const char *faults = bench_faults(&bench);
    g_autoptr(GError) error = NULL;
    Value value = value_none();
    if (!*faults && !plugin_convert(use, raw, &value, &error))
        faults = error->message;
    g_autofree char *text = value_to_text(value);
    if (refused)
        ASSERT_CONTAINS(faults, wanted);
    else
        ASSERT_TEXT(*faults ? faults : text, wanted);
}

static void conversions_give_numbers(void)
{
    /* The Steinhart-Hart coefficients of a 10 kilohm thermistor, which has that resistance at 25 degrees. */
    check_conversion("round(1 / (1.129148e-3 + 2.34125e-4 * ln(x) + 8.76741e-8 * ln(x)^3) - 273.15, 2)",
                     value_integer(10000), "25", false);
    check_conversion("iif(((x .gt. 4) .AND. (x .lt. 3811)), LN(X/100), 999)", value_integer(100), "0", false);
    check_conversion("iif(((x .gt. 4) .AND. (x .lt. 3811)), LN(x/100), 999)", value_integer(0), "999", false);
    check_conversion("raw * 0.01", value_integer(330), "3.3", false);
    check_conversion("log10(x) + x // 999", value_integer(1000), "4", false);
    check_conversion("x - 1", value_integer(UINT64_MAX), "18446744073709551614", false);
    check_conversion("x * 1000000000 + 1", value_integer(1800000000), "1800000000000000001", false);
    check_conversion("string.unpack('<i2', x, 2)", value_bytes((Bytes){(const uint8_t *)"\0\xFE\xFF", 3}), "-2", false);
    check_conversion("x * x", value_integer(UINT32_MAX), "18446744065119617025", false);
    check_conversion("x * 1000000000000", value_integer(100000000), "100000000000000000000", false);
    check_conversion("x * x", value_integer(UINT64_MAX), "more than 127 bits", true);
    check_conversion("select(2, string.unpack('>b xI8', x))",
                     value_bytes((Bytes){(const uint8_t *)"\1\0\x80\0\0\0\0\0\0\0", 10}), "9223372036854775808", false);
    scratch_file("gains.lua", "local gains = {1.5, 2.5}\nreturn function() return gains[x] end");
    check_conversion("gains.lua", value_integer(2), "2.5", false);
    check_conversion("gains.lua", value_integer(3), "nan", false);
}

static void conversions_give_nan_outside_their_range(void)
{
    check_conversion("ln(x)", value_integer(-1), "nan", false);
    check_conversion("max(0, sqrt(x))", value_integer(-1), "nan", false);
    check_conversion("5 // x", value_integer(0), "nan", false);
    check_conversion("x < 9 and x or nan", value_integer(9), "nan", false);
    check_conversion("x > 0 and 1 or 0", value_real(NAN), "nan", false);
}

/* These share their low bits, by which results are remembered. */
static void a_remembered_result_is_never_that_of_another_value(void)
{
    const Wide raws[] = {0, 256, 0, -256, (Wide)UINT64_MAX - 255, -256, 256, 256};
    g_auto(PluginBench) bench = bench_start("[lua]");
    PluginUse *use = host_use_conversion(bench.host, bench.place, "lua", "x > 256 and 0.5 or x + 1");
    for (size_t i = 0; i < G_N_ELEMENTS(raws); i++) {
        Value value = value_none();
        plugin_convert(use, value_integer(raws[i]), &value, NULL);
        CU_ASSERT(value_same(value, raws[i] > 256 ? value_real(0.5) : value_integer(raws[i] + 1)));
    }
}

static void append_arithmetic(GString *text, GRand *random, int depth)
{
    static const char *const OPERANDS[] = {"x", "x", "raw", "0", "2", "3", "0.1", "1e3", "3000000000", "0x10"};
    static const char *const OPENINGS[] = {"(", "(", "(", " -(", "ln(", "log10(", "exp(", "sqrt("};
    for (int left = g_rand_int_range(random, 1, 4); left--;) {
        g_string_append(text, g_rand_int_range(random, 0, 5) ? " " : " - ");
        if (depth && !g_rand_int_range(random, 0, 3)) {
            g_string_append(text, OPENINGS[g_rand_int_range(random, 0, G_N_ELEMENTS(OPENINGS))]);
            append_arithmetic(text, random, depth - 1);
            g_string_append_c(text, ')');
        } else {
            g_string_append(text, OPERANDS[g_rand_int_range(random, 0, G_N_ELEMENTS(OPERANDS))]);
        }
        if (left)
            g_string_append_printf(text, " %c", "++--**/^"[g_rand_int_range(random, 0, 8)]);
    }
}

/* Inside `select`, an expression is left to Lua. */
static void plain_arithmetic_gives_what_lua_gives(void)
{
    const Value raws[] = {value_integer(0),         value_integer(-7),         value_integer(UINT32_MAX),
                          value_integer(INT64_MAX), value_integer(UINT64_MAX), value_real(-2.5),
                          value_real(1e300),        value_real(INFINITY),      value_real(NAN)};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_auto(PluginBench) bench = bench_start("[lua]");
    PluginUse *uses[300][2];
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        g_autoptr(GString) text = g_string_new(i % 2 ? "x *" : "0 * x +");
        append_arithmetic(text, random, 2);
        uses[i][0] = host_use_conversion(bench.host, bench.place, "lua", g_intern_string(text->str));
        g_string_append_c(g_string_prepend(text, "select(1, "), ')');
        uses[i][1] = host_use_conversion(bench.host, bench.place, "lua", g_intern_string(text->str));
    }
    ASSERT_TEXT(bench_faults(&bench), "");
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        for (size_t r = 0; r < G_N_ELEMENTS(raws); r++) {
            Value quick = value_none(), slow = value_none();
            CU_ASSERT_EQUAL(plugin_convert(uses[i][0], raws[r], &quick, NULL),
                            plugin_convert(uses[i][1], raws[r], &slow, NULL));
            g_autofree char *got = value_to_text(quick), *wanted = value_to_text(slow);
            ASSERT_TEXT(got, wanted);
            CU_ASSERT_EQUAL(quick.kind, slow.kind);
        }
}

static void bad_conversions_are_refused(void)
{
    check_conversion("x > 9e9 and y or x", value_integer(1), "unknown name 'y'", true);
    check_conversion("x > 1", value_integer(1), "must give a number, but gives a boolean", true);
    check_conversion("math.random() + x", value_integer(1), "no 'math.random'", true);
    check_conversion("2 + 2", value_integer(1), "does not use x", true);
    check_conversion("x + sqrt()", value_integer(1), "bad argument", true);
    scratch_file("stuck.lua", "return function() while x == 7 do end return x + 1 end");
    check_conversion("stuck.lua", value_integer(7), "stopped after", true);
}

SUITE(TEST(expressions_judge_each_packet), TEST(not_a_number_satisfies_nothing), TEST(integers_are_exact_at_64_bits),
      TEST(integers_never_wrap), TEST(operators_keep_their_precedence), TEST(mistakes_are_refused_at_load),
      TEST(every_free_name_is_asked_for_even_in_a_dead_branch), TEST(scripts_keep_state_for_one_window),
      TEST(too_many_names_or_operators_are_refused), TEST(conversions_give_numbers),
      TEST(conversions_give_nan_outside_their_range), TEST(a_remembered_result_is_never_that_of_another_value),
      TEST(plain_arithmetic_gives_what_lua_gives), TEST(bad_conversions_are_refused))
