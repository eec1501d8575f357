// WQ on SimGrid, in the model that equals agsa's: CM02 without latency, cross-traffic or TCP window.
//
// Usage: simgrid_wq actors|callbacks [--cfg=SETTING ...]. Both styles give the same schedule.
// Callbacks are faster on small platforms, and actors on large ones.
//
// Reads from standard input, as numbers between white space:
//   sites machines runs tasks broker_bytes_per_s (0: no broker link)
//   for each site:             bytes_per_s
//   for each machine:          site mips
//   for each run, each task:   size_mi input_bytes output_bytes
// Prints the CPU seconds of simulating, without reading or building the platform, then each makespan.

#include <simgrid/s4u.hpp>

#include <cstdio>
#include <ctime>
#include <iostream>
#include <optional>
#include <unordered_map>
#include <vector>

namespace sg = simgrid::s4u;

struct Task {
  double size_mi;
  uint64_t input_bytes, output_bytes;
};

struct Grid {
  sg::Host* broker;
  std::vector<sg::Host*> machines;
};

template <class T> T read() {
  T value;
  std::cin >> value;
  xbt_assert(std::cin, "the input is malformed");
  return value;
}

// A star: a route is the source's links upwards, then the target's links downwards.
Grid read_grid(int sites, int machines, double broker_bandwidth) {
  auto* zone = sg::create_star_zone("grid");
  auto link = [&](const std::string& name, double bandwidth) {
    return sg::LinkInRoute(zone->create_split_duplex_link(name, bandwidth)->seal(),
                           sg::LinkInRoute::Direction::UP);
  };
  auto host = [&](const std::string& name, double mips, const std::vector<sg::LinkInRoute>& links) {
    auto* created = zone->create_host(name, mips)->seal();
    zone->add_route(created->get_netpoint(), nullptr, nullptr, nullptr, links, true);
    return created;
  };

  std::vector<sg::LinkInRoute> broker_links, site_links;
  if (broker_bandwidth > 0) broker_links.push_back(link("broker", broker_bandwidth));
  for (int site = 0; site < sites; site++)
    site_links.push_back(link("site" + std::to_string(site), read<double>()));

  Grid grid{host("broker", 1, broker_links), {}};
  for (int machine = 0; machine < machines; machine++) {
    int site = read<int>();
    grid.machines.push_back(host(std::to_string(machine), read<double>(), {site_links.at(site)}));
  }
  zone->seal();
  return grid;
}

// Each machine's actor takes the next task itself, which saves a broker actor and its messages.
void run_with_actors(const sg::Engine& engine, const Grid& grid, const std::vector<Task>& tasks) {
  size_t next = 0;
  auto work = [&] {
    auto* machine = sg::this_actor::get_host();
    while (next < tasks.size()) {
      const Task& task = tasks[next++];
      if (task.input_bytes) sg::Comm::sendto(grid.broker, machine, task.input_bytes);
      sg::this_actor::execute(task.size_mi);
      if (task.output_bytes) sg::Comm::sendto(machine, grid.broker, task.output_bytes);
    }
  };
  for (auto* machine : grid.machines) sg::Actor::create("worker", machine, work);
  engine.run();
}

// No actors, so no context switches: the end of each activity starts the machine's next one.
class Callbacks {
  enum Stage { INPUT, COMPUTE, OUTPUT };
  struct Step {
    sg::ActivityPtr activity;
    sg::Host* machine;
    const Task* task;
    Stage stage;
  };

  const Grid& grid;
  std::unordered_map<const sg::Activity*, Step> running;
  sg::ActivityPtr ended;  // kept alive until SimGrid has returned from its callback
  const Task *next = nullptr, *end = nullptr;

  void begin(sg::Host* machine, const Task* task, Stage stage) {
    sg::ActivityPtr activity;
    if (stage == COMPUTE)
      activity = sg::Exec::init()->set_flops_amount(task->size_mi)->set_host(machine)->start();
    else if (stage == INPUT && task->input_bytes)
      activity = sg::Comm::sendto_async(grid.broker, machine, task->input_bytes);
    else if (stage == OUTPUT && task->output_bytes)
      activity = sg::Comm::sendto_async(machine, grid.broker, task->output_bytes);
    else
      return proceed(machine, task, stage);
    running[activity.get()] = {activity, machine, task, stage};
  }

  void proceed(sg::Host* machine, const Task* task, Stage done) {
    if (done != OUTPUT)
      begin(machine, task, Stage(done + 1));
    else if (next != end)
      begin(machine, next++, INPUT);
  }

public:
  explicit Callbacks(const Grid& grid) : grid(grid) {
    sg::Activity::on_completion_cb([this](const sg::Activity& activity) {
      auto found = running.extract(&activity);
      if (found.empty()) return;
      const Step& step = found.mapped();
      ended = step.activity;
      proceed(step.machine, step.task, step.stage);
    });
  }

  void run(const sg::Engine& engine, const std::vector<Task>& tasks) {
    next = tasks.data();
    end = next + tasks.size();
    for (auto* machine : grid.machines) proceed(machine, nullptr, OUTPUT);
    engine.run();
  }
};

int main(int argc, char** argv) {
  xbt_log_control_set("root.threshold:error");
  sg::Engine engine(&argc, argv);
  for (auto* setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
                        "contexts/stack-size:64", "contexts/guard-size:0"})
    sg::Engine::set_config(setting);

  std::ios::sync_with_stdio(false);
  int sites = read<int>(), machines = read<int>(), runs = read<int>(), count = read<int>();
  Grid grid = read_grid(sites, machines, read<double>());
  engine.seal_platform();
  std::vector<std::vector<Task>> bags(runs, std::vector<Task>(count));
  for (auto& bag : bags)
    for (auto& task : bag) task = {read<double>(), read<uint64_t>(), read<uint64_t>()};

  std::vector<double> makespans;
  std::optional<Callbacks> callbacks;
  if (argc > 1 && std::string(argv[1]) == "callbacks") callbacks.emplace(grid);
  std::clock_t start = std::clock();
  for (const auto& bag : bags) {
    double began_s = sg::Engine::get_clock();
    callbacks ? callbacks->run(engine, bag) : run_with_actors(engine, grid, bag);
    makespans.push_back(sg::Engine::get_clock() - began_s);
  }
  std::printf("%.9g\n", double(std::clock() - start) / CLOCKS_PER_SEC);
  for (double makespan : makespans) std::printf("%.17g\n", makespan);
}
