/* libxml2's own tree takes several times as long to build as the parsing does, so this one is made from its events. */
#include "import/xtce/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

enum { CHUNK_SIZE = 1 << 16 };

typedef struct {
    Import *import;
    const char *path;
    xmlParserCtxt *parser;
    GHashTable *names; /* from the parser's names, which are unique, to ours */
    GString *text;
    Element *root, *open, *previous;
    int depth;
    bool failed;
} Reader;

static Place here(const Reader *reader)
{
    return (Place){reader->path, (unsigned)xmlSAX2GetLineNumber(reader->parser)};
}

static void refuse(Reader *reader, const char *why)
{
    if (!reader->failed)
        input_fault(reader->import->input, here(reader), "%.*s", (int)strcspn(why, "\n"), why);
    reader->failed = true;
}

static const char *own_name(const Reader *reader, const xmlChar *name)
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

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int namespace_count G_GNUC_UNUSED,
                     const xmlChar **namespaces G_GNUC_UNUSED, int count, int defaulted G_GNUC_UNUSED,
                     const xmlChar **attributes)
{
    Reader *reader = context;
    if (++reader->depth > XML_MAX_DEPTH)
        refuse(reader, import_text(reader->import, _("elements nest more than %d deep"), XML_MAX_DEPTH));
    Element *node = import_alloc(reader->import, sizeof *node + (2 * (size_t)count + 1) * sizeof(char *));
    *node = (Element){.name = own_name(reader, name),
                      .attributes = (const char **)(node + 1),
                      .parent = reader->open,
                      .place = here(reader)};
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
    g_string_truncate(reader->text, 0);
}

static void on_end(void *context, const xmlChar *name G_GNUC_UNUSED, const xmlChar *prefix G_GNUC_UNUSED,
                   const xmlChar *uri G_GNUC_UNUSED)
{
    Reader *reader = context;
    Element *node = reader->previous = reader->open;
    if (!node->child && reader->text->len)
        node->text = trimmed(reader->import, reader->text->str, reader->text->str + reader->text->len);
    reader->open = node->parent;
    reader->depth--;
}

static void on_text(void *context, const xmlChar *text, int length)
{
    const Reader *reader = context;
    if (!reader->previous)
        g_string_append_len(reader->text, (const char *)text, length);
}

static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED, const xmlChar *id G_GNUC_UNUSED,
                       const xmlChar *address G_GNUC_UNUSED)
{
    Reader *reader = context;
    refuse(reader, _("a DOCTYPE is refused, as its entities could name other files; remove it and spell them out"));
    xmlStopParser(reader->parser);
}

/* The error became const in libxml2 2.12. */
static void on_error(void *context, const xmlError *error)
{
    if (error->level == XML_ERR_FATAL)
        refuse(context, import_text(((Reader *)context)->import, _("not well-formed XML: %s"), error->message));
}

Element *xml_read(Import *import, const char *path)
{
    const InputFile *file = input_read(import->input, NOWHERE, path);
    if (file && !file->bytes.size)
        input_fault(import->input, (Place){path, 0}, "the file is empty");
    if (!file || !file->bytes.size)
        return NULL;
    xmlSAXHandler events = {.initialized = XML_SAX2_MAGIC,
                            .startElementNs = on_start,
                            .endElementNs = on_end,
                            .characters = on_text,
                            .cdataBlock = on_text,
                            .internalSubset = on_doctype,
                            .serror = (xmlStructuredErrorFunc)on_error};
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Reader reader = {.import = import, .path = path, .names = names, .text = text};
    reader.parser = xmlCreatePushParserCtxt(&events, &reader, NULL, 0, NULL);
    /* Without a DOCTYPE, the only entities to replace are those such as &amp;. */
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    xmlSetStructuredErrorFunc(&reader, events.serror);
    for (size_t done = 0; done <= file->bytes.size && !reader.failed; done += CHUNK_SIZE) {
        size_t size = MIN(CHUNK_SIZE, file->bytes.size - done);
        if (xmlParseChunk(reader.parser, (const char *)file->bytes.data + done, (int)size, size < CHUNK_SIZE) &&
            !reader.parser->wellFormed)
            refuse(&reader, _("not well-formed XML"));
    }
    if (!reader.root || reader.open)
        refuse(&reader, _("not a whole XML document"));
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeDoc(reader.parser->myDoc);
    xmlFreeParserCtxt(reader.parser);
    return reader.failed ? NULL : reader.root;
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
