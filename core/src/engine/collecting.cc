// How a Search fills a front or an archive, and what it shows to an Explorer.

#include <cmath>

#include "core/src/engine/search.h"

namespace saltus::internal {

Member* Search::Admit(Finding& finding, Ticket ticket) {
  if (!collection_ || finding.violation != 0) return nullptr;
  const Collection::Admission admission = collection_->Admit(finding.outputs);
  finding.elite = admission.elite;
  if (admission.out_of_range && ticket != kToldTicket) ++ledger_.report().out_of_range;
  if (admission.member != nullptr) {
    admission.member->ticket = ticket;
    admission.member->context = context_;
  }
  return admission.member;
}

void Search::SettleCollection() {
  if (!collection_ || collection_->size() == 0) return;
  collection_->Settle();
  // Of points that tie in the first objective, the first one found may since have been beaten.
  const Member& best = collection_->best();
  if (best.outputs[0] == report().best_ever &&
      std::ranges::equal(std::span(best.outputs).subspan(1), best_trial_.others))
    return;
  KeepAsBest({best.outputs[0]}, best.trial());
  CopyValues(best.point.values(), best_.writable());
}

void Search::Explore() {
  findings_.clear();
  for (std::size_t row = 0; row < merits_.size(); ++row) {
    const Ticket ticket = merits_[row].ticket;
    const double violation =
        told_.failed(row) ? INFINITY : ranking_.requirements().Violation(told_.outputs(row));
    findings_.push_back({static_cast<std::size_t>(ticket.member), told_.outputs(row), violation});
    if (Member* const member = Admit(findings_.back(), ticket)) {
      member->extras = extras_.empty() ? Outputs() : extras_[ticket.member];
      Sample(ticket, member->point.writable());
    }
  }
  SettleCollection();
  explorer_->Show(findings_);
}

void Search::Remember(std::span<const double> point, const Trial& trial, Ticket ticket) {
  if ((!guide_ && explorer_ == nullptr) || !CauseOfFailure(output_names_, trial).empty()) return;
  std::vector<double> outputs(output_names_.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = trial.output(i);
  if (guide_) return guide_->Hear(point, outputs);
  Finding finding{0, outputs, ranking_.requirements().Violation(outputs)};
  if (Member* const member = Admit(finding, ticket)) {
    member->extras = trial.extras;
    space_.Convert(point, member->point.writable());
    SettleCollection();
  }
  explorer_->Hear(point, finding);
}

void Search::DescribeCollection() {
  const bool stopped = report().stop_reason != StopReason::kNone;
  if (collection_ && (watched_ || stopped)) collection_->Describe(ledger_.report(), stopped);
}

Report Search::FinalFigures() {
  Report last = report();
  collection_->Describe(last, /*exact=*/true);
  return last;
}

Evaluations Search::CopyCollection() const {
  const std::lock_guard lock(results_mutex_);
  return collection_->ToEvaluations();
}

}  // namespace saltus::internal
