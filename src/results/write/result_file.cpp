#include "results/write/result_file.hpp"

namespace hotsoak {

ResultFile::ResultFile(std::string place, Format format)
    : place_(std::move(place)), format_(format) {
  if (!is_standard_output(place_) && is_stream(place_)) {
    stream_.emplace(place_, OutputFile::Mode::append);
  }
}

void ResultFile::update(const RunResult& result) {
  if (is_standard_output(place_)) {
    if (result.evidence.finished) write_standard_output(format_(result));
  } else if (stream_) {
    if (result.evidence.finished) stream_->write(format_(result));
  } else {
    replace_file(place_, format_(result));
  }
}

}  // namespace hotsoak
