#include "kernels/neural/tensor.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

#include <sys/mman.h>

namespace gridwalk {
namespace {

float* allocate(std::size_t floats) {
  constexpr std::size_t huge_page = 2U << 20U;
  const std::size_t bytes = floats * sizeof(float);
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : line_floats * sizeof(float), bytes) != 0) {
    throw std::bad_alloc();
  }
  if (large) {
    // Only a hint: layers are read across their rows, which would touch a small page for each.
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
  return static_cast<float*>(memory);
}

}  // namespace

void Tensor::Free::operator()(float* values) const {
  std::free(values);
}

Tensor::Tensor(const Tensor& other) : Tensor(other.rows_, other.columns_) {
  std::copy_n(other.values_.get(), rows_ * stride(columns_), values_.get());
}

void Tensor::reshape(std::size_t rows, std::size_t columns) {
  // Never none, so that a view of some columns of no rows is still a valid pointer.
  const std::size_t needed = std::max<std::size_t>(rows, 1) * stride(columns);
  if (needed > capacity_) {
    *this = Tensor();
    values_.reset(allocate(needed));
    capacity_ = needed;
  }
  rows_ = rows;
  columns_ = columns;
}

bool Tensor::operator==(const Tensor& other) const {
  bool equal = rows_ == other.rows_ && columns_ == other.columns_;
  for (std::size_t index = 0; equal && index < rows_; ++index) {
    equal = std::ranges::equal(row(index), other.row(index));
  }
  return equal;
}

void Tensor::swap(Tensor& other) noexcept {
  std::swap(rows_, other.rows_);
  std::swap(columns_, other.columns_);
  std::swap(capacity_, other.capacity_);
  std::swap(values_, other.values_);
}

}  // namespace gridwalk
