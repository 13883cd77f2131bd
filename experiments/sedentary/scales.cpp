#include "experiments/sedentary/scales.hpp"

#include <map>

#include "experiments/toolkit/input/cells.hpp"

namespace gridwalk::sedentary {

const std::vector<Scale>& worded_scales() {
  static const std::vector<Scale> scales{
      // Big Five
      {"Disagree strongly", "Disagree a little", "Neither agree nor disagree", "Agree a little",
       "Agree strongly"},
      // UCLA Loneliness
      {"Never", "Rarely", "Sometimes", "Often"},
      // Perceived Stress
      {"Never", "Almost never", "Sometimes", "Fairly often", "Very often"},
      // PHQ-9
      {"Not at all", "Several days", "More than half the days", "Nearly every day"},
      {"Not difficult at all", "Somewhat difficult", "Very difficult", "Extremely difficult"},
      // Pittsburgh Sleep Quality
      {"Not during the past month", "Less than once a week", "Once or twice a week",
       "Three or more times a week"},
      {"Very good", "Fairly good", "Fairly bad", "Very bad"},
      // VR-12
      {"Poor", "Fair", "Good", "Very good", "Excellent"},
      {"No, not limited at all", "Yes, limited a little", "Yes, limited a lot"},
      {"No, none of the time", "Yes, a little of the time", "Yes, some of the time",
       "Yes, most of the time", "Yes, all of the time"},
      {"Not at all", "A little bit", "Moderately", "Quite a bit", "Extremely"},
      {"None of the time", "A little of the time", "Some of the time", "Most of the time",
       "All of the time"},
      {"None of the time", "A little of the time", "Some of the time", "A good bit of the time",
       "Most of the time", "All of the time"},
      {"Much worse", "Slightly worse", "About the same", "Slightly better", "Much better"},
      // Others
      {"No", "Yes"},
      {"False", "True"},
      {"Never", "Rarely", "Sometimes", "Often", "Always"},
      {"Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"},
      {"Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"},
      {"Strongly disagree", "Disagree", "Slightly disagree", "Neither agree nor disagree",
       "Slightly agree", "Agree", "Strongly agree"},
      {"Very slightly or not at all", "A little", "Moderately", "Quite a bit", "Extremely"}};
  return scales;
}

std::string plain_answer(std::string_view answer) {
  static const std::map<std::string, std::string> slips{
      {"sometime", "sometimes"},
      {"lessthanonceweek", "lessthanonceaweek"},
      {"onceoratwiceweek", "onceortwiceaweek"},
      {"threeoramoretimesweek", "threeormoretimesaweek"}};
  const std::string plain = plain_name(answer);
  const auto slip = slips.find(plain);
  return slip == slips.end() ? plain : slip->second;
}

}  // namespace gridwalk::sedentary
