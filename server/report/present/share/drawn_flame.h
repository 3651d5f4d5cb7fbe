/* A picture of the call stacks. */
#pragma once

#include "report/present/share/markup.h"

/* The flame graphs of a Nsight Systems report, in a section, if it has any. */
void drawn_flame_add(Markup *markup, const Subject *subject);
