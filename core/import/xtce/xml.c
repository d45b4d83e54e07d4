/* libxml2's own tree takes several times as long to build as the parsing does, so this one is made from its events. */
#include "import/xtce/xml.h"

#include "input/xml_stream.h"

#include <string.h>

/* A comment counts as a tag, and may hold a large part of a dictionary. */
static const XmlLimits LIMITS = {.depth = 100, .attributes = 100, .chunks_a_tag = INT_MAX};
enum { MOST_QUOTES = 20000 };

typedef struct {
    Import *import;
    const char *path;
    GHashTable *names; /* from the parser's names, which are unique, to ours */
    GString *text;
    Element *root, *open, *previous;
} Reader;

static const char *own_name(const Reader *reader, const void *name)
{
    const char *own = g_hash_table_lookup(reader->names, name);
    if (!own) {
        own = import_text(reader->import, "%s", (const char *)name);
        g_hash_table_insert(reader->names, (void *)name, (void *)own);
    }
    return own;
}

static const char *trimmed(Import *import, const char *start, const char *end)
{
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (start < end && g_ascii_isspace(end[-1]))
        end--;
    return import_copy(import, start, end - start);
}

static bool on_start(void *context, XmlElement *element, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    int count = element->attribute_count;
    const uint8_t **attributes = element->attributes;
    Element *node = import_alloc(reader->import, sizeof *node + (2 * (size_t)count + 1) * sizeof(char *));
    *node = (Element){.name = own_name(reader, element->name),
                      .attributes = (const char **)(node + 1),
                      .parent = reader->open,
                      .place = {reader->path, element->line}};
    /* Each comes as its name, prefix, namespace, and the start and end of its value. */
    for (const char **own = node->attributes; count--; attributes += 5) {
        *own++ = own_name(reader, attributes[0]);
        const char *start = (const char *)attributes[3], *end = (const char *)attributes[4];
        bool is_value = g_str_equal(own[-1], "initialValue") || g_str_equal(own[-1], "argumentValue");
        *own++ = is_value ? import_copy(reader->import, start, end - start) : trimmed(reader->import, start, end);
    }
    *(reader->previous ? &reader->previous->next : reader->open ? &reader->open->child : &reader->root) = node;
    reader->open = node;
    reader->previous = NULL;
    element->collect = g_string_truncate(reader->text, 0);
    return true;
}

static bool on_end(void *context, const char *name G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    Element *node = reader->previous = reader->open;
    if (!node->child && reader->text->len)
        node->text = trimmed(reader->import, reader->text->str, reader->text->str + reader->text->len);
    reader->open = node->parent;
    return true;
}

/* libxml2 compares each attribute of a tag with all others before it reports the tag. No tag holds a <, so the quotes
 * between two of those bound that work. Returns the line on which there are too many, or 0. */
static unsigned find_huge_tag(Bytes bytes)
{
    unsigned line = 1, quotes = 0;
    for (const uint8_t *at = bytes.data; at < bytes.data + bytes.size && quotes <= MOST_QUOTES; at++) {
        line += *at == '\n';
        quotes = *at == '<' ? 0 : quotes + (*at == '"' || *at == '\'');
    }
    return quotes > MOST_QUOTES ? line : 0;
}

Element *xml_read(Import *import, const char *path)
{
    const InputFile *file = input_read(import->input, NOWHERE, path);
    if (file && !file->bytes.size)
        input_fault(import->input, (Place){path, 0}, "the file is empty");
    if (!file || !file->bytes.size)
        return NULL;
    unsigned huge = find_huge_tag(file->bytes);
    if (huge) {
        input_fault(import->input, (Place){path, huge}, "this tag is too large");
        return NULL;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {.import = import, .path = path, .names = names, .text = text};
    XmlStream *stream = xml_stream_new((XmlReader){on_start, on_end}, &reader, LIMITS);
    Bytes chunk = {file->bytes.data, 0};
    do {
        chunk.data += chunk.size;
        chunk.size = MIN(XML_CHUNK_SIZE, file->bytes.data + file->bytes.size - chunk.data);
    } while (xml_stream_feed(stream, chunk));
    XmlFault fault = xml_stream_finish(stream);
    g_autoptr(GError) error = fault.error;
    if (error)
        input_fault(import->input, (Place){path, fault.line}, "%s", error->message);
    return error ? NULL : reader.root;
}

bool xml_is(const Element *node, const char *name)
{
    return node && node->name[0] == name[0] && strcmp(node->name, name) == 0;
}

static Element *find(Element *node, const char *name)
{
    while (node && !xml_is(node, name))
        node = node->next;
    if (node)
        node->seen = true;
    return node;
}

Element *xml_child(const Element *node, const char *name)
{
    Element *child = NULL;
    for (; node && !child; node = node->base)
        child = find(node->child, name);
    return child;
}

Element *xml_next(const Element *node)
{
    return node ? find(node->next, node->name) : NULL;
}

const char *xml_attribute_or(const Element *node, const char *name, const char *fallback)
{
    for (; node; node = node->base)
        for (const char **each = node->attributes; *each; each += 2)
            if (strcmp(*each, name) == 0)
                return each[1];
    return fallback;
}

const char *xml_attribute(const Element *node, const char *name)
{
    return xml_attribute_or(node, name, NULL);
}

bool xml_flag(const Element *node, const char *name, bool fallback)
{
    const char *text = xml_attribute(node, name);
    return text ? g_ascii_strcasecmp(text, "true") == 0 || g_str_equal(text, "1") : fallback;
}

const char *xml_child_text(const Element *node, const char *name)
{
    const Element *child = xml_child(node, name);
    return !child ? NULL : child->text ? child->text : "";
}

void xml_see_all(Element *node)
{
    if (!node)
        return;
    node->seen = true;
    for (Element *child = node->child; child; child = child->next)
        xml_see_all(child);
}
