#include "input/zipped_xml.h"

#include <libxml/parser.h>
#include <string.h>
#include <zip.h>

/* libxml2's time grows with the square of a tag's attributes, and of the namespaces in force. */
enum { CHUNK_SIZE = 1 << 16, MOST_CHUNKS_A_TAG = 6, MOST_ATTRIBUTES = 100, MOST_DEPTH = 32 };

struct ZippedXml {
    zip_t *zip;
    size_t most, unpacked;
};

typedef struct {
    XmlReader reader;
    void *context;
    const char *path, *section;
    xmlParserCtxt *parser;
    GString *collect;
    int depth, chunks_without_event;
    GError *error;
} Stream;

bool fail_damaged(GError **error, const char *detail)
{
    return fail(error, "the workbook is damaged (%.200s); open it in a spreadsheet, and save it again", detail);
}

ZippedXml *zipped_xml_open(Bytes bytes, size_t most, GError **error)
{
    zip_source_t *source = zip_source_buffer_create(bytes.data, bytes.size, 0, NULL);
    zip_t *zip = zip_open_from_source(source, ZIP_RDONLY, NULL);
    if (zip)
        return g_memdup2(&(ZippedXml){zip, most, 0}, sizeof(ZippedXml));
    zip_source_free(source);
    fail(error, "this is not a whole .xlsx workbook; if a spreadsheet can open it, save it again");
    return NULL;
}

void zipped_xml_free(ZippedXml *archive)
{
    if (archive)
        zip_discard(archive->zip);
    g_free(archive);
}

/* Some libraries on Windows write backslashes in the names. */
static zip_int64_t locate(const ZippedXml *archive, const char *path)
{
    g_autofree char *windows_path = g_strdelimit(g_strdup(path), "/", '\\');
    zip_int64_t index = zip_name_locate(archive->zip, path, ZIP_FL_NOCASE);
    return index < 0 ? zip_name_locate(archive->zip, windows_path, ZIP_FL_NOCASE) : index;
}

bool zipped_xml_has(ZippedXml *archive, const char *path)
{
    return locate(archive, path) >= 0;
}

static void stop_damaged(Stream *stream)
{
    if (!stream->error)
        fail_damaged(&stream->error, stream->path);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                     const xmlChar *uri G_GNUC_UNUSED, int namespace_count, const xmlChar **namespaces G_GNUC_UNUSED,
                     int count, int defaulted G_GNUC_UNUSED, const xmlChar **attributes)
{
    Stream *stream = context;
    stream->chunks_without_event = 0;
    if (++stream->depth <= 2)
        stream->section = (const char *)name;
    if (stream->depth > MOST_DEPTH || count + namespace_count > MOST_ATTRIBUTES)
        stop_damaged(stream);
    XmlElement element = {(const char *)name, stream->section, count, attributes, NULL};
    if (!stream->error)
        stream->reader.start(stream->context, &element, &stream->error);
    stream->collect = element.collect;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix G_GNUC_UNUSED,
                   const xmlChar *uri G_GNUC_UNUSED)
{
    Stream *stream = context;
    stream->depth--;
    stream->collect = NULL;
    if (!stream->error && stream->reader.end)
        stream->reader.end(stream->context, (const char *)name, &stream->error);
}

static void on_text(void *context, const xmlChar *text, int length)
{
    Stream *stream = context;
    stream->chunks_without_event = 0;
    if (stream->collect)
        g_string_append_len(stream->collect, (const char *)text, length);
}

/* Its entities could name other files. */
static void on_doctype(void *context, const xmlChar *name G_GNUC_UNUSED, const xmlChar *id G_GNUC_UNUSED,
                       const xmlChar *address G_GNUC_UNUSED)
{
    stop_damaged(context);
    xmlStopParser(((Stream *)context)->parser);
}

static void on_error(void *context, const xmlError *error)
{
    if (error->level == XML_ERR_FATAL)
        stop_damaged(context);
}

static bool has_room(const ZippedXml *archive, uint64_t size, GError **error)
{
    return size <= archive->most - archive->unpacked ||
           fail(error, "the workbook is larger than %zu MiB when it is unpacked", archive->most >> 20);
}

static void parse(ZippedXml *archive, zip_file_t *file, Stream *stream)
{
    g_autofree char *chunk = g_malloc(CHUNK_SIZE);
    for (zip_int64_t size = 1; size && !stream->error;) {
        size = zip_fread(file, chunk, CHUNK_SIZE);
        if (size < 0 || ++stream->chunks_without_event > MOST_CHUNKS_A_TAG) {
            stop_damaged(stream);
        } else if (has_room(archive, size, &stream->error)) {
            archive->unpacked += size;
            if (xmlParseChunk(stream->parser, chunk, (int)size, !size) && !stream->parser->wellFormed)
                stop_damaged(stream);
        }
    }
    if (stream->depth || !stream->section)
        stop_damaged(stream);
}

bool zipped_xml_read(ZippedXml *archive, const char *path, XmlReader reader, void *context, GError **error)
{
    zip_stat_t stated;
    zip_int64_t index = locate(archive, path);
    if (index < 0 || zip_stat_index(archive->zip, index, 0, &stated) < 0)
        return fail_damaged(error, path);
    if (!has_room(archive, stated.size, error))
        return false;
    zip_file_t *file = zip_fopen_index(archive->zip, stated.index, 0);
    if (!file)
        return fail_damaged(error, zip_strerror(archive->zip));
    xmlSAXHandler events = {.initialized = XML_SAX2_MAGIC,
                            .startElementNs = on_start,
                            .endElementNs = on_end,
                            .characters = on_text,
                            .ignorableWhitespace = on_text,
                            .cdataBlock = on_text,
                            .internalSubset = on_doctype,
                            .serror = (xmlStructuredErrorFunc)on_error};
    Stream stream = {reader, context, .path = path};
    stream.parser = xmlCreatePushParserCtxt(&events, &stream, NULL, 0, NULL);
    xmlCtxtUseOptions(stream.parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    xmlSetStructuredErrorFunc(&stream, events.serror);
    parse(archive, file, &stream);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeDoc(stream.parser->myDoc);
    xmlFreeParserCtxt(stream.parser);
    zip_fclose(file);
    if (stream.error)
        g_propagate_error(error, stream.error);
    return !stream.error;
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
