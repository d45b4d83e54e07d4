#include "input/input.h"
#include "input/text.h"
#include "input/yaml_tree.h"
#include "support/from_text.h"
#include "support/suite.h"

#include <unistd.h>

static void messages_are_sorted_and_said_once(void)
{
    g_autoptr(Input) input = input_new();
    input_warning(input, (Place){"b", 2}, "odd");
    CU_ASSERT_EQUAL(input_fault_count(input), 0);
    input_fault(input, (Place){"a", 10}, "late");
    input_fault(input, (Place){"a", 9}, "early\n");
    input_fault(input, (Place){"a", 10}, "late");
    input_fault(input, NOWHERE, "option");
    ASSERT_TEXT(messages_of(input), "satrun: option\na:9: early\\x0A\na:10: late\nb:2: warning: odd\n");
}

static void one_files_flood_does_not_hide_another(void)
{
    g_autoptr(Input) input = input_new();
    for (unsigned line = 1; line < 5000; line++)
        input_fault(input, (Place){"a", line}, "bad");
    input_fault(input, (Place){"b", 1}, "bad");
    ASSERT_CONTAINS(messages_of(input), "a:1000: bad\nb:1: bad\nsatrun: only the first 1000 faults");
}

static void files_are_read_once_and_kept(void)
{
    g_autoptr(Input) input = input_new();
    const char *path = scratch_file("kept", "first");
    const InputFile *file = input_read(input, NOWHERE, path);
    scratch_file("kept", "second");
    CU_ASSERT_PTR_EQUAL(input_read(input, NOWHERE, path), file);
    ASSERT_TEXT((const char *)file->bytes.data, "first");
    CU_ASSERT_EQUAL(input_files(input)->len, 1);

    input_forbid_disk(input);
    input_supply(input, "given", (Bytes){(const uint8_t *)"abc", 2});
    ASSERT_TEXT((const char *)input_read(input, NOWHERE, "given")->bytes.data, "ab");
    CU_ASSERT_PTR_NULL(input_read(input, NOWHERE, scratch_file("other", "x")));
}

static void a_pipe_is_read_to_its_end(void)
{
    int ends[2];
    CU_ASSERT_FATAL(pipe(ends) == 0);
    g_autofree char *text = g_strnfill(8000, 'x');
    CU_ASSERT_EQUAL(write(ends[1], text, 8000), 8000);
    close(ends[1]);
    g_autoptr(Input) input = input_new();
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    ASSERT_TEXT((const char *)input_read(input, NOWHERE, path)->bytes.data, text);
    close(ends[0]);
}

static void unreadable_files_are_faults_where_they_are_named(void)
{
    g_autoptr(Input) input = input_new();
    const char *huge = scratch_file("huge", "");
    CU_ASSERT_EQUAL(truncate(huge, INPUT_MAX_FILE_SIZE + 1), 0);
    CU_ASSERT_PTR_NULL(input_read(input, (Place){"c", 1}, huge));
    CU_ASSERT_PTR_NULL(input_read(input, (Place){"c", 2}, "/"));
    CU_ASSERT_PTR_NULL(input_read(input, (Place){"c", 3}, scratch_path("absent")));
    ASSERT_CONTAINS(messages_of(input), "larger than 256 MiB\nc:2: cannot read '/': Is a directory\nc:3: cannot read");
}

static void paths_are_relative_to_the_naming_file(void)
{
    g_autoptr(Input) input = input_new();
    ASSERT_TEXT(input_path(input, (Place){"a/b.yaml", 1}, "./c.csv"), "a/c.csv");
    ASSERT_TEXT(input_path(input, (Place){"b.yaml", 1}, "../c.csv"), "../c.csv");
    ASSERT_TEXT(input_path(input, (Place){"a/b.yaml", 1}, "/c.csv"), "/c.csv");
}

static void hints_offer_only_near_names(void)
{
    static const char *const NAMES[] = {"NOOP", "HEATER_ON", "HEATER_OFF", "加热器开", "x", NULL};
    g_autoptr(Input) input = input_new();
    ASSERT_TEXT(hint_among_words(input, "NOPO", NAMES), "; did you mean 'NOOP'?");
    ASSERT_TEXT(hint_among_words(input, "heater_off", NAMES), "; did you mean 'HEATER_OFF'?");
    ASSERT_TEXT(hint_among_words(input, "加热气开", NAMES), "; did you mean '加热器开'?");
    ASSERT_TEXT(hint_among_words(input, "DEPLOY", NAMES), "");
    ASSERT_TEXT(hint_among_words(input, "y", NAMES), "");
}

static void the_search_for_hints_is_bounded(void)
{
    g_autoptr(Input) input = input_new();
    Hint hint = hint_start(input, "PARAMETER_12345");
    size_t offers = 0;
    while (offers < 1000000 && hint_offer(&hint, "PARAMETER_00000"))
        offers++;
    CU_ASSERT(offers > 50000 && offers < 1000000);
    ASSERT_TEXT(hint_among_words(input, "NOPO", (const char *[]){"A", "NOOP", NULL}), "; did you mean 'NOOP'?");
}

static void text_is_safe_and_lines_up(void)
{
    g_autofree char *safe = text_safe("a\x1B[0m\xC2\x9B\xE2\x80\xAE\xFF电\xE2\x80\xAC");
    ASSERT_TEXT(safe, "a\\x1B[0m\\u009B\\u202E\\xFF电\\u202C");
    CU_ASSERT_EQUAL(text_width("a电e\u0301"), 4);
    static const char *const FITTED[] = {"", "…", "… ", "电…", "电源", "电源 "};
    for (size_t width = 0; width < G_N_ELEMENTS(FITTED); width++) {
        g_autofree char *fitted = text_fit("电源", width);
        ASSERT_TEXT(fitted, FITTED[width]);
    }
}

static const Node *load_yaml(Input *input, const char *text)
{
    input_supply(input, "y", (Bytes){(const uint8_t *)text, strlen(text)});
    return node_load(input, NOWHERE, "y");
}

static void yaml_resolves_aliases_and_merges(void)
{
    g_autoptr(Input) input = input_new();
    const Node *root = load_yaml(input, "a: &a {x: 1, y: 2}\nb:\n  <<: [*a, {y: 4, z: 5}]\n  x: 3\n  n: ~\n---\n");
    const Node *merged = node_get(root, "b");
    ASSERT_TEXT(node_cell(input, merged, "x").text, "3");
    ASSERT_TEXT(node_cell(input, merged, "y").text, "2");
    ASSERT_TEXT(node_cell(input, merged, "z").text, "5");
    ASSERT_TEXT(node_cell(input, merged, "n").text, "");
    CU_ASSERT_EQUAL(node_cell(input, merged, "x").place.line, 4);
    ASSERT_TEXT(messages_of(input), "");
}

static void yaml_faults_have_places(void)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autoptr(GString) bomb = g_string_new("k0: &k0 [x, x]\n");
    for (int i = 1; i < 30; i++)
        g_string_append_printf(bomb, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
    const char *const cases[][2] = {
        {"a: 1\nb: 2\na: 3\n", "y:3: key 'a' stands twice; it is also on line 1"},
        {"a:\n\tb: 1\n", "never tabs"},
        {"a:\u00A01\nb: 2\n", "no-break space"},
        {"a: &a [*a]\n", "y:1: alias '*a'"},
        {"a: 1\n---\nb: 2\n", "y:3: a second YAML document"},
        {"a: 1\nb: \xBC\xD3\n", "y:2: not UTF-8"},
        {"a: \"\\0\"\n", "y:1: a value holds a NUL"},
        {"<<: 1\n", "y:1: << '1': a mapping"},
        {"# nothing\n", "y:1: the file is empty"},
        {deep, "nested more than 32 deep"},
        {bomb->str, "more than 2000000 keys and values"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Input) input = input_new();
        load_yaml(input, cases[i][0]);
        ASSERT_CONTAINS(messages_of(input), cases[i][1]);
    }
}

SUITE(TEST(messages_are_sorted_and_said_once), TEST(one_files_flood_does_not_hide_another),
      TEST(files_are_read_once_and_kept), TEST(a_pipe_is_read_to_its_end),
      TEST(unreadable_files_are_faults_where_they_are_named), TEST(paths_are_relative_to_the_naming_file),
      TEST(hints_offer_only_near_names), TEST(the_search_for_hints_is_bounded), TEST(text_is_safe_and_lines_up),
      TEST(yaml_resolves_aliases_and_merges), TEST(yaml_faults_have_places))
