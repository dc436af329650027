#include "core/src/guides/surrogate/step.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>

namespace saltus::internal {
namespace {

// normals' z <= ends, with a column of `normals` for each.
struct HalfSpaces {
  Matrix normals;
  Vector ends;
};

struct Projection {
  Vector point;
  Vector multipliers;
};

// The nearest point within the half-spaces, by Lawson and Hanson's active set on the dual problem.
// They give way a little, so that there is an answer even if they contradict each other.
Projection Project(const Vector& point, const HalfSpaces& spaces) {
  constexpr double kGive = 1e-12;
  const Index count = spaces.ends.size();
  Projection found{point, Vector::Zero(count)};
  if (count == 0) return found;
  const Vector lengths = spaces.normals.colwise().norm().cwiseMax(1e-150);
  const Matrix normals = spaces.normals * lengths.cwiseInverse().asDiagonal();
  const Vector ends = spaces.ends.cwiseQuotient(lengths);
  const Vector excesses = normals.transpose() * point - ends;
  std::vector<Index> active;
  Vector& held = found.multipliers;
  for (Index round = 0; round < 4 * point.size() + 8; ++round) {
    Vector left = normals.transpose() * found.point - ends;
    for (const Index i : active) left[i] = 0;
    Index worst = 0;
    if (!(left.maxCoeff(&worst) > 10 * kGive * held.maxCoeff())) break;
    active.push_back(worst);
    for (bool blocked = true; blocked && !active.empty();) {
      const Matrix chosen = normals(Eigen::seqN(0, normals.rows()), active);
      Matrix gram = chosen.transpose().lazyProduct(chosen);
      gram.diagonal().array() += kGive;
      const Vector wanted = gram.llt().solve(Vector(excesses(active)));
      const Vector now = held(active);
      double share = 1;
      Index blocker = -1;
      for (Index i = 0; i < wanted.size(); ++i) {
        if (wanted[i] > 0 || !(now[i] <= share * (now[i] - wanted[i]))) continue;
        share = now[i] > 0 ? now[i] / (now[i] - wanted[i]) : 0;
        blocker = i;
      }
      held(active) = now + share * (wanted - now);
      blocked = blocker >= 0;
      if (!blocked) break;
      held[active[blocker]] = 0;
      active.erase(active.begin() + blocker);
    }
    found.point = point - normals * held;
  }
  held = held.cwiseQuotient(lengths);
  return found;
}

// Minimises gradient z + sum(curvatures z^2) / 2 within a ball and the half-spaces. The ball's
// multiplier is found by bisection, and for each value of it the problem is a projection.
Projection SolveInBall(const Vector& gradient, const Vector& curvatures, const HalfSpaces& spaces,
                       double radius) {
  const Vector convex = curvatures.array() - std::min(curvatures.minCoeff(), 0.0);
  const auto solve = [&](double shift) {
    const Vector roots = (convex.array() + shift).sqrt().inverse();
    Projection found =
        Project(-roots.cwiseProduct(gradient), {roots.asDiagonal() * spaces.normals, spaces.ends});
    found.point.array() *= roots.array();
    return found;
  };
  const double slope = std::max(gradient.norm() / radius, 1e-12);
  double low = slope * (spaces.ends.size() > 0 ? 1e-4 : 1e-8);
  double high = spaces.ends.size() > 0 ? 10 * (slope + convex.maxCoeff()) : slope;
  Projection found = solve(low);
  if (found.point.norm() <= radius) return found;
  for (int round = 0; round < 16; ++round) {
    const double shift = std::sqrt(low * high);
    found = solve(shift);
    const double length = found.point.norm();
    if (std::abs(length - radius) < 0.03 * radius) break;
    (length > radius ? low : high) = shift;
  }
  found.point *= std::min(1.0, 1.03 * radius / found.point.norm());
  return found;
}

// The sides of the box that the ball reaches.
HalfSpaces SidesInReach(const Frame& frame, const Box& box, double radius) {
  HalfSpaces sides{Matrix(frame.axes(), 2 * frame.axes()), Vector(2 * frame.axes())};
  Index count = 0;
  for (Index i = 0; i < frame.axes(); ++i) {
    for (const double side : {-1.0, 1.0}) {
      const double room = side * ((side < 0 ? box.low : box.high)[i] - frame.centre[i]);
      if (room >= radius * frame.basis.row(i).norm()) continue;
      sides.normals.col(count) = side * frame.basis.row(i);
      sides.ends[count++] = std::max(room, 0.0);
    }
  }
  return {sides.normals.leftCols(count), sides.ends.head(count)};
}

// The limits as straight lines about an offset, before the sides of the box.
HalfSpaces Linearize(const Programme& programme, const Vector& offset, double margin,
                     const HalfSpaces& sides) {
  const Index limits = std::ssize(programme.excesses);
  HalfSpaces spaces{Matrix(offset.size(), limits + sides.ends.size()),
                    Vector(limits + sides.ends.size())};
  for (Index k = 0; k < limits; ++k) {
    const Quadratic& excess = programme.excesses[k];
    const Vector normal = excess.gradient + excess.hessian * offset;
    const double length = normal.stableNorm();
    const double inset = std::min(margin * offset.norm() * length, programme.widths[k] / 2);
    // No step changes a limit without a slope.
    spaces.normals.col(k) = length > 0 ? Vector(normal / length) : normal;
    spaces.ends[k] = length > 0 ? (normal.dot(offset) - excess.At(offset) - inset) / length : 1;
  }
  spaces.normals.rightCols(sides.ends.size()) = sides.normals;
  spaces.ends.tail(sides.ends.size()) = sides.ends;
  return spaces;
}

// Asks only for as much as the ball has room for (Byrd and Omojokun).
void Relax(HalfSpaces& spaces, Index limits, double radius) {
  if (limits == 0 || spaces.ends.minCoeff() >= 0) return;
  constexpr double kRoom = 0.8;
  Vector toward = Project(Vector::Zero(spaces.normals.rows()), spaces).point;
  toward *= std::min(1.0, kRoom * radius / toward.norm());
  spaces.ends.head(limits) =
      spaces.ends.head(limits).cwiseMax(spaces.normals.leftCols(limits).transpose() * toward);
}

}  // namespace

Box::Box(const Space& space) : low(space.axes()), high(space.axes()) {
  space.ForEachAxis([&](std::size_t i, const Axis& axis) {
    low[static_cast<Index>(i)] = axis.low();
    high[static_cast<Index>(i)] = axis.high();
  });
}

Vector Box::Clamped(Vector place) const {
  place.head(low.size()) = place.head(low.size()).cwiseMax(low).cwiseMin(high);
  return place;
}

Programme::Programme(const std::vector<Quadratic>& outputs, const Requirements& requirements) {
  const auto turned = [](const Quadratic& one, double sign, double bound) {
    return Quadratic{sign * (one.value - bound), sign * one.gradient, sign * one.hessian};
  };
  cost = turned(outputs[0], -requirements.sign(), outputs[0].value);
  for (const Limit& limit : requirements.limits()) {
    excesses.push_back(turned(outputs[limit.output], limit.side, limit.bound));
    widths.push_back(limit.width);
  }
}

Matrix InverseOf(const Matrix& matrix) {
  return matrix.size() > 0 ? Matrix(matrix.inverse()) : matrix;
}

// Sequential quadratic programming on the models.
Step BestStep(const Programme& programme, const Frame& frame, const Box& box, double radius,
              double margin) {
  const Quadratic& cost = programme.cost;
  const double unit =
      std::max({cost.gradient.cwiseAbs().maxCoeff(), cost.hessian.cwiseAbs().maxCoeff(), 1e-300});
  if (!frame.dense()) {
    const HalfSpaces none{Matrix(frame.axes(), 0), Vector()};
    return {SolveInBall(cost.gradient / unit, cost.hessian.col(0).cwiseMax(0) / unit, none, radius)
                .point,
            {}};
  }
  const HalfSpaces sides = SidesInReach(frame, box, radius);
  const Index limits = std::ssize(programme.excesses);
  Step step{Vector::Zero(frame.axes()), cost.hessian};
  Vector gradient = cost.gradient;
  for (int round = limits > 0 ? 3 : 1; round > 0; --round) {
    HalfSpaces spaces = Linearize(programme, step.offset, margin, sides);
    Relax(spaces, limits, radius);
    const Spectrum spectrum(step.hessian / unit);
    const Projection found =
        SolveInBall(spectrum.vectors.transpose() * gradient / unit, spectrum.values,
                    {spectrum.vectors.transpose() * spaces.normals, spaces.ends}, radius);
    const Vector before = std::exchange(step.offset, spectrum.vectors * found.point);
    // Limits that contradict each other have no meaningful multipliers.
    constexpr double kDearest = 100;
    const Vector prices = unit * found.multipliers.head(limits).cwiseMin(kDearest);
    step.price = prices.sum();
    step.hessian = cost.hessian;
    for (Index k = 0; k < limits; ++k) {
      const Quadratic& excess = programme.excesses[k];
      const double slope = (excess.gradient + excess.hessian * before).stableNorm();
      if (prices[k] > 0 && slope > 0) step.hessian += prices[k] / slope * excess.hessian;
    }
    gradient = cost.gradient - (step.hessian - cost.hessian) * step.offset;
  }
  return step;
}

}  // namespace saltus::internal
