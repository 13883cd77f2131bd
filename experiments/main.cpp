#include "engine/cli/command_line.hpp"
#include "experiments/activeness/study.hpp"
#include "experiments/sedentary/study.hpp"
#include "experiments/table/study.hpp"
#include "experiments/walking/study.hpp"

int main(int argc, char** argv) {
  return gridwalk::run_command_line(argc, argv,
                                    {gridwalk::sedentary_study(), gridwalk::table_study(),
                                     gridwalk::walking_study(), gridwalk::activeness_study()});
}
