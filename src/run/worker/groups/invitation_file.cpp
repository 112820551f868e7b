#include "run/worker/groups/invitation_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "base/errors.hpp"
#include "device/plugin.hpp"
#include "platform/files.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {
namespace {

/// A folder, since its permissions are in force before the file in it has any text.
std::filesystem::path place_in(const std::filesystem::path& folder) {
  return folder / fmt::format(".ranks-{:08x}", draw_job_seed());
}

}  // namespace

InvitationFile::InvitationFile(const std::filesystem::path& folder,
                               const message::Invitation& invitation)
    : path_(place_in(folder)) {
  std::filesystem::remove_all(path_);
  std::filesystem::create_directories(path_);
  std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  replace_file(path_ / "invitation", message::encode(invitation));
}

InvitationFile::~InvitationFile() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::optional<message::Invitation> InvitationFile::read(const std::filesystem::path& folder) {
  try {
    // NFS remembers that a name was absent until its folder is listed again.
    const std::filesystem::path place = place_in(folder);
    if (std::ranges::count(std::filesystem::directory_iterator(folder), place,
                           &std::filesystem::directory_entry::path) == 0 ||
        std::filesystem::is_empty(place) || !is_owned_by_this_user(place))
      return std::nullopt;
    std::string line;
    std::getline(std::ifstream(place / "invitation"), line);
    return std::get<message::Invitation>(message::decode(line));
  } catch (const std::exception&) {
    // Rank 0 has not come that far.
    return std::nullopt;
  }
}

bool can_meet_through_mpi() {
  if (!is_started_by_mpi_launcher()) return false;
  try {
    // A package has the plugin even where the node has no Open MPI.
    load_plugin("mpi");
    return true;
  } catch (const Unavailable&) {
    return false;
  }
}

Seconds wait_for_file(const Rendezvous& rendezvous) {
  return can_meet_through_mpi() ? std::min(rendezvous.patience, Seconds(30)) : rendezvous.patience;
}

}  // namespace hotsoak
