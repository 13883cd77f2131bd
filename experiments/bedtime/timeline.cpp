#include "experiments/bedtime/timeline.hpp"

#include "experiments/toolkit/input/zone.hpp"

namespace gridwalk::bedtime {

Spans without(const Spans& spans, const Spans& holes) {
  Spans left;
  left.reserve(spans.size());
  for (Span span : spans) {
    for (const Span hole : overlapping(holes, span)) {
      append(left, {span.start, hole.start});
      span.start = hole.end;
    }
    append(left, span);
  }
  return left;
}

Spans gaps_between(const Spans& spans) {
  Spans gaps;
  gaps.reserve(spans.size());
  for (std::size_t next = 1; next < spans.size(); ++next) {
    gaps.push_back({spans[next - 1].end, spans[next].start});
  }
  return gaps;
}

std::span<const Span> overlapping(const Spans& spans, Span window) {
  const auto first = std::ranges::upper_bound(spans, window.start, {}, &Span::end);
  return {first, std::find_if(first, spans.end(),
                              [&](const Span& span) { return span.start >= window.end; })};
}

std::int32_t Schedule::date_of(Minute local) const {
  return static_cast<std::int32_t>(floor_divide(local - border, minutes_per_day));
}

}  // namespace gridwalk::bedtime
