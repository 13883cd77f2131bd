#include "experiments/sedentary/synthesize_surveys.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "experiments/sedentary/campus.hpp"
#include "experiments/sedentary/scales.hpp"
#include "experiments/toolkit/input/files.hpp"

namespace gridwalk::sedentary {
namespace {

struct Form {
  std::string_view name;
  int items;
  /// An answer that only its scale has; with none, the answers are 1 to 7.
  std::string_view answer;
};

constexpr auto forms = std::to_array<Form>({{"BigFive", 44, "Agree a little"},
                                            {"FlourishingScale", 8, ""},
                                            {"LonelinessScale", 20, "Rarely"},
                                            {"PHQ-9", 10, "Several days"},
                                            {"PerceivedStressScale", 10, "Fairly often"},
                                            {"panas", 18, ""},
                                            {"psqi", 14, "Once or twice a week"},
                                            {"vr_12", 14, "Yes, some of the time"}});

Scale scale_of(const Form& form) {
  const auto scale = std::ranges::find_if(worded_scales(), [&](const Scale& answers) {
    return std::ranges::contains(answers, form.answer);
  });
  return scale != worded_scales().end() ? *scale : Scale{"1", "2", "3", "4", "5", "6", "7"};
}

/// `leanings` gives the point on the scale around which each item's answer falls.
std::string answers_of(const Form& form, Random leanings, Random& random) {
  const Scale scale = scale_of(form);
  std::string row;
  for (int item = 0; item < form.items; ++item) {
    const double point = std::clamp(leanings.uniform() + 0.1 * random.normal(), 0.0, 0.999);
    const std::string_view answer = scale[static_cast<std::size_t>(point * scale.size())];
    row += random.chance(0.003) ? "," : fmt::format(",\"{}\"", answer);
  }
  return row;
}

}  // namespace

void write_surveys(const std::filesystem::path& folder, const Texts& students, Random random) {
  for (const Form& form : forms) {
    std::string text = "uid,type";
    for (int item = 1; item <= form.items; ++item) {
      text += fmt::format(",Question {}", item);
    }
    const Random of_groups(random.bits());
    for (std::size_t number = 0; number < students.size(); ++number) {
      if (number % 16 != 5) {
        text += fmt::format("\n{},pre{}", students[number],
                            answers_of(form, of_groups.keyed(group_of_student(number)), random));
      }
      const Random by_chance(random.bits());
      text += fmt::format("\n{},post{}", students[number], answers_of(form, by_chance, random));
    }
    write_text(folder / fmt::format("{}.csv", form.name), text + "\n");
  }
}

}  // namespace gridwalk::sedentary
