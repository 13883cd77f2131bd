#include "engine/runtime/failure.hpp"

#include <filesystem>

#include "engine/study/error.hpp"
#include "kernels/core/stop.hpp"

namespace gridwalk {

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const InputError& error) {
    return {ExitStatus::bad_input, error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    return {ExitStatus::bad_input, error.path1().string() + ": " + error.code().message()};
  } catch (const Stopped&) {
    return {ExitStatus::stopped, "stopped on request; the same command resumes"};
  } catch (const std::bad_alloc&) {
    return {ExitStatus::failed, "out of memory"};
  } catch (const std::exception& error) {
    return {ExitStatus::failed, error.what()};
  } catch (...) {
    return {ExitStatus::failed, "an exception of unknown type"};
  }
}

}  // namespace gridwalk
