#include "experiments/patterns/protocol.hpp"

#include <algorithm>
#include <numeric>

#include "experiments/toolkit/clustering/tables.hpp"
#include "kernels/cluster/ward.hpp"
#include "kernels/core/random.hpp"

namespace gridwalk::patterns {
namespace {

void compare_part(TableBuilder& table, std::size_t part, std::span<const std::uint32_t> members,
                  const Linkage& tree, const Rivals& rivals) {
  const std::size_t k = rivals.ward->k();
  if (k > members.size()) {
    return;
  }
  const Labels own = cut(tree, k);
  for (const Clustering* other : {rivals.kmeans, rivals.ward}) {
    Labels theirs;
    for (const auto row : members) {
      theirs.push_back(other->partition.labels[row]);
    }
    table.row().set("part", whole(part)).set("k", whole(k));
    table.set("trial", other->trial->number).set("model", other->trial->model());
    set_agreement(table, contingency(own, theirs));
  }
}

}  // namespace

Table protocol_table(std::span<const Clustering> clusterings, const Protocol& protocol,
                     const Resources& resources) {
  TableBuilder table("protocol");
  auto all_rivals = find_rivals(clusterings);
  std::erase_if(all_rivals, [](const Rivals& rivals) { return rivals.ward->data->name != "week"; });
  if (all_rivals.empty()) {
    return table.finish();
  }
  const Matrix<double>& weeks = all_rivals.front().ward->data->rows;
  std::vector<std::uint32_t> order(weeks.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(protocol.seed).keyed(protocol.parts).shuffle(order);
  for (std::size_t part = 0; part < std::min(protocol.sampled, protocol.parts); ++part) {
    const std::span members(order.begin() + part * order.size() / protocol.parts,
                            order.begin() + (part + 1) * order.size() / protocol.parts);
    if (members.empty()) {
      continue;
    }
    std::ranges::sort(members);
    const Linkage tree =
        ward(select_rows(weeks, members), {.threads = resources.threads, .stop = resources.stop});
    for (const Rivals& rivals : all_rivals) {
      compare_part(table, part, members, tree, rivals);
    }
  }
  return table.finish();
}

}  // namespace gridwalk::patterns
