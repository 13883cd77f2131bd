#pragma once

#include <array>
#include <span>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "kernels/cluster/ward/short_product.hpp"
#include "kernels/cluster/ward/shortlist.hpp"
#include "kernels/cluster/ward/spatial_order.hpp"

namespace gridwalk {

/// Rounded copies of the clusters' centres, in panels that suit matrix products. A panel holds
/// clusters that lie close together along the data's principal axes, so a query can pass over the
/// panels that are far away even along those. Each panel measures from its own mean, which keeps
/// the rounding small beside the distances that matter.
class Panels {
 public:
  static constexpr std::size_t length = tree_fanout * tree_fanout;

  Panels(const Clusters& clusters, const Workers& workers);

  std::size_t count() const { return panels_.size(); }

  /// Bounds are on the cost times this, which keeps them within the range of a float.
  double cost_scale() const { return scale_ * scale_; }

  /// Offers the clusters of these panels to the shortlist of each query.
  void screen(std::span<const std::size_t> panels, std::span<const Slot> queries,
              std::span<Shortlist> lists) const;

  void merged(Slot kept, Slot gone);

  /// Fills the panels anew once merges have thinned them out.
  void tidy();

  /// What a product needs of a rounded centre, besides its integers.
  struct Terms {
    float step;
    float norm;     ///< squared, less `doubt`
    float doubt;    ///< its share of the most that a squared distance can be off
    float inverse;  ///< 1 / size
  };

  struct PanelTerms {
    std::array<float, length> steps{};
    std::array<float, length> norms{};
    std::array<float, length> doubts{};
    std::array<float, length> inverses{};
  };

 private:
  static constexpr std::size_t most_axes = 8;

  /// Along the principal axes, and last in the distance from them. It is wide enough to cover
  /// rounding.
  struct Box {
    std::array<double, most_axes> low{};
    std::array<double, most_axes> high{};
    double inverse = 0;  ///< the greatest 1 / size in it

    void enclose(const Box& other);
    bool may_cost_less(const Box& other, double limit) const;
  };

  struct Panel {
    std::vector<Slot> slots;
    Box box;
    std::vector<double> mean;
    float mean_norm = 0;
    PanelTerms terms;
    hwy::AlignedFreeUniquePtr<ShortPair[]> strips;
  };

  std::size_t pairs() const { return (origin_.size() + 1) / 2; }
  /// The first pair of a cluster in a panel; the others follow `strip_width` apart.
  ShortPair* first_pair(const Panel& panel, std::size_t place) const {
    return &panel.strips[place / strip_width * strip_width * pairs() + place % strip_width];
  }

  void find_scale_and_axes();
  void centre(Slot slot, std::span<double> point) const;
  void project(Slot slot);
  Matrix<double> centres(std::span<const Slot> slots) const;
  Terms round(const Panel& panel, std::span<const double> point, float inverse,
              std::span<float> scratch, std::span<ShortPair> rounded) const;
  void store(Panel& panel, std::size_t place, std::span<const double> point);
  void fill(Panel& panel, std::span<const Slot> slots);
  void arrange();
  static void offer(const Panel& panel, Slot query, const Terms& own, std::span<float> products,
                    Shortlist& list);

  const Clusters& clusters_;
  const Workers& workers_;
  std::size_t padded_columns_;
  float steps_;  ///< in the length of a rounded vector
  float error_;  ///< of a squared distance, as a share of |a|² + |b|²
  std::vector<double> origin_;
  double scale_ = 1;
  Matrix<double> axes_;
  std::vector<Panel> panels_;

  // By slot.
  std::vector<std::uint32_t> positions_;  ///< panel × length + place
  std::vector<Box> boxes_;
};

}  // namespace gridwalk
