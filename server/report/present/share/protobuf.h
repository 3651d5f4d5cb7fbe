/* The wire format of Protocol Buffers, as far as a trace needs it. Each function appends a field.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* For any field of an integer, enum or bool type that is neither fixed nor zigzag. */
void protobuf_number(GString *out, unsigned int field, int64_t number);
void protobuf_fixed64(GString *out, unsigned int field, uint64_t number);
void protobuf_text(GString *out, unsigned int field, const char *text);

/* A message is the fields that are appended between these two. */
size_t protobuf_begin(GString *out, unsigned int field);
void protobuf_end(GString *out, size_t begun);
