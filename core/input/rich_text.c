#include "input/rich_text.h"

#include <string.h>

enum { ESCAPE_LENGTH = 7, NO_ESCAPE = -1 };

void rich_text_start(RichText *rich, XmlElement *element)
{
    if (xml_named(element->name, "t") && !rich->in_pronunciation)
        element->collect = rich->text;
    else if (xml_named(element->name, "rPh"))
        rich->in_pronunciation = true;
    else if (xml_named(element->name, "strike"))
        rich->run_is_struck = xml_value_flag(element, "val", true);
}

void rich_text_end(RichText *rich, const char *name)
{
    if (xml_named(name, "rPh")) {
        rich->in_pronunciation = false;
    } else if (xml_named(name, "r")) {
        const char *run = rich->text->str + rich->run_start;
        rich->struck |= rich->run_is_struck && run[strspn(run, " \t\r\n")];
        rich->run_is_struck = false;
        rich->run_start = rich->text->len;
    }
}

/* The UTF-16 unit that _xHHHH_ stands for. */
static int escape_at(const char *text)
{
    if (text[0] != '_' || text[1] != 'x')
        return NO_ESCAPE;
    int unit = 0;
    for (int i = 2; i < ESCAPE_LENGTH - 1; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return NO_ESCAPE;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return text[ESCAPE_LENGTH - 1] == '_' ? unit : NO_ESCAPE;
}

/* In place. False if one stands for NUL, or for half a character; that one stays as it is. */
static bool undo_escapes(char *text)
{
    bool sound = true;
    char *to = strstr(text, "_x");
    for (const char *from = to; from && *from;) {
        int letter = escape_at(from), length = ESCAPE_LENGTH;
        int low = letter >= 0xD800 && letter < 0xDC00 ? escape_at(from + length) : NO_ESCAPE;
        if (low >= 0xDC00 && low < 0xE000) {
            letter = 0x10000 + ((letter - 0xD800) << 10) + (low - 0xDC00);
            length *= 2;
        }
        if (letter > 0 && g_unichar_validate(letter)) {
            to += g_unichar_to_utf8(letter, to);
            from += length;
        } else {
            sound &= letter == NO_ESCAPE;
            *to++ = *from++;
        }
    }
    if (to)
        *to = '\0';
    return sound;
}

SheetValue rich_text_take(RichText *rich, GStringChunk *texts)
{
    SheetValue value = {"", KIND_BLANK};
    if (rich->text->len) {
        char *text = g_string_chunk_insert_len(texts, rich->text->str, (gssize)rich->text->len);
        value = (SheetValue){text, !undo_escapes(text) ? KIND_ERROR : rich->struck ? KIND_STRUCK : KIND_TEXT};
    }
    *rich = (RichText){.text = g_string_truncate(rich->text, 0)};
    return value;
}
