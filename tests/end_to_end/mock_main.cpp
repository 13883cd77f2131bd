#include "engine/cli/command_line.hpp"
#include "tests/support/mock_study.hpp"

int main(int argc, char** argv) {
  return gridwalk::run_command_line(argc, argv, {gridwalk::testing::mock_study()});
}
