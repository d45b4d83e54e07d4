#include "input/cell.h"
#include "input/keywords.h"
#include "input/text.h"
#include "support/suite.h"

typedef bool Reader(Cell cell, GString *out);

typedef struct {
    const char *text;
    const char *wanted; /* all of the result or, after a `!`, part of the fault */
} Example;

static void try_examples(Reader *reader, bool decimal_comma, const Example *examples)
{
    for (; examples->text; examples++) {
        g_autoptr(Input) input = input_new();
        g_autoptr(GString) out = g_string_new(NULL);
        bool read = reader((Cell){input, {"f", 1}, "c", examples->text, decimal_comma}, out);
        g_autofree char *messages = input_messages(input);
        CU_ASSERT_EQUAL(read, !messages[0]);
        if (examples->wanted[0] == '!')
            ASSERT_CONTAINS(messages, examples->wanted + 1);
        else
            ASSERT_TEXT(read ? out->str : messages, examples->wanted);
    }
}

#define TRY(reader, decimal_comma, ...) try_examples(reader, decimal_comma, (const Example[]){__VA_ARGS__, {0}})

static bool read_value(Cell cell, GString *out)
{
    Value value = value_none();
    bool read = cell_value(cell, false, &value);
    value_append(out, value);
    return read;
}

static void numbers(void)
{
    TRY(read_value, false, {"", ""}, {"+.5", "0.5"}, {"-0x10", "-16"}, {"1.234", "1.234"}, {"1,234.5", "1234.5"},
        {"1,234,567", "1234567"}, {"1\u202F234", "1234"}, {"1'234.5", "1234.5"}, {"\u22125", "-5"},
        {"18446744073709551615", "18446744073709551615"}, {"1,234", "!ambiguous"}, {"0,5", "!with a point"},
        {"1.234.567", "!not a number"}, {"1 2", "!not a number"}, {"3 V", "!f:1: c '3 V': not a number"},
        {"nan", "!not a number"}, {"1e", "!not a number"}, {".", "!not a number"}, {"1e999", "!too large"});
    TRY(read_value, true, {"0,5", "0.5"}, {"0.5", "0.5"}, {"1,234", "1.234"}, {"0.234", "0.234"}, {"1.234,5", "1234.5"},
        {"1,5E-01", "0.15"}, {"1.234", "!ambiguous"}, {"1,234,567", "!not a number"});
}

static bool read_integer(Cell cell, GString *out)
{
    int64_t value = 7;
    bool read = cell_integer(cell, -1, INT64_MAX, &value);
    g_string_printf(out, "%" G_GINT64_FORMAT, value);
    return read;
}

static void integers(void)
{
    TRY(read_integer, false, {"", "7"}, {"010", "10"}, {"0XfF", "255"}, {"8.0", "8"}, {"1e3", "1000"}, {"-1", "-1"},
        {"9223372036854775807", "9223372036854775807"}, {"9223372036854775808", "!not a whole number from -1"},
        {"-2", "!not a whole"}, {"1.5", "!not a whole"}, {"1.23457E+11", "!spreadsheet drops digits"});
    TRY(read_integer, true, {"8,00", "8"}, {"1,000", "!ambiguous"}, {"1.000", "!ambiguous"});
}

static bool read_seconds(Cell cell, GString *out)
{
    Nanos value = 0;
    bool read = cell_seconds(cell, &value);
    g_string_printf(out, "%" G_GINT64_FORMAT, value);
    return read;
}

static void seconds(void)
{
    TRY(read_seconds, false, {"0.3", "300000000"}, {"-1", "!not from 0"}, {"1e30", "!not from 0"},
        {"soon", "!not a number of seconds"}, {"500 ms", "500000000"}, {"8s", "8000000000"}, {"1.5 MIN", "90000000000"},
        {"2 h", "7200000000000"}, {"３ 秒", "3000000000"}, {"0x1F", "31000000000"}, {"5 m", "!such as 500 ms"},
        {"ms", "!such as 500 ms"}, {"1 h 30 min", "!such as"}, {"99999 h", "!not from 0"});
    TRY(read_seconds, true, {"0,5 min", "30000000000"}, {"1.500 ms", "!ambiguous"});
}

static bool read_hex(Cell cell, GString *out)
{
    Bytes bytes = {0};
    bool read = cell_hex(cell, &bytes);
    text_append_hex(out, bytes);
    return read;
}

static void hex_data(void)
{
    TRY(read_hex, false, {"a501Ff", "A5 01 FF"}, {"0x00 0x1e\n02", "00 1E 02"}, {"1E05", "1E 05"},
        {"1.00E+05", "!a spreadsheet may"}, {"100", "!odd number of hex digits; a spreadsheet"}, {"1 2", "!odd number"},
        {"0x", "!not hex"}, {"GG", "!not hex"});
}

static bool read_keyword(Cell cell, GString *out)
{
    static const char *const WORDS[] = {"abort", "abort_all", NULL};
    int index = 0;
    bool read = cell_keyword(cell, WORDS, &index);
    g_string_assign(out, WORDS[index]);
    return read;
}

static bool read_yes_no(Cell cell, GString *out)
{
    bool value = false;
    bool read = cell_yes_no(cell, &value);
    g_string_assign(out, value ? "yes" : "no");
    return read;
}

static void keywords(void)
{
    TRY(read_keyword, false, {"Abort All", "abort_all"}, {"全部中止", "abort_all"}, {"中止", "abort"},
        {"abrot", "!not one of abort, abort_all; did you mean 'abort'?"}, {"等于", "!not one of"});
    TRY(read_yes_no, false, {"TRUE", "yes"}, {"是", "yes"}, {"否", "no"}, {"N", "no"}, {"maybe", "!yes or no"});
}

static bool show_list(bool (*split)(Cell, CellList *), Cell cell, GString *out)
{
    g_auto(CellList) list = {0};
    bool read = split(cell, &list);
    for (size_t i = 0; i < list.count; i++)
        g_string_append_printf(out, "%s<%s>", list.names[i], list.items[i].text);
    return read;
}

static bool read_list(Cell cell, GString *out)
{
    return show_list(cell_list, cell, out);
}

static bool read_pairs(Cell cell, GString *out)
{
    return show_list(cell_pairs, cell, out);
}

static bool read_call(Cell cell, GString *out)
{
    return show_list(cell_call, cell, out);
}

static void lists(void)
{
    TRY(read_list, false, {"", ""}, {"a | f(b|g(c|d))|e", "<a><f(b|g(c|d))><e>"}, {"甲｜乙", "<甲><乙>"},
        {"a||b", "!empty"}, {"a|", "!empty"}, {"f(a|b", "!brackets"}, {"a)|(b", "!brackets"});
    TRY(read_pairs, false, {"a = 1|b=x=y|c=", "a<1>b<x=y>c<>"}, {"a=\" |(\"\" \" |b＝2", "a< |(\" >b<2>"},
        {"a=1|b", "!name=value"}, {"=1", "!name=value"}, {"a=\"x", "!quote"}, {"a=\"x\"y", "!quote"},
        {"a=(", "!brackets"});
    TRY(read_call, false, {"poly (1|(2))", "<poly><1|(2)>"}, {"crc16", "<crc16><>"}, {"f()", "<f><>"},
        {"枚举（0=关）", "<枚举><0=关>"}, {"f(", "!name(...)"}, {"f(1)x", "!name(...)"}, {"(1)", "!name(...)"});
}

static void written_pairs_read_back(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cell_append_pair(text, "a", "plain");
    cell_append_pair(text, "b", " \"x|(");
    cell_append_pair(text, "c", "");
    TRY(read_pairs, false, {text->str, "a<plain>b< \"x|(>c<>"});
}

static void the_docs_list_exactly_the_chinese_words(void)
{
    g_autofree char *page = NULL;
    CU_ASSERT_FATAL(g_file_get_contents(SOURCE_DIR "/docs/chinese.md", &page, NULL, NULL));
    size_t rows = 0, count = 0;
    for (const char *at = page; (at = strstr(at, "\n| `")); at++)
        rows++;
    for (; KEYWORDS[count].english; count++) {
        g_autofree char *row = g_strdup_printf("\n| `%s` | %s |", KEYWORDS[count].english, KEYWORDS[count].chinese);
        ASSERT_CONTAINS(page, row);
    }
    CU_ASSERT_EQUAL(rows, count);
}

SUITE(TEST(numbers), TEST(integers), TEST(seconds), TEST(hex_data), TEST(keywords), TEST(lists),
      TEST(written_pairs_read_back), TEST(the_docs_list_exactly_the_chinese_words))
