#include "engine/build/build.hpp"

namespace gridwalk {

const Build this_build{
#include "engine/build.inc"
};

}  // namespace gridwalk
