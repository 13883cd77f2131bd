#pragma once

#include "engine/study/parameter.hpp"
#include "engine/study/sources.hpp"
#include "experiments/toolkit/clustering/data.hpp"

namespace gridwalk::cluster {

struct Dataset {
  ClusterData data;
  Texts notes;
};

/// The keys of [data].
Parameters dataset_options();

/// Takes the numeric columns, but for one that names the participants.
Dataset read_dataset(const Options& options, Sources& sources, int threads);

/// Takes just those columns, in that order, and does not scale them.
Dataset read_new_rows(const Options& options, const Texts& columns, Sources& sources, int threads);

}  // namespace gridwalk::cluster
