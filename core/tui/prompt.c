#include "tui/prompt.h"

#include "control/keywords.h"
#include "event/terms.h"
#include "input/text.h"

enum { LONGEST_LINE = 1000, LINES_FOR_THE_RUN = 8, KEY_ERASE_LINE = 0x15, KEY_ESCAPE = 0x1B, KEY_DELETE = 0x7F };

typedef enum { SEQUENCE_NONE, SEQUENCE_STARTED, SEQUENCE_OPEN } Sequence;

struct Prompt {
    json_t *question; /* NULL for an order */
    json_t *requests; /* to be completed: its own, then those of the satellites that ask the same */
    char *text, **choices;
    GString *line;
    Nanos due;
    Sequence sequence; /* of an arrow or function key */
    bool shown, mistaken;
};

static Prompt *prompt_new(json_t *request, char *text, const char *choices, Nanos now)
{
    Prompt *prompt = g_new0(Prompt, 1);
    prompt->requests = json_pack("[o]", request);
    prompt->text = text;
    prompt->choices = g_strsplit(choices, "|", -1);
    prompt->line = g_string_new(NULL);
    prompt->due = now + PROMPT_STILLNESS;
    return prompt;
}

static json_t *answer_request(const json_t *question)
{
    return json_pack("{s:s, s:O?, s:s}", "request", "answer", "satellite", json_object_get(question, "satellite"),
                     "question", message_text(question, "question"));
}

Prompt *prompt_for_question(const json_t *question, Nanos now)
{
    const char *step = message_text(question, "step");
    const char *whose = view_whose(question), *asked = message_text(question, "text");
    char *text = *step ? g_strdup_printf(_("%s asks at %s: %s"), whose, step, asked)
                       : g_strdup_printf(_("%s asks: %s"), whose, asked);
    Prompt *prompt = prompt_new(answer_request(question), text, message_text(question, "choices"), now);
    prompt->question = json_deep_copy(question);
    return prompt;
}

Prompt *prompt_for_order(const char *order, const char *satellite, const char *text, Nanos now)
{
    return prompt_new(json_pack("{s:s, s:s?}", "request", order, "satellite", satellite), g_strdup(text), order, now);
}

void prompt_free(Prompt *prompt)
{
    json_decref(prompt->question);
    json_decref(prompt->requests);
    g_free(prompt->text);
    g_strfreev(prompt->choices);
    g_string_free(prompt->line, TRUE);
    g_free(prompt);
}

static bool ask_the_same(const json_t *a, const json_t *b)
{
    static const char *const KEYS[] = {"kind", "step", "text", "choices"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (!g_str_equal(message_text(a, KEYS[i]), message_text(b, KEYS[i])))
            return false;
    return true;
}

bool prompt_follow(Prompt *prompt, const json_t *questions)
{
    if (!prompt->question)
        return true;
    /* "all" means those that were counted on the screen when typing began. */
    bool regroup = !prompt->line->len, waiting = false;
    while (regroup && json_array_size(prompt->requests) > 1)
        json_array_remove(prompt->requests, json_array_size(prompt->requests) - 1);
    for (size_t i = 0; i < json_array_size(questions); i++) {
        const json_t *other = json_array_get(questions, i);
        if (json_equal(other, prompt->question))
            waiting = true;
        else if (regroup && ask_the_same(other, prompt->question))
            json_array_append_new(prompt->requests, answer_request(other));
    }
    return waiting;
}

Nanos prompt_due(const Prompt *prompt)
{
    return prompt->due;
}

const json_t *prompt_question(const Prompt *prompt)
{
    return prompt->question;
}

void prompt_show(Prompt *prompt)
{
    prompt->shown = true;
}

bool prompt_is_shown(const Prompt *prompt)
{
    return prompt->shown;
}

static bool is_separator(const char *text)
{
    return *text && (text_is_space(text) || strchr(",:", text_ascii(text)));
}

static bool take_text(const char **text, const char *word)
{
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(*text, word, length) != 0 || ((*text)[length] && !is_separator(*text + length)))
        return false;
    for (*text += length; is_separator(*text);)
        *text = g_utf8_next_char(*text);
    return true;
}

/* Steps over the keyword, or its translation, if the text starts with it. A line means the same in every locale. */
static bool take_word(const char **text, const char *keyword)
{
    Language own = language_use(LANGUAGE_CHINESE);
    const char *chinese = keyword_words(keyword);
    language_use(own);
    return take_text(text, keyword) || take_text(text, chinese);
}

static bool offers(const Prompt *prompt, Choice choice)
{
    return g_strv_contains((const char *const *)prompt->choices, CHOICE_NAMES[choice]);
}

/* Where a value is asked for, any line that starts with no other choice is that value. NULL if it is no answer. */
static const char *take_choice(const Prompt *prompt, const char **line)
{
    for (char **choice = prompt->choices; *choice; choice++)
        if (take_word(line, *choice))
            return **line || !choice_takes_text(term_find(CHOICE_NAMES, *choice)) ? *choice : NULL;
    return **line && offers(prompt, CHOICE_VALUE) ? CHOICE_NAMES[CHOICE_VALUE] : NULL;
}

static json_t *read_answer(const Prompt *prompt, const char *line)
{
    /* Where one satellite asks for a value, "all good" is that value. */
    bool may_be_all = prompt->question && (json_array_size(prompt->requests) > 1 || !offers(prompt, CHOICE_VALUE));
    size_t count = may_be_all && take_word(&line, "all") ? json_array_size(prompt->requests) : 1;
    const char *choice = take_choice(prompt, &line);
    if (!choice)
        return NULL;
    json_t *requests = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *request = json_deep_copy(json_array_get(prompt->requests, i));
        json_object_set_new(request, choice_takes_text(term_find(CHOICE_NAMES, choice)) ? "value" : "reason",
                            message_new_text(line));
        if (prompt->question)
            json_object_set_new(request, "choice", json_string(choice));
        json_array_append_new(requests, request);
    }
    return requests;
}

/* Whether the key is part of an escape sequence. */
static bool follow_sequence(Prompt *prompt, char key)
{
    Sequence before = prompt->sequence;
    bool opens = before == SEQUENCE_STARTED && (key == '[' || key == 'O');
    bool goes_on = before == SEQUENCE_OPEN && key >= ' ' && key < '@';
    prompt->sequence = key == KEY_ESCAPE ? SEQUENCE_STARTED : opens || goes_on ? SEQUENCE_OPEN : SEQUENCE_NONE;
    return prompt->sequence != SEQUENCE_NONE || before == SEQUENCE_OPEN;
}

json_t *prompt_key(Prompt *prompt, char key, Nanos now)
{
    GString *line = prompt->line;
    if (!prompt->shown) {
        prompt->due = now + PROMPT_STILLNESS;
    } else if (follow_sequence(prompt, key)) {
        return NULL;
    } else if (key == '\n' || key == '\r') {
        g_autofree char *typed = g_utf8_make_valid(line->str, -1);
        json_t *requests = read_answer(prompt, g_strstrip(typed));
        prompt->mistaken = !requests;
        g_string_truncate(line, 0);
        return requests;
    } else if (key == KEY_DELETE || key == '\b') {
        const char *last = g_utf8_find_prev_char(line->str, line->str + line->len);
        g_string_truncate(line, last ? last - line->str : 0);
    } else if (key == KEY_ERASE_LINE) {
        g_string_truncate(line, 0);
    } else if ((unsigned char)key >= ' ' && line->len < LONGEST_LINE) {
        g_string_append_c(line, key);
    }
    return NULL;
}

/* "yes, no or abort". A translated choice has its keyword too, which needs no input method. */
static char *choices_text(const Prompt *prompt)
{
    GString *out = g_string_new(NULL);
    for (char **choice = prompt->choices; *choice; choice++) {
        if (g_str_equal(*choice, CHOICE_NAMES[CHOICE_COMMAND]))
            continue;
        const char *words = keyword_words(*choice);
        g_string_append(out, !out->len ? "" : choice[1] ? ", " : translate_in("last choice", " or "));
        g_string_append(out, words);
        if (!g_str_equal(words, *choice))
            g_string_append_printf(out, "(%s)", *choice);
    }
    return g_string_free(out, FALSE);
}

static char *instructions(const Prompt *prompt)
{
    GString *out = g_string_new(prompt->mistaken ? _("That is no answer. ") : "");
    g_autofree char *choices = choices_text(prompt);
    if (offers(prompt, CHOICE_VALUE))
        g_string_append(out, _("Type the value, or abort, and Enter."));
    else
        g_string_append_printf(out, _("Type %s, a reason if you wish, and Enter."), choices);
    if (offers(prompt, CHOICE_COMMAND))
        g_string_append(out, _(" To send a command first, type: command NAME ARGUMENT=VALUE."));
    if (json_array_size(prompt->requests) > 1)
        g_string_append_printf(out, _(" %zu satellites ask this: start with 'all' to answer them together."),
                               json_array_size(prompt->requests));
    return g_string_free(out, FALSE);
}

GPtrArray *prompt_lines(const Prompt *prompt, size_t width, size_t height)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *how = instructions(prompt);
    view_wrap(lines, prompt->text, width);
    view_wrap(lines, how, width);
    /* What the choices mean is the first thing to go in a small window. */
    guint needed = lines->len;
    for (char **choice = prompt->choices; prompt->question && *choice; choice++) {
        const char *meaning = message_text(json_object_get(prompt->question, "meanings"), *choice);
        g_autofree char *line = g_strdup_printf("  %s: %s", keyword_words(*choice), meaning);
        if (*meaning)
            view_wrap(lines, line, width);
    }
    if (lines->len + LINES_FOR_THE_RUN >= height)
        g_ptr_array_set_size(lines, (int)needed);
    if (lines->len >= height) {
        g_ptr_array_set_size(lines, (int)MAX(height, 3) - 2);
        g_ptr_array_add(lines, text_fit(_("(Enlarge the window to read on.)"), width));
    }
    g_autofree char *typed = text_safe(prompt->line->str);
    const char *tail = typed;
    while (*tail && text_width(tail) + strlen("> _") > width)
        tail = g_utf8_next_char(tail);
    g_ptr_array_add(lines, g_strconcat("> ", tail, NULL));
    return lines;
}
