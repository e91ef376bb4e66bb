#pragma once

constexpr int COUNT = 32;

// In program.cu.
void scale_all(float *values);

// In host.cpp.
float first_scaled(float *values);
