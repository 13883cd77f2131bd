#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace gridwalk {

/// Makes each thing once, when it is first wanted. Threads that want the same one wait for it,
/// and different ones are made side by side.
template <class Thing>
class Memo {
 public:
  /// `make` returns a std::unique_ptr. If it throws, the next call tries again.
  const Thing& get(const std::string& name, const auto& make) const {
    std::unique_lock all(mutex_);
    Slot& slot = slots_[name];
    all.unlock();
    const std::scoped_lock one(slot.mutex);
    if (!slot.thing) {
      slot.thing = make();
    }
    return *slot.thing;
  }

  /// No thing may be in use.
  void clear() { slots_.clear(); }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<const Thing> thing;
  };

  mutable std::mutex mutex_;
  mutable std::map<std::string, Slot> slots_;
};

}  // namespace gridwalk
