#include "input/csv_out.h"
#include "input/table.h"
#include "support/suite.h"

enum { NAME, VALUE, DESCRIPTION };
static const Column COLUMNS[] = {{"command", true}, {"value", false}, {"description", false}};

/* Each row as "line:name=number;", then the messages. */
static char *read_bytes(const char *bytes, size_t size, const char *encoding)
{
    g_autoptr(Input) input = input_new();
    input_supply(input, "t.csv", (Bytes){(const uint8_t *)bytes, size});
    input_set_encoding(input, NOWHERE, encoding);
    GString *out = g_string_new(NULL);
    g_autoptr(Table) table = table_open(input, NOWHERE, "t.csv", COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (const Row *row; (row = table_next(table));) {
        double value = 0;
        if (cell_number(row_cell(row, VALUE), &value))
            g_string_append_printf(out, "%u:%s=%g;", row->place.line, row->texts[NAME], value);
    }
    g_autofree char *messages = input_messages(input);
    return g_string_free(g_string_append(out, messages), FALSE);
}

static void ordinary_forms_read_alike(void)
{
    static const char *const CASES[][2] = {
        {"command,value\nA,1.5\nB,2\n", "2:A=1.5;3:B=2;"},
        {"\xEF\xBB\xBF\"command\",\"value\"\r\n\"A\",\"1.5\"\r\nB,2", "2:A=1.5;3:B=2;"},
        {"command,value\rA,1.5\rB,2\r", "2:A=1.5;3:B=2;"},
        {"command;value\nA;1,5\nB;1,234\n", "2:A=1.5;3:B=1.234;"},
        {"command;value\nA;1.5\nB;1.234\n", "2:A=1.5;3:B=1.234;"},
        {"command\tvalue\nA\t1,5\nB\t\n", "2:A=1.5;3:B=0;"},
        {"command,value\nA,\"1,5\"\n", "2:A=1.5;"},
        {"sep=|\ncommand|value\nA|1.5\n", "3:A=1.5;"},
        {"sep=;\r\ncommand;value\r\nA;1,5\r\n", "3:A=1.5;"},
        {"\"5 inch, rev; B\nDescription,heater test\n,,\n,Value , COMMAND,,\n\n,1.5,A,,\n,,,,\n", "6:A=1.5;"},
        {"Command,heater test,Description,first draft\ncommand,value,description\nA,1\n",
         "3:A=1;t.csv:1: warning: skipped as a title: the header is on line 2\n"},
        {"Revision,B\ncommand,value\nA,1\n", "3:A=1;"},
        {"command\nRe\u0301glage\n", "2:R\u00E9glage=0;"},
        {"Satellite test\ncommand\nA\n", "3:A=0;"},
        {"command,#why,value\nA,\"two\nlines\",1\n,only a note\nB\n", "2:A=1;5:B=0;"},
        {"command,value,description\nA,1,a 5\" panel\nB,2,#N/A\n", "2:A=1;3:B=2;"},
        {"指令,期望值\n\u3000加热\u00A0,\u200B－１．５\n", "2:加热=-1.5;"},
        {"command,value\n'@A,'-2\n'B,\n", "2:@A=-2;3:'B=0;"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *read = read_bytes(CASES[i][0], strlen(CASES[i][0]), "UTF-8");
        ASSERT_TEXT(read, CASES[i][1]);
    }
}

static void faults_name_their_cause(void)
{
    static const char *const CASES[][2] = {
        {"", "t.csv:1: no header"},
        {"A,1\n", "t.csv:1: no header (the file starts with 'A,1')"},
        {"command,vlaue\nA,1\n", "t.csv:1: unknown column 'vlaue'; did you mean 'value'?"},
        {"command,value,Value\n", "t.csv:1: column 'Value' stands twice"},
        {"A,1,x\ncommand,value,description\n", "t.csv:1: this looks like a row, but the header is on line 2"},
        {"Plan,Heater,B\ncommand,value,description\nA\nB,2\n", "3:A=0;4:B=2;t.csv:1: warning: skipped as a title"},
        {"A,1\ncommand,value\nD,2\n", "t.csv:1: this looks like a row"},
        {"Heater test,rev B,May\ncommand,value,description\nA,1,x\n", "3:A=1;t.csv:1: warning: skipped as a title"},
        {"value\n1\n", "t.csv:1: column 'command' is missing"},
        {"command,value\n,1\n", "t.csv:2: command: a value is needed"},
        {"command,value\nA,1,5\n", "t.csv:2: '5' stands in column 3, which has no header"},
        {"command,description\nA,\"5 inch\nB,x\n", "t.csv:2: unclosed quote"},
        {"command,description\nA,\"5 inch\nB,\"x\"\nC,\"y\"\n", "t.csv:2: unclosed quote"},
        {"command;value\nA;1,5\nB;1.234\n", "t.csv:3: value '1.234': ambiguous"},
        {"command;value\nB;1.234\n", "t.csv:2: value '1.234': ambiguous"},
        {"command\tvalue\nB\t1,234\n", "t.csv:2: value '1,234': ambiguous"},
        {"command,value\nA,#NAME?\n", "t.csv:2: value '#NAME?': a spreadsheet's error"},
        {"command\nA\n\xBC\xD3\n", "t.csv:3: this is not UTF-8 text"},
        {"PK\3\4rest", "t.csv:1: this is a workbook"},
        {"command,value\nA,\x1B[2J\n", "value '\\x1B[2J'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *read = read_bytes(CASES[i][0], strlen(CASES[i][0]), "UTF-8");
        ASSERT_CONTAINS(read, CASES[i][1]);
    }
}

static void stated_encodings_are_converted(void)
{
    static const char *const ENCODINGS[] = {"GB18030", "UTF-16", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(ENCODINGS); i++) {
        size_t size = 0;
        g_autofree char *bytes = g_convert("指令\t值\r\n加热\t2\r\n", -1, ENCODINGS[i], "UTF-8", NULL, &size, NULL);
        g_autofree char *read = read_bytes(bytes, size, ENCODINGS[i]);
        ASSERT_TEXT(read, "2:加热=2;");
        g_autofree char *unstated = read_bytes(bytes, size, "UTF-8");
        ASSERT_CONTAINS(unstated, "`encoding`");
    }
    g_autofree char *cut = read_bytes("command\nA\xBC", 10, "GB18030");
    ASSERT_CONTAINS(cut, "t.csv:2: this is not GB18030 text");
    g_autofree char *lossy = read_bytes("command\n", 8, "UTF-8//IGNORE");
    ASSERT_CONTAINS(lossy, "unknown character set");
}

static void too_wide_a_row_is_refused(void)
{
    g_autofree char *commas = g_strnfill(16383, ',');
    g_autofree char *text = g_strconcat("command\nA", commas, "\nB,", commas, NULL);
    g_autofree char *read = read_bytes(text, strlen(text), "UTF-8");
    ASSERT_TEXT(read, "2:A=0;t.csv:3: the row has more than 16384 cells\n");
}

static void layout_gives_each_rows_bytes(void)
{
    g_autoptr(Input) input = input_new();
    const char *path = scratch_file("layout.csv", "title\r\n#n;command\r\n\r\n\"a\r\nb\";A\r\nc;B");
    g_autoptr(Table) table = table_open(input, NOWHERE, path, COLUMNS, G_N_ELEMENTS(COLUMNS));
    const TableLayout *layout = table_layout(table);
    CU_ASSERT(layout->separator == ';' && layout->decimal_comma && layout->field_count == 2);
    CU_ASSERT(layout->header_line == 2 && layout->header_end == 19);
    CU_ASSERT(layout->column_of_field[0] == -1 && layout->column_of_field[1] == NAME);
    ASSERT_TEXT(layout->line_end, "\r\n");
    const Row *row = table_next(table);
    g_autofree char *bytes = g_strndup(layout->text + row->start, row->end - row->start);
    ASSERT_TEXT(bytes, "\"a\r\nb\";A\r\n");
    ASSERT_TEXT(table_field(table, 0), "a\r\nb");
    CU_ASSERT_EQUAL(table_next(table)->end, layout->size);
}

static void formulas_stay_text_and_numbers_stay_numbers(void)
{
    static const char *const CASES[][2] = {
        {"=1+1", "'=1+1"}, {"@volts", "'@volts"}, {"-5|5", "'-5|5"},    {"\t+1", "\"'\t+1\""},
        {"-3.5", "-3.5"},  {"-1e-09", "-1e-09"},  {"a;=b", "\"a;=b\""}, {"5\"", "\"5\"\"\""},
        {"-1+2", "'-1+2"}, {"a,b", "\"a,b\""},    {"a\xFF", "a\uFFFD"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) cell = g_string_new(NULL);
        csv_append_cell(cell, CASES[i][0], ',');
        ASSERT_TEXT(cell->str, CASES[i][1]);
    }
}

static char *random_text(GRand *random)
{
    static const char *const PIECES[] = {"=", "'", "@", "-", "\"", ",", ";", "\n", "\r\n", " ", "1", "a", "电"};
    GString *text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 6); i > 0; i--)
        g_string_append(text, PIECES[g_rand_int_range(random, 0, G_N_ELEMENTS(PIECES))]);
    return g_strstrip(g_string_free(text, FALSE));
}

static void what_is_written_reads_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    const char *path = scratch_path("written.csv");
    g_autoptr(CsvOut) out = csv_out_create(path, NULL);
    csv_out_row(out, (const char *[]){"description", "command"}, 2);
    for (unsigned i = 0; i < 5000; i++) {
        g_ptr_array_add(texts, random_text(random));
        csv_out_text(out, texts->pdata[i]);
        csv_out_text(out, (const char *[]){"0x00", "00 1E", "00 1E 05"}[i % 3]);
        csv_out_end_row(out);
    }
    CU_ASSERT_FALSE(g_file_test(path, G_FILE_TEST_EXISTS));
    CU_ASSERT(csv_out_finish(out, NULL));

    g_autoptr(Input) input = input_new();
    g_autoptr(Table) table = table_open(input, NOWHERE, path, COLUMNS, G_N_ELEMENTS(COLUMNS));
    CU_ASSERT(g_str_has_prefix(table_layout(table)->text, "\xEF\xBB\xBF"));
    unsigned count = 0;
    for (const Row *row; (row = table_next(table)); count++) {
        ASSERT_TEXT(row->texts[DESCRIPTION], texts->pdata[count]);
        ASSERT_TEXT(row->texts[NAME], ((const char *[]){"0x00", "00 1E", "00 1E 05"})[count % 3]);
    }
    CU_ASSERT_EQUAL(count, texts->len);
}

static void a_report_spells_out_control_characters(void)
{
    static const char *const CASES[][2] = {
        {"x\x1B]0;title\a", "\"x\\x1B]0;title\\x07\""},
        {"fail\rpass", "fail\\x0Dpass"},
        {"two\r\nlines\n\tand 温度", "\"two\r\nlines\n\tand 温度\""},
        {"=\xC2\x9B\x7F\xFF", "'=\\u009B\\x7F\\xFF"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) cell = g_string_new(NULL);
        csv_append_report_cell(cell, CASES[i][0]);
        ASSERT_TEXT(cell->str, CASES[i][1]);
    }
}

static void a_failed_write_is_reported(void)
{
    const char *path = scratch_path("folder");
    g_autoptr(CsvOut) out = csv_out_create(path, NULL);
    g_autoptr(GError) error = NULL;
    csv_out_text(out, "new");
    g_mkdir_with_parents(path, 0700);
    CU_ASSERT_FALSE_FATAL(csv_out_finish(out, &error));
    ASSERT_CONTAINS(error->message, "Is a directory");
}

SUITE(TEST(ordinary_forms_read_alike), TEST(faults_name_their_cause), TEST(stated_encodings_are_converted),
      TEST(too_wide_a_row_is_refused), TEST(layout_gives_each_rows_bytes),
      TEST(formulas_stay_text_and_numbers_stay_numbers), TEST(what_is_written_reads_back),
      TEST(a_report_spells_out_control_characters), TEST(a_failed_write_is_reported))
