#include "engine/slurm/shared_paths.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "engine/study/error.hpp"

namespace gridwalk {

bool check_shared(const std::filesystem::path& path, std::string_view what, const Options& site) {
  const std::filesystem::path real = std::filesystem::weakly_canonical(path);
  const auto lies_in = [&](const std::string& folder) {
    const std::filesystem::path rest =
        real.lexically_relative(std::filesystem::weakly_canonical(folder));
    return !rest.empty() && *rest.begin() != "..";
  };
  if (std::ranges::any_of(site.texts("shared_folders"), lies_in)) {
    return true;
  }
  struct statfs system{};
  statfs((std::filesystem::exists(real) ? real : real.parent_path()).c_str(), &system);
  const auto kind = static_cast<std::uint32_t>(system.f_type);
  if (kind == TMPFS_MAGIC || lies_in("/tmp") || lies_in("/var/tmp")) {
    throw InputError(fmt::format(
        "{}: {} is in a folder that each node has its own of. Move it to a shared file system or, "
        "if all nodes do see it, add its folder to shared_folders in the site file",
        path.string(), what));
  }
  constexpr std::array<std::uint32_t, 4> local{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                               OVERLAYFS_SUPER_MAGIC};
  return !std::ranges::contains(local, kind);
}

}  // namespace gridwalk
