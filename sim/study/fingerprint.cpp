#include "sim/study/fingerprint.hpp"

#include <boost/endian/conversion.hpp>
#include <cstring>
#include <fstream>

#include "sim/config/yaml.hpp"
#include "sim/scenario/input_paths.hpp"

namespace meshgrad {

std::uint64_t compute_murmur_hash(std::string_view bytes) {
  constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto mix = [](std::uint64_t value) { return value ^ (value >> 47); };
  const auto load_word = [&](std::size_t size) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), size);
    return boost::endian::little_to_native(word);
  };
  std::uint64_t hash = 0xc70f6907 ^ (bytes.size() * kMultiplier);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ (mix(load_word(8) * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  if (!bytes.empty()) hash = (hash ^ load_word(bytes.size())) * kMultiplier;
  return mix(mix(hash) * kMultiplier);
}

void Fingerprint::add(ConfigNode document) {
  document.erase("name");
  document.erase("trials");
  for_each_input_file(document, [&](ConfigNode& file, std::string_view /*key*/) {
    file.set_text(hash_file(file.as_path()));
  });
  add(to_yaml(document));
}

const std::string& Fingerprint::hash_file(const std::filesystem::path& path) {
  const auto [it, is_new] = file_hashes_.try_emplace(path);
  if (!is_new) return it->second;
  Fingerprint contents;
  std::ifstream file(path, std::ios::binary);
  std::string buffer(1 << 16, '\0');
  while (file.read(buffer.data(), std::ssize(buffer)).gcount() > 0) {
    // Hashing each chunk first is many times faster than the bytewise CRC.
    const std::string_view chunk(buffer.data(), file.gcount());
    contents.add(fmt::format("{:x} ", compute_murmur_hash(chunk)));
  }
  return it->second = contents.to_string();
}

}  // namespace meshgrad
