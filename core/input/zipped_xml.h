/* The XML files in a ZIP archive, each read as a stream of events. Names are given without their namespaces. */
#pragma once

#include "codec/basics.h"

typedef struct ZippedXml ZippedXml;

typedef struct {
    const char *name;
    const char *section; /* the child of the root that it is, or is in */
    int attribute_count;
    const uint8_t **attributes;
    GString *collect; /* a reader sets this to get the element's text appended */
} XmlElement;

/* Each returns false to stop, with `error` set. */
typedef struct {
    bool (*start)(void *context, XmlElement *element, GError **error);
    bool (*end)(void *context, const char *name, GError **error); /* may be NULL */
} XmlReader;

/* `bytes` must outlive it. No more than `most` bytes are unpacked, of all files together. */
ZippedXml *zipped_xml_open(Bytes bytes, size_t most, GError **error);
void zipped_xml_free(ZippedXml *archive);
bool zipped_xml_has(ZippedXml *archive, const char *path);
bool zipped_xml_read(ZippedXml *archive, const char *path, XmlReader reader, void *context, GError **error);

static inline bool xml_named(const char *name, const char *wanted)
{
    return name[0] == wanted[0] && g_str_equal(name, wanted);
}

/* An attribute's value, which has no terminator. Its data is NULL if the element lacks it. */
Bytes xml_value(const XmlElement *element, const char *name);
/* The same as a string for the caller to free; "" if the element lacks it. */
char *xml_value_copy(const XmlElement *element, const char *name);
bool xml_value_is(const XmlElement *element, const char *name, const char *wanted);
bool xml_value_flag(const XmlElement *element, const char *name, bool otherwise);
/* G_MAXUINT if it is no whole number below that. */
unsigned xml_value_number(const XmlElement *element, const char *name, unsigned otherwise);
unsigned xml_number(Bytes digits);

/* Sets the error for a file that no spreadsheet would write, and returns false. */
bool fail_damaged(GError **error, const char *detail);
