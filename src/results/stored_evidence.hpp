#pragma once

#include "model/stored/json.hpp"

/// The member `evidence` of a run's JSON. With the other members it holds all that the journal
/// does, so `report` can judge the run again. It repeats nothing that those members say.
namespace hotsoak {

/// `document` has all the other members.
Json evidence_beside(const Json& document, const Evidence& evidence);

/// Throws if the document is damaged.
Evidence evidence_in(const Json& document);

}  // namespace hotsoak
