/* What a user typed into a search box. It matches in any case, and whether an accent is part of
 * its letter or follows it, as in file names from macOS. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Needle Needle;

Needle *needle_create(const char *typed);
void needle_destroy(Needle *needle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Needle, needle_destroy)

typedef enum {
    MATCH_NONE,
    MATCH_WORDS,  /* The text holds each word somewhere. */
    MATCH_PHRASE, /* It holds them as they were typed. */
} Match;

/* How well `text` matches. Every text holds an empty phrase. */
Match needle_match(const Needle *needle, const char *text);
