#include "engine/cli/command_line.hpp"
#include "experiments/activeness/study.hpp"
#include "experiments/bedtime/study.hpp"
#include "experiments/cluster/study.hpp"
#include "experiments/command/study.hpp"
#include "experiments/patterns/study.hpp"
#include "experiments/sedentary/study.hpp"
#include "experiments/table/study.hpp"
#include "experiments/walking/study.hpp"

int main(int argc, char** argv) {
  return gridwalk::run_command_line(argc, argv,
                                    {
                                        gridwalk::sedentary_study(),
                                        gridwalk::walking_study(),
                                        gridwalk::activeness_study(),
                                        gridwalk::patterns_study(),
                                        gridwalk::bedtime_study(),
                                        gridwalk::table_study(),
                                        gridwalk::cluster_study(),
                                        gridwalk::command_study(),
                                    });
}
