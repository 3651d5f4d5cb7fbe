/* Tables for spreadsheets. */
#pragma once

#include "report/present/document.h"

/* RFC 4180 text: a header, then the rows, which must last as long as the document. What is not
 * known is empty. A text that a spreadsheet could take for a formula gets an apostrophe in front.
 */
void csv_write(Document *document, const Shape *columns, const GArray *rows);
