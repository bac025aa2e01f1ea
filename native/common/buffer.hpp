// Memory for vectors.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

namespace pyitr {

// Zeroed vectors. Each starts a cache line, so that threads share none.
template <class V>
class Buffer {
 public:
  explicit Buffer(std::size_t size = 0)
      : size_(size),
        data_(static_cast<V*>(::operator new(std::max<std::size_t>(size, 1) * sizeof(V), kAlign))) {
    clear();
  }
  void clear() { std::memset(static_cast<void*>(data_.get()), 0, size_ * sizeof(V)); }
  V* data() const { return data_.get(); }
  V& operator[](std::size_t index) const { return data_.get()[index]; }

 private:
  static constexpr std::align_val_t kAlign{64};
  struct Free {
    void operator()(V* data) const { ::operator delete(data, kAlign); }
  };
  std::size_t size_;
  std::unique_ptr<V, Free> data_;
};

}  // namespace pyitr
