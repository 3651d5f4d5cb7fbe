/* Keeps each capture's manifest and its row of the catalogue in step. */
#pragma once

#include "library/library_config.h"
#include "report/report.h"
#include "store/catalog.h"

/* The `details` that a row needs here. */
#define STORY_DETAILS "cells, sources"

/* Writes the manifest of a capture that has just been put in its place. */
bool story_begin(const CatalogRow *row, Error **error);

/* The manifest that a capture's row stands for, which is also written if the report has none. NULL
 * if the row is not a capture's, or its file has been replaced by another. */
Manifest *story_recall(Library *library, const CatalogRow *row);

/* Gives every capture that has never had a manifest its own, in the background. */
void story_recall_all(Library *library);

/* Once a capture has been imported, keeps in its manifest only the sources that its samples point
 * at, and adds the user's own files among them. Returns whether that changed the manifest. */
bool story_complete(Library *library, const CatalogRow *row, const Report *report);

/* Lists a file that was only opened with the time of its recording, and its manifest's cells and
 * flags. Returns whether that changed its row. */
bool story_adopt(Library *library, const CatalogRow *row, const Report *report);
