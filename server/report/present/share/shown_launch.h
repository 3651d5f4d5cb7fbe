/* What Nsight Compute measured of one launch, on an exported page. */
#pragma once

#include "report/analysis/annotated_source.h"
#include "report/analysis/ncu/launch_details.h"
#include "report/present/share/markup.h"

typedef struct {
    const LaunchDetails *details;
    AnnotatedSource source;
} SharedLaunch;

/* Its figures, advice, code and metrics. */
void shown_launch_add(Markup *markup, const SharedLaunch *shared);
