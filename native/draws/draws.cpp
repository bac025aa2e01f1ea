#include "draws/draws.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "common/vector.hpp"

namespace pyitr::draws {
namespace {

// SplitMix64 (Steele, Lea and Flood, 2014).
struct SplitMix {
  std::uint64_t state;

  std::uint64_t next() {
    std::uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
};

using Words = Vector<std::uint32_t>;
using Integers = Vector<std::int32_t>;
using Floats = Vector<float>;
constexpr std::size_t kWords = kLanes<Words>;

// xoshiro128+ (Blackman and Vigna, 2021), with a stream in each lane.
struct Xoshiro {
  Words a{}, b{}, c{}, d{};

  explicit Xoshiro(SplitMix& seeds) {
    for (std::size_t lane = 0; lane < kWords; ++lane) {
      const std::uint64_t first = seeds.next(), second = seeds.next();
      a[lane] = static_cast<std::uint32_t>(first);
      b[lane] = static_cast<std::uint32_t>(first >> 32);
      c[lane] = static_cast<std::uint32_t>(second);
      d[lane] = static_cast<std::uint32_t>(second >> 32);
    }
  }

  // In [0, 1), from the top 23 bits: with 24, a product with a whole number could round up to it.
  Floats uniform() {
    const Words result = a + d, shifted = b << 9;
    c ^= a, d ^= b, b ^= c, a ^= d, c ^= shifted;
    d = (d << 11) | (d >> 21);
    return __builtin_convertvector(__builtin_convertvector(result >> 9, Integers), Floats) *
           0x1p-23F;
  }
};

}  // namespace

std::vector<double> bootstrap(std::span<const std::int32_t> rows,
                              std::span<const std::int32_t> sizes, std::size_t width,
                              std::size_t replicates, std::uint64_t seed) {
  std::vector<double> drawn;
  drawn.reserve(replicates * width);
  std::vector<std::int32_t> counts(width);
  SplitMix random{seed};
  for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
    std::ranges::fill(counts, 0);
    const std::int32_t* own = rows.data();
    for (const std::int32_t size : sizes) {
      // A fraction of 32 bits times the size (Lemire, 2019). Its bias is under size / 2^32.
      const auto pick = [&](std::uint64_t fraction) {
        ++counts[static_cast<std::size_t>(own[fraction * static_cast<std::uint64_t>(size) >> 32])];
      };
      for (std::int32_t left = size; left > 0; left -= 2) {
        const std::uint64_t bits = random.next();
        pick(bits >> 32);
        if (left > 1) pick(bits & 0xffffffff);
      }
      own += size;
    }
    drawn.insert(drawn.end(), counts.begin(), counts.end());
  }
  return drawn;
}

// Selection sampling (Knuth's algorithm S): a unit is taken with chance needed / left.
std::vector<std::uint8_t> subsets(std::span<const std::int32_t> sizes,
                                  std::span<const std::int32_t> chosen, std::size_t replicates,
                                  std::uint64_t seed) {
  struct Lanes {
    Xoshiro random;
    Floats needed;
  };
  SplitMix seeds{seed};
  std::vector<Lanes> blocks;
  while (blocks.size() * kWords < replicates) blocks.push_back({Xoshiro(seeds), Floats{}});

  const auto units = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
  // A row's last vector may spill into the next row, which is written later.
  std::vector<std::uint8_t> taken(units * replicates + kWords);
  std::uint8_t* row = taken.data();
  for (std::size_t run = 0; run < sizes.size(); ++run) {
    for (Lanes& block : blocks) block.needed = broadcast<Floats>(static_cast<float>(chosen[run]));
    for (std::int32_t left = sizes[run]; left > 0; --left, row += replicates) {
      std::uint8_t* place = row;
      for (Lanes& block : blocks) {
        const Integers takes = -(block.random.uniform() * static_cast<float>(left) < block.needed);
        block.needed -= __builtin_convertvector(takes, Floats);
        const auto halves = __builtin_convertvector(takes, Vector<std::uint16_t, 2 * kWords>);
        const auto bytes = __builtin_convertvector(halves, Vector<std::uint8_t, kWords>);
        std::memcpy(place, &bytes, kWords);
        place += kWords;
      }
    }
  }
  taken.resize(units * replicates);
  return taken;
}

std::vector<std::int32_t> overlaps(std::span<const std::int32_t> starts,
                                   std::span<const std::int32_t> units, const std::uint8_t* subsets,
                                   std::size_t replicates) {
  constexpr std::int32_t kMostInAByte = 255;
  constexpr std::size_t kBlock = 256;
  std::vector<std::int32_t> totals((starts.size() - 1) * replicates);
  for (std::size_t first = 0; first < replicates; first += kBlock) {
    const std::size_t width = std::min(kBlock, replicates - first);
    for (std::size_t list = 0; list + 1 < starts.size(); ++list) {
      std::int32_t* total = &totals[list * replicates + first];
      for (std::int32_t at = starts[list]; at < starts[list + 1];) {
        std::array<std::uint8_t, kBlock> sums{};
        for (const auto end = at + std::min(kMostInAByte, starts[list + 1] - at); at < end; ++at) {
          const auto unit = static_cast<std::size_t>(units[static_cast<std::size_t>(at)]);
          const std::uint8_t* row = subsets + unit * replicates + first;
          for (std::size_t lane = 0; lane < width; ++lane) sums[lane] += row[lane];
        }
        for (std::size_t lane = 0; lane < width; ++lane) total[lane] += sums[lane];
      }
    }
  }
  return totals;
}

}  // namespace pyitr::draws
