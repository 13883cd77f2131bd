#pragma once

#include <vector>

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/toolkit/evaluation/problem.hpp"
#include "experiments/toolkit/input/frame.hpp"

namespace gridwalk::table {

/// The rows that have a target.
struct Dataset {
  Observations observations;
  /// Empty in regression.
  Texts classes;
  std::vector<Variable> inputs;
  Texts notes;
};

/// The keys of [data].
Parameters dataset_options();

/// How its files are to be read.
DataOptions table_format(const Options& data);

Variable variable_of(FrameColumn column);

/// If it `splits_in_time`, rows that lack a time are left out.
Dataset read_dataset(const Options& data, Sources& sources, int threads,
                     bool splits_in_time = false);

}  // namespace gridwalk::table
