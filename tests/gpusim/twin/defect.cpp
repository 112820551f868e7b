#include "gpusim/twin/defect.hpp"

#include <cmath>
#include <utility>

#include "gpusim/twin/grid.hpp"

namespace gpusim {
namespace {

struct Multiprocessors {
  Placement placement;
  std::uint64_t launches = 0;
  std::uint64_t results = 0;
  bool owes_an_error = false;
};

Multiprocessors& state() {
  static Multiprocessors all;
  return all;
}

bool errs(Instruction instruction, std::size_t bytes, double magnitude) {
  const bool is_real = instruction != Instruction::integer;
  switch (state().placement.defect) {
    case Defect::none: break;
    case Defect::often: return ++state().results % 50 == 0;
    case Defect::in_one_operator: return instruction == Instruction::root;
    case Defect::in_one_type: return is_real && bytes == 8;
    case Defect::in_one_band:
      return is_real && bytes == 4 && magnitude >= 0x1p40 && magnitude < 0x1p60;
    case Defect::rarely: return std::exchange(state().owes_an_error, false);
    case Defect::by_one_bit: return instruction == Instruction::fma;
  }
  return false;
}

}  // namespace

unsigned current_sm() {
  return static_cast<unsigned>((coordinates().block.x + state().launches) %
                               state().placement.reachable);
}

std::uint64_t wrong_bits(Instruction instruction, std::size_t bytes, double magnitude) {
  if (state().placement.defect == Defect::none || current_sm() != bad_sm ||
      !errs(instruction, bytes, std::abs(magnitude)))
    return 0;
  return state().placement.defect == Defect::by_one_bit ? 1 : std::uint64_t{1} << (2 * bytes);
}

}  // namespace gpusim

void gpusim_place_blocks(gpusim::Placement placement) {
  gpusim::Multiprocessors& all = gpusim::state();
  all.placement = placement;
  if (++all.launches % 1000 == 0) all.owes_an_error = true;
}
