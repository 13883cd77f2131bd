#include "experiments/sedentary/surveys.hpp"

#include <gmock/gmock.h>

#include "tests/support/input_files.hpp"

namespace gridwalk::sedentary {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

Surveys surveys_in(const Texts& texts) {
  const InputFolder folder;
  std::vector<std::filesystem::path> files;
  for (const std::string& text : texts) {
    files.push_back(folder.write("form" + std::to_string(files.size()) + ".csv", text));
  }
  return read_surveys(files, {});
}

std::vector<double> answers_of(const Surveys& surveys) {
  return {surveys.answers.values().begin(), surveys.answers.values().end()};
}

TEST(Surveys, ScoresWordsAndNumbersFromBeforeTheStudy) {
  const Surveys surveys =
      surveys_in({"uid,type,stress,bedtime,sleep\n"
                  "b,pre,Sometime,2 am,Once or a twice week\n"
                  "a,pre,NEVER,late,Not during the past month\n"
                  "a,post,Very often,late,Three or more times a week\n"
                  "c,Pre,Very often,7,Three or a more times week\n"
                  "d,post,Never,7,Not during the past month\n",
                  "Participant;mood\nA;2,0\nb;\nc;6\nc;6\ne;1\n"});
  EXPECT_THAT(surveys.people, ElementsAre("a", "b", "c"));
  EXPECT_THAT(answers_of(surveys), Pointwise(DoubleEq(), {0.0, 0.0, 0.0,      //
                                                          0.5, 2 / 3.0, 0.5,  //
                                                          1.0, 1.0, 1.0}));
  EXPECT_THAT(surveys.notes,
              ElementsAre(HasSubstr("3 pre-study survey items for 3 people; 1 miss"),
                          HasSubstr("1 of form0.csv"), HasSubstr("2 marked \"post\""),
                          HasSubstr("half of the items: 1")));
}

TEST(Surveys, NameTheCauseOfWhatTheyCannotScore) {
  const auto error = [](const std::string& text) {
    return input_error_of([&] { surveys_in({text}); });
  };
  EXPECT_THAT(error("uid,q\na,Never\nb,Often\nc,Rarely\nd,Oftn\ne,Never\n"),
              HasSubstr("form0.csv: line 5, column 2 \"q\": \"Oftn\" is not on the scale"));
  EXPECT_THAT(error("uid,q\na,1\nb,2\nc,999\nd,3\ne,4\n"), HasSubstr("line 4"));
  EXPECT_THAT(error("uid,q\na,1\nb,2\na,3\n"), HasSubstr("has other answers in an earlier row"));
  EXPECT_THAT(error("uid,type,q\na,post,1\n"), HasSubstr("no row has \"pre\""));
  EXPECT_THAT(error("uid,q\na,purple\n"), HasSubstr("no survey column"));
  EXPECT_THAT(error("who,q\na,1\n"), HasSubstr("no participant column"));
}

}  // namespace
}  // namespace gridwalk::sedentary
