/* Rows of the catalogue as clients see them, and the events that keep clients current. */
#pragma once

#include "library/library_config.h"
#include "store/catalog.h"

/* A row that this server may show, with the `details` columns of catalog_get. */
CatalogRow *library_row(Library *library, const char *id, const char *details, Error **error);
bool library_may_show(const Library *library, const CatalogRow *row);

/* A row as the API shows it. */
json_t *library_view(Library *library, const CatalogRow *row);

/* The path under which Jupyter serves a row's file, pointing into the row; or NULL. */
const char *library_jupyter_path(const Library *library, const CatalogRow *row);

/* Whether that path passes through a link that leaves what Jupyter serves. */
bool library_is_linked(const Library *library, const CatalogRow *row);

/* Refuses a listed file that has gone, or has since been replaced by a link or put behind one. */
bool library_check_file(const char *file, Error **error);

/* Tells clients how a report is now. */
void library_announce(Library *library, const char *id);

/* Tells them likewise if its file has changed, gone or come back since they saw it. */
void library_notice_file(Library *library, const CatalogRow *row);

/* Takes a row off the catalogue, and tells them likewise. */
bool library_remove(Library *library, const char *id, Error **error);
