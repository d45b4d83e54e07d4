/* The XML files in a ZIP archive, each read as a stream of events. */
#pragma once

#include "input/xml_stream.h"

typedef struct ZippedXml ZippedXml;

/* `bytes` must outlive it. No more than `most` bytes are unpacked, of all files together. */
ZippedXml *zipped_xml_open(Bytes bytes, size_t most, GError **error);
void zipped_xml_free(ZippedXml *archive);
bool zipped_xml_has(ZippedXml *archive, const char *path);
bool zipped_xml_read(ZippedXml *archive, const char *path, XmlReader reader, void *context, GError **error);

/* Sets the error for a file that no spreadsheet would write, and returns false. */
bool fail_damaged(GError **error, const char *detail);
