/* Captures with Nsight Systems: one nsys session for each session. */
#pragma once

#include "capture/backend.h"

extern const Backend nsys_backend;
