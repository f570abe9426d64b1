#include "adio/rounds.hpp"

#include "adio/backoff.hpp"

namespace spanio::adio {
namespace {

using enum Message::Content;

}  // namespace

Rounds::Rounds(const Team& team, const Roles& roles) : team_{team}, roles_{roles} {
    // Visits come first: a rank that copies while its neighbour is in the kernel keeps the storage busy.
    lanes_.push_back(visit(Visit::give, Itinerary{roles.visited()}));
    lanes_.push_back(visit(Visit::take, Itinerary{roles.visited()}));
    const std::span hosted{roles.hosted()};
    const std::size_t own = !hosted.empty() && roles.is_near(hosted.front()) ? 1 : 0;
    for (int lane = 0; lane < lanes_per_role && hosted.size() > own; ++lane)
        lanes_.push_back(carry(lanes_per_role + lane, Itinerary{hosted.subspan(own)}));
    for (int lane = 0; lane < lanes_per_role && own > 0; ++lane)
        lanes_.push_back(aggregate(lane, Itinerary{hosted.first(own)}));
}

Failure Rounds::run(const Job& job) {
    job_ = &job;
    Backoff backoff{team_.all()};
    Lane::run(lanes_, [&](bool is_new_wait) {
        const PhaseTimer timer{job.profile, &Profile::exchange_seconds};
        is_new_wait ? backoff.reset() : backoff.pause();
    });
    return failure_;
}

Lane Rounds::visit(Visit purpose, Itinerary stops) {
    const bool giving = purpose == Visit::give;
    if (writing() && !giving) co_return;
    start(stops, job_->plan.nodes.of(roles_.node()));
    while (const auto stop = stops.next()) {
        // An aggregator reads without asking what its own node wants.
        if (giving && !writing() && roles_.is_near(stop->aggregator)) continue;
        const Grid grid = grid_at(*stop);
        const int host = roles_.host(roles_.node(), stop->aggregator);
        const Slot slot = team_.slot(host, roles_.lane(*stop));
        Coverage coverage{grid, {}};
        if (giving) {
            const PhaseTimer timer{job_->profile, &Profile::plan_seconds};
            coverage = team_.cover(job_->request, grid);
        }
        co_await Until{[&] { return slot.is_open_for(ticket(*stop, purpose)); }};
        const bool done = giving && (coverage.patterns.empty() ||
                                     (writing() && host != team_.all().rank() && try_post(slot, coverage)));
        if (!done && giving == writing())
            work(slot, &Profile::copy_seconds, [&] { job_->request.copy(job_->direction, grid.window, slot.image()); });
        if (!done && giving) co_await Until{[&] { return slot.try_add(coverage); }};
        slot.leave();
    }
}

bool Rounds::try_post(Slot slot, const Coverage& coverage) {
    const std::optional<Parcel> parcel = slot.try_post(coverage);
    if (!parcel) return false;
    work(slot, &Profile::copy_seconds, [&] {
        const Request& request = job_->request;
        if (request.packed() && request.disjoint()) return request.gather(coverage.grid.window, parcel->bytes());
        std::byte* image = team_.spare_parcel().bytes();
        request.copy(Direction::write, coverage.grid.window, image);
        coverage.copy(Direction::read, image, parcel->bytes());
    });
    return true;
}

Lane Rounds::aggregate(int lane, Itinerary stops) {
    const Slot slot = team_.slot(team_.all().rank(), lane);
    const auto my_turn = [&] { return next_io_[lane] == std::ranges::min(next_io_); };
    const auto advance = [&] {
        const auto stop = next_in_lane(stops, lane);
        next_io_[lane] = stop ? stop->round : max_offset;
        return stop;
    };
    start(stops, job_->plan.all);
    if (writing() && job_->survey.size < job_->survey.offsets.size()) failure_.attempt([&] { job_->io.old_size(); });
    for (auto stop = advance(); stop; stop = advance()) {
        const Grid grid = grid_at(*stop);
        slot.set_spoiled(false);
        if (writing()) {
            slot.mask(grid).clear();
        } else {
            co_await Until{my_turn};
            work(slot, &Profile::io_seconds,
                 [&] { job_->io.read(grid.window, job_->plan.all, job_->shift, slot.image()); });
            next_io_[lane] += lanes_per_role;
        }
        slot.open(ticket(*stop, writing() ? Visit::give : Visit::take));

        for (int step = 1; step < roles_.topology().nodes(); ++step) {
            if (!node_touches(roles_.peer(step), grid)) continue;
            const auto courier = address(roles_.host(roles_.peer(step), stop->aggregator), *stop);
            Message message = team_.message(lane);
            const auto arrived = [&] { return message.arrived(); };
            message.receive(courier, everything);
            co_await Until{arrived};
            if (message.received_nothing()) {
                slot.set_spoiled(true);
                continue;
            }
            const Coverage coverage = message.coverage(grid);
            work(slot, &Profile::copy_seconds, [&] { coverage.copy(job_->direction, slot.image(), message.bytes()); });
            if (writing()) {
                co_await Until{[&] { return slot.try_add(coverage); }};
            } else {
                message.send(courier, only_bytes, slot.spoiled() ? 0 : coverage.size());
                co_await Until{arrived};
            }
        }

        const int visitors = node_touches(roles_.node(), grid) ? team_.node().size() : 0;
        co_await Until{[&] { return slot.try_close(visitors); }};
        if (!writing()) continue;
        co_await Until{my_turn};
        work(slot, &Profile::copy_seconds, [&] { slot.unpack(grid); });
        work(slot, &Profile::io_seconds, [&] {
            const Parcel spare = team_.spare_parcel();
            const Coverage coverage = spare.describe(slot.mask(grid));
            job_->io.write(coverage, slot.image(), spare.bytes());
        });
    }
}

Lane Rounds::carry(int lane, Itinerary stops) {
    const Slot slot = team_.slot(team_.all().rank(), lane);
    Message message = team_.message(lane);
    const auto arrived = [&] { return message.arrived(); };
    const auto all_left = [&] { return slot.try_close(team_.node().size()); };
    start(stops, job_->plan.nodes.of(roles_.node()));
    while (const auto stop = next_in_lane(stops, lane)) {
        const Grid grid = grid_at(*stop);
        const auto aggregator = address(roles_.rank_of(stop->aggregator), *stop);
        slot.set_spoiled(false);
        slot.mask(grid).clear();
        slot.open(ticket(*stop, Visit::give));
        co_await Until{all_left};
        if (writing()) work(slot, &Profile::copy_seconds, [&] { slot.unpack(grid); });

        const Coverage coverage = message.describe(slot.mask(grid));
        const auto copy = [&](Direction direction) {
            work(slot, &Profile::copy_seconds, [&] { coverage.copy(direction, slot.image(), message.bytes()); });
        };
        if (writing()) copy(Direction::read);
        if (writing() && slot.spoiled())  // a read always asks, since it waits for the answer
            message.send_nothing(aggregator);
        else
            message.send(aggregator, everything, writing() ? coverage.size() : 0);
        co_await Until{arrived};
        if (writing()) continue;

        message.receive(aggregator, only_bytes);
        co_await Until{arrived};
        slot.set_spoiled(message.received_nothing());
        copy(Direction::write);
        slot.open(ticket(*stop, Visit::take));
        co_await Until{all_left};
    }
}

void Rounds::start(Itinerary& stops, Footprint footprint) const {
    stops.start(job_->domains.shifted(-job_->shift), footprint);
}

std::optional<Stop> Rounds::next_in_lane(Itinerary& stops, int lane) const {
    auto stop = stops.next();
    while (stop && roles_.lane(*stop) != lane) stop = stops.next();
    return stop;
}

Grid Rounds::grid_at(Stop stop) const { return job_->survey.grid(job_->domains.window(stop.aggregator, stop.round)); }

bool Rounds::node_touches(int node, Grid grid) const {
    return touches(job_->plan.nodes.of(node), grid.window.shifted(-job_->shift));
}

Slot::Ticket Rounds::ticket(Stop stop, Visit purpose) const {
    const auto window = static_cast<Slot::Ticket>(stop.round * roles_.aggregators() + stop.aggregator);
    return 2 * window + (purpose == Visit::take ? 1 : 0);
}

Message::Address Rounds::address(int rank, Stop stop) const {
    // Messages of one tag between two ranks belong to one lane on either side, so they match in order. Each of two
    // ranks can be the other's courier.
    const int role = roles_.rank_of(stop.aggregator) == std::max(rank, team_.all().rank()) ? lanes_per_role : 0;
    return {team_.all().get(), rank, role + static_cast<int>(stop.round % lanes_per_role)};
}

void Rounds::work(Slot slot, double Profile::*phase, FunctionRef<void()> step) {
    const PhaseTimer timer{job_->profile, phase};
    if (!slot.spoiled()) failure_.attempt(step);
    if (failure_) slot.set_spoiled(true);
}

}  // namespace spanio::adio
