#include "input/zipped_xml.h"

#include <zip.h>

static const XmlLimits LIMITS = {.depth = 32, .attributes = 100, .chunks_a_tag = 6};

struct ZippedXml {
    zip_t *zip;
    size_t most, unpacked;
};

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

static bool has_room(const ZippedXml *archive, uint64_t size, GError **error)
{
    return size <= archive->most - archive->unpacked ||
           fail(error, "the workbook is larger than %zu MiB when it is unpacked", archive->most >> 20);
}

/* False if the file cannot be unpacked. */
static bool feed(ZippedXml *archive, const char *path, zip_file_t *file, XmlStream *stream, GError **error)
{
    g_autofree uint8_t *chunk = g_malloc(XML_CHUNK_SIZE);
    zip_int64_t size;
    do {
        if ((size = zip_fread(file, chunk, XML_CHUNK_SIZE)) < 0)
            return fail_damaged(error, path);
        if (!has_room(archive, size, error))
            return false;
        archive->unpacked += size;
    } while (xml_stream_feed(stream, (Bytes){chunk, size}));
    return true;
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
    XmlStream *stream = xml_stream_new(reader, context, LIMITS);
    bool is_unpacked = feed(archive, path, file, stream, error);
    zip_fclose(file);
    XmlFault fault = xml_stream_finish(stream);
    if (!fault.error)
        return is_unpacked;
    if (fault.is_readers) {
        g_propagate_error(error, fault.error);
        return false;
    }
    g_error_free(fault.error);
    return fail_damaged(error, path);
}
