// Enrols and verifies with a build from `ebd export`, on libtorch's lite interpreter and without Python.
//
//   verify BUILD.ptl RATE TEST TAKE...
//
// TEST and each TAKE are files of raw mono float32 samples at RATE Hz. The exit status is 0 if TEST is
// accepted, 1 if it is rejected, and 2 on an error.

#include <ATen/ATen.h>
#include <torch/csrc/jit/mobile/import.h>
#include <torch/csrc/jit/mobile/module.h>

#include <filesystem>
#include <fstream>
#include <iostream>

static at::Tensor read_samples(const char* path) {
  auto samples = at::empty({static_cast<int64_t>(std::filesystem::file_size(path) / sizeof(float))});
  std::ifstream(path, std::ios::binary).read(static_cast<char*>(samples.data_ptr()), samples.nbytes());
  return samples;
}

int main(int argc, char** argv) try {
  if (argc < 5) throw std::runtime_error("usage: verify BUILD.ptl RATE TEST TAKE...");
  c10::InferenceMode inference_mode;
  auto verifier = torch::jit::_load_for_mobile(argv[1]);
  const int64_t rate_hz = std::stoll(argv[2]);

  c10::List<at::Tensor> utterances;
  for (int index = 4; index < argc; ++index) utterances.push_back(read_samples(argv[index]));
  // (enrolment, reason)
  const auto enrol_outputs = verifier.run_method("enrol", utterances, rate_hz).toTuple()->elements().vec();
  if (const int64_t reason = enrol_outputs[1].toInt()) {
    throw std::runtime_error("not enrolled: reason " + std::to_string(reason));
  }

  // (accepted, score, reason)
  const auto verify_outputs =
      verifier.run_method("verify", enrol_outputs[0], read_samples(argv[3]), rate_hz).toTuple()->elements().vec();
  const bool is_accepted = verify_outputs[0].toBool();
  std::cout << (is_accepted ? "accept" : "reject") << " score " << verify_outputs[1].toDouble() << " reason "
            << verify_outputs[2].toInt() << "\n";
  return is_accepted ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "verify: " << error.what() << "\n";
  return 2;
}
