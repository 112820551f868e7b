// MNIST's files, fetching them, and safetensors.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cmath>
#include <thread>

#include "platform/descriptor.hpp"
#include "support/program.hpp"
#include "workloads/models/mnist.hpp"
#include "workloads/models/safetensors.hpp"

namespace hotsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string idx(std::initializer_list<std::size_t> header, const std::vector<std::uint8_t>& bytes) {
  std::string text;
  for (const std::size_t word : header) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) text += static_cast<char>(word >> shift);
  }
  return text.append(bytes.begin(), bytes.end());
}

void write_set(const ScratchFolder& folder, const std::string& prefix, const mnist::Images& set) {
  folder.write(prefix + "-images-idx3-ubyte", idx({0x803, set.labels.size(), 28, 28}, set.shades));
  folder.write(prefix + "-labels-idx1-ubyte", idx({0x801, set.labels.size()}, set.labels));
}

void gzip(const std::filesystem::path& folder) {
  // NOLINTNEXTLINE(bugprone-command-processor, concurrency-mt-unsafe)
  ASSERT_EQ(std::system(fmt::format("gzip -r '{}'", folder.string()).c_str()), 0);
}

TEST(Mnist, ReadsPlainAndGzippedFilesWhereTorchvisionPutsThem) {
  const mnist::Images set = mnist::generate(1, 20);
  for (const std::string place : {"", "MNIST/raw/", "FashionMNIST/raw/"}) {
    const ScratchFolder folder;
    write_set(folder, place + "train", set);
    EXPECT_EQ(mnist::read(folder.path(), "train").value_or(mnist::Images{}).labels, set.labels);
    gzip(folder.path());
    EXPECT_EQ(mnist::read(folder.path(), "train").value_or(mnist::Images{}).shades, set.shades);
    EXPECT_FALSE(mnist::read(folder.path(), "t10k"));
  }
}

TEST(Mnist, SaysWhatIsWrongWithAFile) {
  const mnist::Images set = mnist::generate(1, 20);
  const std::string images = idx({0x803, 20, 28, 28}, set.shades);
  const auto refusal = [&](const char* name, const std::string& content) {
    const ScratchFolder folder;
    write_set(folder, "train", set);
    folder.write(fmt::format("train-{}-ubyte", name), content);
    return refusal_of([&] { mnist::read(folder.path(), "train"); });
  };
  EXPECT_THAT(refusal("images-idx3", images.substr(0, 5000)), HasSubstr("idx3-ubyte is cut short"));
  EXPECT_THAT(refusal("images-idx3", ""), HasSubstr("cut short in its header"));
  EXPECT_THAT(refusal("images-idx3", images + 'x'), HasSubstr("longer than its header"));
  EXPECT_THAT(refusal("images-idx3", "<html>Not found</html>"), HasSubstr("not a file of images"));
  EXPECT_THAT(refusal("images-idx3", idx({0x803, 20, 32, 32}, {})), HasSubstr("side of 32"));
  EXPECT_THAT(refusal("images-idx3", idx({0x803, 4'000'000'000, 28, 28}, {})),
              HasSubstr("give 1 to"));
  EXPECT_THAT(refusal("labels-idx1", images), HasSubstr("not a file of labels"));
  EXPECT_THAT(refusal("labels-idx1", idx({0x801, 1}, {3})), HasSubstr("1 labels for 20 images"));
  EXPECT_THAT(refusal("labels-idx1", idx({0x801, 20}, std::vector<std::uint8_t>(20, 26))),
              HasSubstr("label of 26"));

  const ScratchFolder folder;
  write_set(folder, "train", set);
  gzip(folder.path());
  std::string zipped = folder.read("train-images-idx3-ubyte.gz");
  EXPECT_THAT(refusal("images-idx3", zipped.substr(0, zipped.size() - 3)), HasSubstr("cut short"));
  zipped[zipped.size() - 6] ^= 1;
  EXPECT_THAT(refusal("images-idx3", zipped), HasSubstr("damaged"));
}

TEST(Mnist, TrainingOnFilesClassifiesTheTestImagesAndABadFolderStopsItFirst) {
  const std::string words = "run train-cnn --device cpu --channels 16 --batch 32 --json - --data ";
  Program run(words + "set --learning-rate 0.003 --iterations 80", "",
              [](const ScratchFolder& folder) {
                write_set(folder, "set/train", mnist::generate(1, 1000));
                write_set(folder, "set/t10k", mnist::generate(2, 101));
              });
  ASSERT_EQ(run.exit_code(), 0) << run.err();
  const Document details = run.json().at("results").at(0).at("details");
  EXPECT_EQ(details.at("test_images"), 101);
  EXPECT_GT(details.at("test_accuracy"), 0.8);

  Program absent(words + "nowhere");
  EXPECT_EQ(absent.exit_code(), 2);
  EXPECT_THAT(absent.err(), HasSubstr("add --download"));
}

/// Answers `abc` to every request, on the loopback address.
class Server {
 public:
  Server() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_.number(), any, size) + listen(socket_.number(), 4) +
                  getsockname(socket_.number(), any, &size),
              0);
    // NOLINTBEGIN(concurrency-mt-unsafe)
    setenv("HOTSOAK_MNIST_URL",
           fmt::format("http://127.0.0.1:{}/", ntohs(address.sin_port)).c_str(), 1);
    setenv("no_proxy", "127.0.0.1", 1);
    // NOLINTEND(concurrency-mt-unsafe)
    thread_ = std::jthread([this] { serve(); });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  Server(Server&&) = delete;
  Server& operator=(Server&&) = delete;
  ~Server() { shutdown(socket_.number(), SHUT_RDWR); }

  [[nodiscard]] int requests() const { return requests_; }

 private:
  void serve() {
    for (int number = 0;
         (number = accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      const Descriptor client(number);
      std::string request(4096, ' ');
      recv(number, request.data(), request.size(), 0);
      ++requests_;
      const std::string answer = request.starts_with("GET /train-")
                                     ? "HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\nabc"
                                     : "HTTP/1.0 404 Not Found\r\n\r\n";
      send(number, answer.data(), answer.size(), MSG_NOSIGNAL);
    }
  }

  Descriptor socket_;
  std::atomic<int> requests_ = 0;
  std::jthread thread_;
};

TEST(Mnist, DownloadsWhatIsMissingAndKeepsOnlyWhatHasItsDigest) {
  const Server server;
  const ScratchFolder folder;
  const std::string of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  const auto download = [&](const char* name) {
    mnist::download(folder.path() / "new", std::array{mnist::Archive{name, of_abc}}, [] {});
  };
  download("train-images-idx3-ubyte");
  EXPECT_EQ(folder.read("new/train-images-idx3-ubyte.gz"), "abc");
  download("train-images-idx3-ubyte");
  EXPECT_EQ(server.requests(), 1);
  EXPECT_THAT(refusal_of([&] { download("t10k-images-idx3-ubyte"); }), HasSubstr("404"));

  Program run("run train-cnn --device cpu --data set --download");
  EXPECT_EQ(run.exit_code(), 3);
  EXPECT_THAT(run.err(), HasSubstr("is not MNIST's: its SHA-256 is " + of_abc));
  EXPECT_FALSE(std::filesystem::exists(run.folder().path() / "set"));
}

std::vector<float> whole_weight(const Safetensors& file, const Weight& weight) {
  std::vector<float> values(elements_in(weight.extents));
  file.read(weight, 0, values);
  return values;
}

TEST(Safetensors, ReadsStackedTransposedAndRenamedWeights) {
  const ScratchFolder folder;
  const std::vector<double> values{1, 2, 3, 4, 5, 6};
  write_safetensors(folder.path() / "model.safetensors",
                    std::array{NamedArray{"bert.q.gamma", {2}, std::span(values).first(2)},
                               NamedArray{"k.beta", {2}, std::span(values).last(2)},
                               NamedArray{"transformer.w", {2, 3}, values}});
  const Safetensors file(folder.path());
  EXPECT_THAT(whole_weight(file, {.names = {"k.bias", "q.weight"}, .extents = {4}}),
              ElementsAre(5, 6, 1, 2));
  EXPECT_THAT(whole_weight(file, {.names = {"w"}, .extents = {3, 2}, .is_stored_transposed = true}),
              ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(refusal_of([&] { file.require({.names = {"w"}, .extents = {3, 2}}); }),
              HasSubstr("holds 'w' as 2 x 3, and the --model or config.json has 3 x 2"));
}

TEST(Safetensors, SaysWhatIsWrongWithAFile) {
  const ScratchFolder folder;
  write_safetensors(folder.path() / "good",
                    std::array{NamedArray{"w", {2}, std::array<double, 2>{1, NAN}}});
  const std::string good = folder.read("good");
  const auto refusal = [&](const std::string& content) {
    folder.write("bad", content);
    return refusal_of([&] {
      static_cast<void>(
          whole_weight(Safetensors(folder.path() / "bad"), {.names = {"w"}, .extents = {2}}));
    });
  };
  const auto changed = [&](const std::string& from, const std::string& to) {
    return refusal(std::string(good).replace(good.find(from), from.size(), to));
  };
  EXPECT_THAT(refusal(good), HasSubstr("not finite"));
  EXPECT_THAT(refusal(good.substr(0, good.size() - 1)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(good.substr(0, 20)), HasSubstr("cut short in its header"));
  EXPECT_THAT(refusal(""), HasSubstr("not in the safetensors format"));
  EXPECT_THAT(refusal("PK\3\4 a pickle in a zip"), HasSubstr("not in the safetensors format"));
  EXPECT_THAT(refusal("version 1\noid sha256:"), HasSubstr("Git LFS pointer"));
  EXPECT_THAT(changed("shape", "shope"), HasSubstr("damaged header"));
  EXPECT_THAT(changed("F64", "I64"), HasSubstr("as I64"));
  EXPECT_THAT(changed("F64", "F32"), HasSubstr("wrong number of bytes"));

  Program run("run infer --device cpu --model gpt2 --weights '" +
              (folder.path() / "good").string() + "'");
  EXPECT_EQ(run.exit_code(), 2);
  EXPECT_THAT(run.err(), HasSubstr("has no 'wte.weight', so it does not match the --model"));
}

}  // namespace
}  // namespace hotsoak::test
