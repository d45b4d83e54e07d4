/* A small tree of an XML file, which remembers which elements were looked at. Namespaces are ignored. */
#pragma once

#include "import/model.h"

typedef struct Element Element;
struct Element {
    const char *name;
    const char *text;        /* trimmed; NULL if it has children or is blank */
    const char **attributes; /* names and values, ending with NULL */
    Element *parent, *child, *next;
    const Element *base; /* gives the attributes and children that it lacks; the reader sets it */
    Place place;
    void *data; /* the reader's own */
    bool seen;
};

/* The root element, or NULL after a fault. Reads nothing but this file, and refuses entities. */
Element *xml_read(Import *import, const char *path);

/* These take NULL for a node. Those that give a node mark it as seen. */
bool xml_is(const Element *node, const char *name);
Element *xml_child(const Element *node, const char *name);
/* The next sibling of the same name. */
Element *xml_next(const Element *node);
/* Trimmed, but for an initialValue or argumentValue. NULL if there is none. */
const char *xml_attribute(const Element *node, const char *name);
const char *xml_attribute_or(const Element *node, const char *name, const char *fallback);
bool xml_flag(const Element *node, const char *name, bool fallback);
/* NULL if there is no such child, and "" if it is blank. */
const char *xml_child_text(const Element *node, const char *name);
/* Marks all of it, for what has been listed whole. */
void xml_see_all(Element *node);

#define XML_EACH(each, parent, name) for (Element * (each) = xml_child(parent, name); each; (each) = xml_next(each))
