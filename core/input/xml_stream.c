#include "input/xml_stream.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

struct XmlStream {
    XmlReader reader;
    void *context;
    XmlLimits limits;
    xmlParserCtxt *parser;
    const char *section;
    GString *collect;
    int depth, chunks_without_event;
    XmlFault fault;
};

/* Where to put a fault: only the first is kept. */
static GError **fault_here(XmlStream *stream)
{
    if (stream->fault.error)
        return NULL;
    stream->fault.line = xmlSAX2GetLineNumber(stream->parser);
    return &stream->fault.error;
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int namespace_count, const xmlChar **namespaces G_GNUC_UNUSED,
                     int count, int defaulted G_GNUC_UNUSED, const xmlChar **attributes)
{
    XmlStream *stream = context;
    stream->chunks_without_event = 0;
    if (++stream->depth <= 2)
        stream->section = (const char *)name;
    if (stream->depth > stream->limits.depth)
        fail(fault_here(stream), "elements nest more than %d deep", stream->limits.depth);
    if (count + namespace_count > stream->limits.attributes)
        fail(fault_here(stream), "this tag is too large");
    GError **error = fault_here(stream);
    XmlElement element = {(const char *)name, stream->section, stream->fault.line, count, attributes, NULL};
    if (error)
        stream->fault.is_readers = !stream->reader.start(stream->context, &element, error);
    stream->collect = element.collect;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                   const xmlChar *uri G_GNUC_UNUSED)
{
    XmlStream *stream = context;
    stream->depth--;
    stream->collect = NULL;
    if (!stream->fault.error && stream->reader.end)
        stream->fault.is_readers = !stream->reader.end(stream->context, (const char *)name, fault_here(stream));
}

static void on_text(void *context, const xmlChar *text, int length)
{
    XmlStream *stream = context;
    stream->chunks_without_event = 0;
    if (stream->collect)
        g_string_append_len(stream->collect, (const char *)text, length);
}

static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED, const xmlChar *id G_GNUC_UNUSED,
                       const xmlChar *address G_GNUC_UNUSED)
{
    fail(fault_here(context),
         "a DOCTYPE is refused, as its entities could name other files; remove it and spell them out");
    xmlStopParser(((XmlStream *)context)->parser);
}

/* The error became const in libxml2 2.12. */
static void on_error(void *context, const xmlError *error)
{
    if (error->level != XML_ERR_FATAL)
        return;
    g_autofree char *message = g_strdup(error->message ? error->message : "");
    message[strcspn(message, "\n")] = '\0';
    fail(fault_here(context), "not well-formed XML: %s", message);
}

XmlStream *xml_stream_new(XmlReader reader, void *context, XmlLimits limits)
{
    xmlSAXHandler events = {.initialized = XML_SAX2_MAGIC,
                            .startElementNs = on_start,
                            .endElementNs = on_end,
                            .characters = on_text,
                            .ignorableWhitespace = on_text,
                            .cdataBlock = on_text,
                            .internalSubset = on_doctype,
                            .serror = (xmlStructuredErrorFunc)on_error};
    XmlStream *stream = g_memdup2(&(XmlStream){reader, context, .limits = limits}, sizeof *stream);
    stream->parser = xmlCreatePushParserCtxt(&events, stream, NULL, 0, NULL);
    /* Without a DOCTYPE, the only entities to replace are those such as &amp;. */
    xmlCtxtUseOptions(stream->parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    xmlSetStructuredErrorFunc(stream, events.serror);
    return stream;
}

bool xml_stream_feed(XmlStream *stream, Bytes chunk)
{
    if (++stream->chunks_without_event > stream->limits.chunks_a_tag)
        fail(fault_here(stream), "this tag is too large");
    else if (xmlParseChunk(stream->parser, (const char *)chunk.data, (int)chunk.size, !chunk.size) &&
             !stream->parser->wellFormed)
        fail(fault_here(stream), "not well-formed XML");
    if (!chunk.size && (stream->depth || !stream->section))
        fail(fault_here(stream), "not a whole XML document");
    return chunk.size && !stream->fault.error;
}

XmlFault xml_stream_finish(XmlStream *stream)
{
    XmlFault fault = stream->fault;
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeDoc(stream->parser->myDoc);
    xmlFreeParserCtxt(stream->parser);
    g_free(stream);
    return fault;
}

Bytes xml_value(const XmlElement *element, const char *name)
{
    /* Each comes as its name, prefix, namespace, and the start and end of its value. */
    const uint8_t **attribute = element->attributes;
    for (int i = 0; i < element->attribute_count; i++, attribute += 5)
        if (xml_named((const char *)attribute[0], name))
            return (Bytes){attribute[3], attribute[4] - attribute[3]};
    return (Bytes){0};
}

char *xml_value_copy(const XmlElement *element, const char *name)
{
    Bytes value = xml_value(element, name);
    return g_strndup(value.data ? (const char *)value.data : "", value.size);
}

bool xml_value_is(const XmlElement *element, const char *name, const char *wanted)
{
    Bytes value = xml_value(element, name);
    return value.data && value.size == strlen(wanted) && memcmp(value.data, wanted, value.size) == 0;
}

bool xml_value_flag(const XmlElement *element, const char *name, bool otherwise)
{
    Bytes value = xml_value(element, name);
    return value.size ? value.data[0] == '1' || value.data[0] == 't' : otherwise;
}

unsigned xml_number(Bytes digits)
{
    uint64_t number = digits.size ? 0 : G_MAXUINT;
    for (size_t i = 0; i < digits.size && number < G_MAXUINT; i++)
        number = g_ascii_isdigit(digits.data[i]) ? number * 10 + (digits.data[i] - '0') : G_MAXUINT;
    return MIN(number, G_MAXUINT);
}

unsigned xml_value_number(const XmlElement *element, const char *name, unsigned otherwise)
{
    Bytes value = xml_value(element, name);
    return value.data ? xml_number(value) : otherwise;
}
