#pragma once

#include <boost/crc.hpp>
#include <filesystem>
#include <map>

#include "sim/config/config_node.hpp"

namespace meshgrad {

/// Appleby's MurmurHash64A with the seed 0xc70f6907, on little-endian words.
std::uint64_t compute_murmur_hash(std::string_view bytes);

/// Identifies a study in its journal. It is stored on disk, so its definition must not change.
class Fingerprint {
 public:
  void add(std::string_view text) { crc_.process_bytes(text.data(), text.size()); }
  /// Omits `name` and `trials`. Hashes input files by content, so a study can be moved and resumed.
  void add(ConfigNode document);
  std::string to_string() const { return fmt::format("{:016x}", crc_.checksum()); }

 private:
  const std::string& hash_file(const std::filesystem::path& path);

  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, ~0ULL, ~0ULL, true, true> crc_;  // CRC-64/XZ
  std::map<std::filesystem::path, std::string> file_hashes_;
};

}  // namespace meshgrad
