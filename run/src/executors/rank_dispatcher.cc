#include <algorithm>
#include <chrono>
#include <map>
#include <numeric>
#include <thread>

#include "run/src/executors/thread_dispatcher.h"

namespace saltus::internal {

namespace {

// The ranks' calling threads do not evaluate. They meet many times in the span of one evaluation,
// to tell each other what has finished, and so all know which rank has room for the next member.
class RankDispatcher final : public Dispatcher {
 public:
  RankDispatcher(const Dispatch& dispatch, Team& team, Journal* journal)
      : team_(team),
        journal_(journal),
        own_(dispatch, false),
        vacancies_(team.Share(own_.Vacancies())) {}

  int Vacancies() override { return std::accumulate(vacancies_.begin(), vacancies_.end(), 0); }

  void Start(Flier& flier) override {
    const auto rank = std::ranges::max_element(vacancies_);
    --*rank;
    under_way_[flier.ticket] = {&flier, napped_};
    if (static_cast<std::size_t>(rank - vacancies_.begin()) == team_.rank()) own_.Start(flier);
  }

  bool Wait(std::deque<Flier*>& done) override {
    Nap();
    std::deque<Flier*> mine;
    const bool goes_on = own_.Take(mine, {});
    std::string news;
    Append(news, goes_on);
    // This comes second, so that it has every evaluation of the fliers that are done.
    AppendArray(news, journal_ != nullptr ? journal_->TakeNews() : std::string());
    for (const Flier* flier : mine) {
      Append(news, flier->ticket);
      flier->outcome.Pack(0, news);
    }
    std::vector<Flier*> all;
    bool all_go_on = true;
    const std::vector<std::string> heard = team_.ShareBytes(news);
    for (std::size_t rank = 0; rank < heard.size(); ++rank) {
      ByteReader reader(heard[rank]);
      all_go_on &= reader.Take<bool>();
      const auto records = reader.TakeArray<std::string>();
      if (journal_ != nullptr) journal_->HearNews(rank, records);
      for (; !reader.empty(); ++vacancies_[rank]) all.push_back(Unpack(reader));
    }
    if (all_go_on) done.insert(done.end(), all.begin(), all.end());
    return all_go_on;
  }

 private:
  struct Errand {
    Flier* flier;
    double started;  // As napped_ was.
  };

  // A rank spins at a meeting until the last one comes, so all must nap alike. Hence the length
  // follows from the naps themselves, and not from a clock.
  void Nap() {
    constexpr double kNapsPerEvaluation = 100;
    const double seconds =
        std::clamp((usual_ > 0 ? usual_ : napped_) / kNapsPerEvaluation, 1e-4, 0.02);
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    napped_ += seconds;
  }

  Flier* Unpack(ByteReader& reader) {
    const auto [flier, started] = under_way_.extract(reader.Take<Ticket>()).mapped();
    flier->outcome.Unpack(0, reader);
    usual_ += (napped_ - started - usual_) / (usual_ > 0 ? 8 : 1);
    return flier;
  }

  Team& team_;
  Journal* journal_;
  ThreadDispatcher own_;
  std::vector<int> vacancies_;  // By rank.
  std::map<Ticket, Errand> under_way_;
  double napped_ = 0;  // In seconds, as is the usual length of an evaluation.
  double usual_ = 0;
};

}  // namespace

std::unique_ptr<Dispatcher> MakeRankDispatcher(const Dispatch& dispatch, Team& team,
                                               Journal* journal) {
  return std::make_unique<RankDispatcher>(dispatch, team, journal);
}

}  // namespace saltus::internal
