/* What the text consoles are made of: the prompt, rows, log lines and the writer. */
#include "input/text.h"
#include "support/made_up_event.h"
#include "support/suite.h"
#include "tui/log_line.h"
#include "tui/output.h"
#include "tui/prompt.h"

#include <poll.h>
#include <unistd.h>

static json_t *question(const char *satellite, const char *text)
{
    return json_pack("{s:s, s:s, s:s, s:s, s:s}", "satellite", satellite, "question", "7", "step", "s1 FIRE", "text",
                     text, "choices", "yes|no");
}

static Prompt *first_prompt(const json_t *questions)
{
    Prompt *prompt = prompt_for_question(json_array_get(questions, 0), 0);
    CU_ASSERT(prompt_follow(prompt, questions));
    return prompt;
}

/* `wanted` lists the answers as "satellite:choice:reason;". */
static void type(Prompt *prompt, const char *keys, const char *wanted)
{
    g_autoptr(GString) answers = g_string_new(NULL);
    for (; *keys; keys++) {
        g_autoptr(json_t) requests = prompt_key(prompt, *keys, 1000);
        for (size_t i = 0; i < json_array_size(requests); i++) {
            const json_t *request = json_array_get(requests, i);
            g_string_append_printf(answers, "%s:%s:%s;", message_text(request, "satellite"),
                                   message_text(request, "choice"), message_text(request, "reason"));
        }
    }
    ASSERT_TEXT(answers->str, wanted);
}

static void keys_before_the_question_is_shown_only_put_it_off(void)
{
    g_autoptr(json_t) questions = json_pack("[o]", question("A", "Fire?"));
    g_autoptr(Prompt) prompt = first_prompt(questions);
    type(prompt, "yes\nyes", "");
    CU_ASSERT_EQUAL(prompt_due(prompt), 1000 + PROMPT_STILLNESS);
    prompt_show(prompt);
    type(prompt, "\n", "");
    type(prompt, "yes\n", "A:yes:;");
}

static void an_answer_is_a_choice_spelt_out(void)
{
    static const char *const CASES[][2] = {
        {"\n\r y\nye\nyesterday\nall\n", ""},
        {" YES \r", "A:yes:;"},
        {"no, 天线 is not stowed\n", "A:no:天线 is not stowed;"},
        {"yes all clear\n", "A:yes:all clear;"},
        {"all no too cold\n", "A:no:too cold;B:no:too cold;"},
        {"yes\x15no 好\x7F\n", "A:no:;"},
        {"n\033[1;5A\033OPo\n", "A:no:;"},
    };
    g_autoptr(json_t) questions =
        json_pack("[ooo]", question("A", "Fire?"), question("B", "Fire?"), question("C", "Fire twice?"));
    g_autoptr(Prompt) prompt = first_prompt(questions);
    prompt_show(prompt);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        type(prompt, CASES[i][0], CASES[i][1]);
}

static void all_leaves_out_one_that_asked_during_the_typing(void)
{
    g_autoptr(json_t) questions = json_pack("[oo]", question("A", "Fire?"), question("B", "Fire?"));
    g_autoptr(Prompt) prompt = first_prompt(questions);
    prompt_show(prompt);
    type(prompt, "all ", "");
    json_array_append_new(questions, question("C", "Fire?"));
    CU_ASSERT(prompt_follow(prompt, questions));
    type(prompt, "yes\n", "A:yes:;B:yes:;");
    json_array_remove(questions, 0);
    CU_ASSERT_FALSE(prompt_follow(prompt, questions));
}

static void everything_fits_any_window(void)
{
    g_autoptr(json_t) questions =
        json_pack("[o]", question("试验卫星", "展开太阳能电池板\033[2J, and then wait a while?"));
    g_autoptr(Prompt) prompt = first_prompt(questions);
    g_autoptr(json_t) view =
        json_pack("{s:[{s:s, s:s}, {s:s}]}", "satellites", "id", "试验卫星一号", "step", "加热\033]0;x\a", "id", "B");
    for (size_t width = 2; width < 200; width++) {
        g_autoptr(GPtrArray) lines = prompt_lines(prompt, width, 5);
        CU_ASSERT(lines->len <= 5);
        for (guint i = 0; i < lines->len; i++)
            CU_ASSERT(text_width(lines->pdata[i]) <= width && !strchr(lines->pdata[i], '\033'));
        ViewTable table = view_table(view, width);
        g_autofree char *chinese = view_row(&table, json_array_get(view_satellites(view), 0));
        g_autofree char *latin = view_row(&table, json_array_get(view_satellites(view), 1));
        CU_ASSERT(text_width(chinese) == width && !strchr(chinese, '\033'));
        if (width >= 20)
            CU_ASSERT_EQUAL(text_width(strchr(chinese, '%')), text_width(strchr(latin, '%')));
    }
}

static void a_log_line_is_one_safe_line(void)
{
    g_setenv("TZ", "UTC", TRUE);
    g_autoptr(GString) line = g_string_new(NULL);
    Event event = {.kind = EVENT_RESULT,
                   .at = 86401 * NANOS_PER_SECOND + 45 * NANOS_PER_MILLI,
                   .result = {.step = {.label = "s1", .command = "ON", .round = "2"},
                              .verdict = VERDICT_FAIL,
                              .reason = stated("saw \033[2J\n")}};
    CU_ASSERT_EQUAL(log_line(line, &event, "A"), LOG_TROUBLE);
    ASSERT_TEXT(line->str, "1970-01-02 00:00:01.045 A fail s1 ON, round 2: saw \\x1B[2J\\x0A");
}

static void the_log_shows_a_variable_and_none_of_its_copies(void)
{
    g_autoptr(GString) line = g_string_new(NULL);
    Event event = {EVENT_VARIABLE, .variable = {.step.action = ACTION_SET, .file = "p.csv", .name = "n", .value = "3"}};
    CU_ASSERT_EQUAL(log_line(line, &event, "A"), LOG_ROUTINE);
    ASSERT_CONTAINS(line->str, "set n: 3");
    event.variable.kept_for = 7;
    CU_ASSERT_EQUAL(log_line(line, &event, "A"), LOG_NOTHING);
}

static void *read_all(void *fd)
{
    GString *text = g_string_new(NULL);
    char bytes[65536];
    for (ssize_t count; (count = read(*(int *)fd, bytes, sizeof bytes)) > 0;)
        g_string_append_len(text, bytes, count);
    return g_string_free(text, FALSE);
}

static void a_stalled_reader_loses_spare_lines_and_is_told(void)
{
    enum { LINE_SIZE = 1024, LINES = 3 * OUTPUT_MOST_WAITING / LINE_SIZE };
    int ends[2];
    CU_ASSERT_FATAL(pipe(ends) == 0);
    Output *output = output_new(ends[1]);
    /* More than the pipe holds: once any of it is there, the writer takes nothing else. */
    g_autofree char *first = g_strnfill(OUTPUT_MOST_WAITING, '.');
    output_write(output, first);
    CU_ASSERT_FATAL(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 100000) == 1);
    g_autofree char *line = g_strnfill(LINE_SIZE, 'x');
    for (int i = 0; i < LINES; i++)
        output_offer(output, line);
    output_write(output, "summary\n");
    CU_ASSERT_FALSE(output_is_idle(output));
    GThread *reader = g_thread_new(NULL, read_all, &ends[0]);
    output_free(output, 100 * NANOS_PER_SECOND);
    close(ends[1]);
    g_autofree char *text = g_thread_join(reader);
    close(ends[0]);
    size_t seen = 0;
    for (const char *at = text; *at; at++) {
        seen += *at == 'x';
        if (*at == '(')
            seen += LINE_SIZE * g_ascii_strtoull(at + 1, NULL, 10);
    }
    CU_ASSERT_EQUAL(seen, (size_t)LINES * LINE_SIZE);
    CU_ASSERT(g_str_has_suffix(text, "nothing was reading them)\nsummary\n"));
}

SUITE(TEST(keys_before_the_question_is_shown_only_put_it_off), TEST(an_answer_is_a_choice_spelt_out),
      TEST(all_leaves_out_one_that_asked_during_the_typing), TEST(everything_fits_any_window),
      TEST(a_log_line_is_one_safe_line), TEST(the_log_shows_a_variable_and_none_of_its_copies),
      TEST(a_stalled_reader_loses_spare_lines_and_is_told))
