/* Choosing a streamer image and getting it onto the engine. */
#pragma once

#include "streamer/engine.h"

typedef struct {
    const char *name;       /* Without a tag. */
    const char *tag;        /* NULL for the newest. */
    const char *known_tag;  /* The last resort. */
    const char *lookup_url; /* NULL never to ask for the newest tag. */
} ImageChoice;

typedef struct {
    /* Called as a pull starts, and whenever it has moved by a hundredth. */
    void (*on_pull)(void *data, const char *reference, double fraction);
    void (*on_warning)(void *data, const char *text);
    void *data;
} ImageObserver;

typedef struct {
    char *reference; /* name:tag */
    char *command;   /* Its DEVTOOL_CMD. */
} Image;

/* Takes the chosen tag; else the newest that the look-up names; else the newest local one; else
 * the known one. Pulls it if it is missing. Fails with "pull_failed" or "image_unsuitable". */
bool image_init(Image *image, const Engine *engine, const ImageChoice *choice,
                const ImageObserver *observer, const Cancel *cancel, Error **error);

void image_finish(Image *image);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Image, image_finish)
