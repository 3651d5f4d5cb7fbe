/* The packets of a Perfetto trace that one report gives: its TrackDescriptor and TrackEvent. */
#pragma once

#include "report/analysis/finding.h"
#include "report/present/share/censor.h"

/* Packets that share their interned texts. */
typedef struct {
    GString *out;
    const Censor *censor;
    const NsysIndex *index;
    uint32_t number;   /* From 1. It also keeps the ids of tracks and flows apart from others'. */
    int64_t offset_ns; /* Added to every time. */
    bool *is_interned; /* By name, all false at first. */
    uint64_t track_count;
} Sequence;

typedef struct {
    const char *name;
    uint64_t parent; /* Or zero. */
    int64_t pid;     /* Makes it a process, or with `tid` a thread; zero for neither. */
    int64_t tid;
    const Counter *counter; /* Makes it a counter. */
} TraceTrack;

/* Must come first. */
void packets_begin(Sequence *sequence);

/* Describes a track, and gives its id. Its name must have passed the censor. */
uint64_t packets_add_track(Sequence *sequence, TraceTrack track);

/* Begins the slice of an event, with its details and launch links. */
void packets_begin_event(Sequence *sequence, uint64_t track, uint32_t event);

/* Ends the track's innermost slice. */
void packets_end_slice(Sequence *sequence, uint64_t track, int64_t end_ns);

/* Whole slices. A finding's place is on the trace's clock once `offset_ns` is added. */
void packets_add_on_cpu(Sequence *sequence, uint64_t track, ReportWindow span);
void packets_add_finding(Sequence *sequence, uint64_t track, const Finding *finding);

void packets_add_value(Sequence *sequence, uint64_t track, int64_t time_ns, int64_t value);
