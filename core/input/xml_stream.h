/* XML as a stream of events. Names are given without their namespaces. A DOCTYPE is refused, so no other file is read.
 */
#pragma once

#include "codec/basics.h"

typedef struct XmlStream XmlStream;

typedef struct {
    const char *name;
    const char *section; /* the child of the root that it is, or is in */
    unsigned line;
    int attribute_count;
    const uint8_t **attributes;
    GString *collect; /* a reader sets this to get the element's text appended */
} XmlElement;

/* Each returns false to stop, with `error` set. */
typedef struct {
    bool (*start)(void *context, XmlElement *element, GError **error);
    bool (*end)(void *context, const char *name, GError **error); /* may be NULL */
} XmlReader;

enum { XML_CHUNK_SIZE = 1 << 16 };

/* libxml2's time grows with the square of a tag's attributes, and of the namespaces in force. */
typedef struct {
    int depth, attributes, chunks_a_tag;
} XmlLimits;

typedef struct {
    GError *error; /* NULL if there was no fault; else for the caller to free */
    unsigned line;
    bool is_readers; /* and not one of the XML itself */
} XmlFault;

XmlStream *xml_stream_new(XmlReader reader, void *context, XmlLimits limits);
/* At most XML_CHUNK_SIZE bytes. None end the document. False at that end, or at a fault. */
bool xml_stream_feed(XmlStream *stream, Bytes chunk);
/* Frees the stream. */
XmlFault xml_stream_finish(XmlStream *stream);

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
