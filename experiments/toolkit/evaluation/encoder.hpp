#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "experiments/toolkit/evaluation/problem.hpp"
#include "kernels/core/features.hpp"

namespace gridwalk {

/// What training saw of one input.
struct KnownInput {
  std::string name;
  /// Of a category, in the order of its columns. A number has none.
  Texts levels;
  double mean = 0;
  double factor = 0;
};

/// One block of an encoder, by names, so that it fits data that is read later.
struct KnownBlock {
  BlockLayout layout;
  std::vector<KnownInput> inputs;
};

/// Turns inputs into features, by what it saw in the training rows alone.
///
/// Each category that they have gets a one-hot column, and any other gets none. Numbers are
/// standardised, and a missing one stands at the mean. A number that does not vary in the training
/// rows is 0 in all rows.
class Encoder {
 public:
  /// There must be a training row.
  Encoder(const Inputs& inputs, const Rows& training);

  /// For other data. Its variables must be the known ones, in their order and of their kinds.
  Encoder(const std::vector<KnownBlock>& known, const Inputs& inputs);

  /// For both of these, the inputs must be those that it was made from.
  std::vector<KnownBlock> known(const Inputs& inputs) const;
  Features encode(const Inputs& inputs, const Rows& rows) const;

 private:
  struct Scale {
    double mean = 0;
    double factor = 0;
  };

  struct BlockCode {
    BlockLayout layout;
    /// For each categorical variable, the level of each of its codes.
    std::vector<std::vector<std::uint32_t>> level_of_code;
    std::vector<Scale> scales;
  };

  static BlockCode fit_block(const InputBlock& block, const Rows& training);
  static FeatureBlock encode_block(const BlockCode& code, const InputBlock& block,
                                   const Rows& rows);

  std::vector<BlockCode> blocks_;
};

}  // namespace gridwalk
