#pragma once
#include <cstdlib>
#include <cstdio>
inline struct Stats { double v[4]{}; ~Stats(){ if (std::getenv("STATS")) std::fprintf(stderr,"rounds: %.3g %.3g %.3g %.3g\n",v[0],v[1],v[2],v[3]);} } stats;
#define tune(name, fallback) ([] { static const double v = std::getenv(name) ? std::atof(std::getenv(name)) : (fallback); return v; }())
