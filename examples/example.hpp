#pragma once

#include <billow/billow.hpp>
#include <iostream>

/// Each example is this function, which returns whether its result was right.
bool example(const billow::Device& device);
