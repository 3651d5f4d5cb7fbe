/* The parts of an exported page that are about one report. */
#pragma once

#include "report/analysis/summary_parts.h"
#include "report/present/share/drawn_timeline.h"
#include "report/present/share/shown_launch.h"

/* All that a page shows of a report, worked out once. */
typedef struct {
    const char *name;
    const Subject *subject;
    const Summary *summary;
    GPtrArray *tables;      /* Of Table: those that have rows. */
    AnnotatedSource python; /* With no lines for Nsight Compute. */
    GArray *launches; /* Of SharedLaunch: for the caller to fill, as their code is imported. */
} SharedReport;

SharedReport *shared_report_create(Pool *pool, const char *name, const Subject *subject,
                                   const Summary *summary);

/* The headline numbers, and what the reader must know to trust them. */
void shown_report_add_overview(Markup *markup, const SharedReport *report);

/* All the rest, in sections. */
void shown_report_add_sections(Markup *markup, const SharedReport *report);

/* Draws the timeline at a finding. */
typedef void FindingDrawer(Markup *markup, const Finding *finding, const void *data);

/* A card for each of an array of Finding. `draw` may be NULL. */
void shown_findings_add(Markup *markup, const GArray *findings, FindingDrawer *draw,
                        const void *data);

/* The first of an array whose items each have a sentence at `offset`. */
void shown_notes_add(Markup *markup, const GArray *notes, size_t offset);
