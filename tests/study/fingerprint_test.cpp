#include "sim/study/fingerprint.hpp"

#include "sim/config/yaml.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

TEST_SUITE_BEGIN("study");

TEST_CASE("the fingerprint's hashes have fixed values") {
  // These are the values of libstdc++'s std::hash, which version 0.1.0 used, on x86-64.
  CHECK(compute_murmur_hash("") == 0x553e93901e462a6e);
  CHECK(compute_murmur_hash("a") == 0x454ddee488c1ed6b);
  CHECK(compute_murmur_hash("meshgrad") == 0xc1a637dbbf479151);
  CHECK(compute_murmur_hash("decentralized \xff\xfe") == 0x2dcf44e88e429c1a);

  Fingerprint fingerprint;
  fingerprint.add("123456789");
  CHECK(fingerprint.to_string() == "995dc9bbdf1939fa");  // the check value of CRC-64/XZ
}

TEST_CASE("the fingerprint replaces an input file by a hash of its 64 KiB chunks") {
  const TemporaryDirectory directory;
  const std::string path = directory.write_file("rows", std::string(70'000, 'x'));
  Fingerprint actual;
  actual.add(parse_node("name: a\ntrials: 2\ndata: " + path));
  Fingerprint expected;
  expected.add(to_yaml(parse_node("data: c56d5396323eb2d0")));
  CHECK(actual.to_string() == expected.to_string());
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
