#include "engine/page/dendrogram.hpp"

#include <algorithm>
#include <cmath>

namespace gridwalk::page {
namespace {

constexpr std::int64_t most_branches = 30;

class TreeTop {
 public:
  explicit TreeTop(const Table& linkage) : linkage_(linkage), leaves_(linkage.rows() + 1) {}

  Json finish() {
    draw(2 * leaves_ - 2);
    return {{"x", rounded(xs_)}, {"y", rounded(ys_)}, {"sizes", sizes_}, {"rows", leaves_}};
  }

 private:
  struct Point {
    double x = 0;
    double y = 0;
  };

  std::int64_t cell(const char* name, std::int64_t cluster) const {
    return linkage_.cells<Integers>(name).at(cluster - leaves_);
  }

  /// Gives the place where the cluster's own line starts.
  Point draw(std::int64_t cluster) {
    if (cluster < std::max(leaves_, 2 * leaves_ - most_branches) || ++merges_ >= most_branches) {
      sizes_.push_back(cluster < leaves_ ? 1 : cell("size", cluster));
      return {sizes_.size() - 1.0, 0};
    }
    const Point left = draw(cell("left", cluster));
    const Point right = draw(cell("right", cluster));
    const double height = linkage_.cells<Reals>("height").at(cluster - leaves_);
    xs_.insert(xs_.end(), {left.x, left.x, right.x, right.x, NAN});
    ys_.insert(ys_.end(), {left.y, height, height, right.y, NAN});
    return {(left.x + right.x) / 2, height};
  }

  const Table& linkage_;
  std::int64_t leaves_;
  /// It ends the descent even in a damaged table that refers to itself.
  std::int64_t merges_ = 0;
  Reals xs_;
  Reals ys_;
  Integers sizes_;
};

}  // namespace

Json dendrogram(const Table& linkage) {
  return TreeTop(linkage).finish();
}

}  // namespace gridwalk::page
