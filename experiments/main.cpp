#include "engine/cli/command_line.hpp"

int main(int argc, char** argv) {
  return gridwalk::run_command_line(argc, argv, {});
}
