#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/cluster/ward/shortlist.hpp"
#include "kernels/cluster/ward/spatial_order.hpp"

namespace gridwalk {

/// Single-precision copies of the clusters' centres, in panels that suit matrix products. Each
/// panel holds clusters that lie close together along the data's principal axes, so that a query
/// can pass over the panels that are far away even along those.
class Panels {
 public:
  static constexpr std::size_t length = tree_fanout * tree_fanout;

  /// Room for the work of one thread.
  struct Workspace {
    Workspace(std::size_t queries, std::size_t columns)
        : asked(queries, columns), products(queries, length) {}

    Matrix<float> asked;
    Matrix<float> products;
    std::vector<std::size_t> near;
  };

  Panels(const Clusters& clusters, const Workers& workers);

  std::size_t count() const { return panels_.size(); }

  /// Bounds are on the cost times this, which keeps them within the range of a float.
  double cost_scale() const { return scale_ * scale_; }

  /// Offers the panel's clusters to the shortlist of each query.
  void screen(std::size_t panel, std::span<const Slot> queries, std::span<Shortlist> lists,
              Workspace& workspace) const;

  void merged(Slot kept, Slot gone);

  /// Fills the panels anew once merges have thinned them out.
  void tidy();

 private:
  static constexpr std::size_t most_axes = 8;

  struct Panel {
    std::size_t size = 0;
    double greatest_inverse = 0;  ///< 1 / the least size of a cluster
    std::array<double, most_axes> low;
    std::array<double, most_axes> high;
  };

  void find_scale_and_axes();
  void centre(Slot slot, std::span<double> point) const;
  void project(Slot slot, std::span<const double> point);
  void store(Slot slot, std::span<const double> point);
  void arrange(std::vector<Slot> slots);
  double box_floor(const Panel& panel, Slot query) const;
  void offer(std::size_t panel, std::size_t own, std::span<float> products, Shortlist& list) const;

  const Clusters& clusters_;
  const Workers& workers_;
  float error_;  ///< of a squared distance, as a share of |a|² + |b|²
  std::vector<double> origin_;
  double scale_ = 1;
  Matrix<double> axes_;
  std::vector<Panel> panels_;

  // By position: panel × length + place.
  Matrix<float> points_;
  std::vector<float> norms_;  ///< squared, less their share of the error
  std::vector<float> inverses_;
  std::vector<Slot> slots_;

  // By slot.
  std::vector<std::uint32_t> positions_;
  Matrix<double> projections_;
  std::vector<double> margins_;  ///< more than rounding can have moved a projection
};

}  // namespace gridwalk
