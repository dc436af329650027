#ifndef SALTUS_CORE_SRC_COLLECTIONS_COLLECTION_H_
#define SALTUS_CORE_SRC_COLLECTIONS_COLLECTION_H_

#include <memory>
#include <span>
#include <vector>

#include "base/src/function_ref.h"
#include "core/src/ranking/trial.h"
#include "core/src/space/space.h"
#include "core/src/strategies/strategy.h"
#include "core/src/weights/point.h"
#include "proto/src/checkpoint.h"
#include "saltus/evaluations.h"

namespace saltus::internal {

// A point that a collection keeps.
struct Member {
  Ticket ticket;  // kToldTicket, unless the search evaluated the point itself.
  Point point;
  std::vector<double> outputs;  // The declared ones.
  Outputs extras;
  std::vector<double> context;  // What its evaluation depended on, beside the point and the seeds.
  std::size_t cell = 0;         // In an archive.

  Trial trial() const;
};

inline constexpr Ticket kToldTicket{-1, -1};

// The answer of a search that keeps many points: a front or an archive.
class Collection : public Elites {
 public:
  struct Admission {
    // Null if the point is not kept. The caller fills in all but the outputs and the cell.
    Member* member = nullptr;
    std::size_t elite = 0;  // In an archive, the place of its cell's member among the Elites.
    bool out_of_range = false;
  };

  // Null if the config asks for none. The config is complete, and both outlive it.
  static std::unique_ptr<Collection> Make(const pb::Config& config, const Space& space,
                                          bool in_double);
  static double Bytes(const pb::Config& config, std::size_t dimension);

  // For the outputs of a feasible point. Settle must follow before anything is read.
  virtual Admission Admit(std::span<const double> outputs) = 0;
  virtual void Settle() {}

  // Gives the report its figures. One that is expensive is brought up to date only if that is due
  // in the report's generation, or the run has stopped.
  virtual void Describe(Report& report, bool exact) = 0;
  // The point from which the hypervolume is measured, or the one fitness from which the score is.
  virtual std::vector<double> reference() const = 0;

  // In the order that users see.
  virtual std::vector<const Member*> Members() const = 0;
  // These need a member.
  virtual const Member& best() const = 0;
  virtual const Member& centre() const { return best(); }

  ConstValues PointOf(std::size_t elite) const final { return members_[elite].point.values(); }
  double MeritOf(std::size_t elite) const final { return sign_ * members_[elite].outputs[0]; }

  Evaluations ToEvaluations(bool with_points = true) const;

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint, bool in_double);

 protected:
  Collection(const pb::Config& config, const Space& space, bool in_double);

  // Makes the member at this index, which may be one past the last, that of these outputs.
  Member& Seat(std::size_t index, std::span<const double> outputs);

  virtual void Clear() = 0;
  // Such that admitting them in this order restores the collection.
  virtual std::vector<const Member*> MembersToSave() const { return Members(); }
  // What the members do not tell. Load overwrites it, once they are admitted.
  std::vector<double> figures_;

  const pb::Config& config_;
  double sign_;  // Of the first objective.
  std::vector<Member> members_;

 private:
  const Space& space_;
  bool in_double_;
};

// Writes what a user gets as the mean: the centre of a collection that has a member, and otherwise
// the distribution's mean.
inline void CopyAnswer(const Collection* collection, const Distribution& distribution,
                       const Space& space, std::int64_t generation, Values point) {
  if (collection == nullptr || collection->size() == 0)
    return DecodeMean(distribution, space, generation, point);
  space.layout().RequireSize(SizeOf(point));
  space.Convert(collection->centre().point.values(), point);
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_COLLECTION_H_
