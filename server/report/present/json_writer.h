/* Structs as compact JSON. What is not known is null, and broken UTF-8 is replaced. */
#pragma once

#include <jansson.h>

#include "report/present/document.h"

/* An object, or null for NULL. The lists in `value` must last as long as the document. */
void json_write(Document *document, const Shape *shape, const void *value);

/* The same without its braces, for an object that has other members too. */
void json_write_members(Document *document, const Shape *shape, const void *value);

/* An array of objects. */
void json_write_list(Document *document, const Shape *shape, const GArray *rows);

/* The value of one of a struct's fields. */
void json_write_field(Document *document, const Field *field, const void *value);

/* Takes `value`. */
void json_write_tree(Document *document, json_t *value);

/* If a list was cut, gives the object that the document ends with a last member, `left_out`. */
void json_write_left_out(Document *document);
