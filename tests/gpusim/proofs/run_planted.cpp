#include <string_view>

namespace hotsoak::cuda {
void run_planted(std::string_view bug);
}  // namespace hotsoak::cuda

int main(int /*argc*/, char** argv) { hotsoak::cuda::run_planted(argv[1]); }
