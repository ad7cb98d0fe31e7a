#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "simulator/reports/chart.h"
#include "simulator/reports/comparison.h"
#include "simulator/reports/reports.h"
#include "simulator/reports/tables.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

// The class after these is grey, for the other queues.
constexpr int kColours = 10;

constexpr char kPageHead[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Berth simulation</title>
<style>
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5a6577; --rule: #dfe3ea; --page: #fff }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ef; --soft: #9ba6b8; --rule: #323a48; --page: #14181f }
}
body { max-width: 1180px; margin: 0 auto; padding: clamp(12px, 3vw, 24px); color: var(--ink);
  background: var(--page); font: 15px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 32px 0 8px; font-size: 18px }
p { margin: 4px 0 12px; color: var(--soft); overflow-wrap: anywhere }
h3 { margin: 0; font-size: 16px; overflow-wrap: anywhere }
.warning { padding-left: 12px; border-left: 4px solid #e8932c; color: var(--ink); font-weight: 600 }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 3px clamp(8px, 2vw, 20px) 3px 0; border-bottom: 1px solid var(--rule); text-align: left }
th { color: var(--soft); font-size: 12px }
tr > :first-child { position: sticky; left: 0; min-width: 7em; background: var(--page) }
.group th { padding-top: 14px; border: 0; color: var(--ink); font-size: 15px }
.r { text-align: right }
td.r { white-space: nowrap }
.plots { display: grid; gap: 20px 28px;
  grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
.runs { grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)) }
.runs section { display: grid; gap: 12px; grid-template-rows: subgrid; grid-row: span var(--rows) }
figure { margin: 0; break-inside: avoid; container-type: inline-size }
figcaption { font-weight: 600; overflow-wrap: anywhere }
figure ul { display: flex; flex-wrap: wrap; gap: 0 16px; margin: 0; padding: 0 0 0 10%;
  list-style: none; font-size: 13px }
figure i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; background: var(--c) }
text { fill: var(--soft); font-size: 12px }
@container (max-width: 460px) { text { font-size: 16px } }
@media (max-width: 600px) { table { font-size: 13px } }
.grid { stroke: var(--rule) }
.limit { stroke: var(--ink); stroke-dasharray: 4 3 }
.area { fill: var(--c) }
.line { fill: none; stroke: var(--c); stroke-width: 1.5 }
.c0 { --c: #2f74c0 } .c1 { --c: #e8932c } .c2 { --c: #2b9c7a } .c3 { --c: #c9508f }
.c4 { --c: #74bde8 } .c5 { --c: #c8502a } .c6 { --c: #8462c4 } .c7 { --c: #c9bd32 }
.c8 { --c: #8a6244 } .c9 { --c: #8fd19e } .c10 { --c: #98a0ad }
</style>
</head>
<body>
<h1>Berth simulation</h1>
)";

std::string HtmlTable(const ReportTable& table, bool has_headings = true) {
  std::string html = "<div class=\"table\"><table>\n";
  const char* tag = has_headings ? "th" : "td";
  for (const std::vector<std::string>& row : table.rows) {
    if (table.grouped && &row != &table.rows.front() && !row[0].empty()) {
      absl::StrAppendFormat(&html, "<tr class=\"group\"><th>%s</th></tr>\n",
                            EscapeHtml(row[0]));
    }
    html += "<tr>";
    for (size_t i = table.grouped ? 1 : 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&html, "<%1$s%2$s>%3$s</%1$s>", tag,
                            table.alignment[i] == 'r' ? " class=\"r\"" : "",
                            EscapeHtml(row[i]));
    }
    html += "</tr>\n";
    tag = "td";
  }
  return html + "</table></div>\n";
}

std::string Introduction(const Scenario& scenario,
                         absl::Span<const Summary> summaries) {
  std::string text =
      absl::StrCat("Jobs: ", absl::StrJoin(scenario.trace.files, ", "));
  if (scenario.speed_up != 1)
    absl::StrAppend(&text, ", arriving ", scenario.speed_up, " times as fast");
  const auto add = [&](const char* what, std::string Summary::* name) {
    std::vector<std::string> names;
    for (const Summary& run : summaries) {
      if (std::ranges::count(names, run.*name) == 0) names.push_back(run.*name);
    }
    if (!names.front().empty())
      absl::StrAppend(&text, ". ", what, ": ", absl::StrJoin(names, " and "));
  };
  add("Nodes", &Summary::cluster);
  add("Queues", &Summary::policy);
  return absl::StrCat("<p>", EscapeHtml(text), ".</p>\n");
}

std::string TableSection(const ReportTable& table) {
  return absl::StrCat("<h2>", table.title, "</h2>\n", HtmlTable(table));
}

std::string PlotSection(absl::string_view title, absl::string_view plots) {
  return absl::StrCat("<h2>", title, "</h2>\n<div class=\"plots\">\n", plots,
                      "</div>\n");
}

struct PlottedRuns {
  absl::Span<const Summary> summaries;
  absl::Span<const Timeline> timelines;
  std::vector<std::string> labels;
  // The longest span, so that all plots have one scale.
  absl::Duration horizon;
};

// A queue has one colour in all plots.
absl::btree_map<std::string, int> QueueColours(
    absl::Span<const Timeline> timelines) {
  absl::btree_map<std::string, int> colours;
  for (const Timeline& timeline : timelines) {
    for (const auto& [type, queues] : timeline.usage) {
      for (const auto& entry : queues) colours[entry.first] = kColours;
    }
  }
  int next = 0;
  for (auto& [path, colour] : colours) {
    if (!path.empty()) colour = next++ % kColours;
  }
  return colours;
}

// The most that any run has, of each type that any run has used.
NamedResource PlottedTypes(const PlottedRuns& runs) {
  NamedResource types;
  for (const Timeline& timeline : runs.timelines) {
    for (const auto& entry : timeline.usage) types.try_emplace(entry.first);
  }
  for (const Summary& summary : runs.summaries) {
    for (const auto& [type, capacity] : summary.capacity) {
      if (types.contains(type)) types[type] = std::max(types[type], capacity);
    }
  }
  return types;
}

// One for each of `types`, even if this run has not used it.
std::string UsagePlots(const PlottedRuns& runs, size_t run,
                       const NamedResource& types) {
  const absl::btree_map<std::string, int> colours =
      QueueColours(runs.timelines);
  const Summary& summary = runs.summaries[run];
  const Timeline& timeline = runs.timelines[run];
  std::string html;
  for (const auto& [type, most] : types) {
    Plot plot{.title = type,
              .top = static_cast<double>(most),
              .label = [&summary, name = type](double amount) {
                return RoughQuantity(name, amount, summary.units_per_gpu);
              }};
    while (type == kMemory && plot.unit * 4096 <= plot.top) plot.unit *= 1024;
    if (const auto queues = timeline.usage.find(type);
        queues != timeline.usage.end()) {
      for (const auto& [path, values] : queues->second) {
        plot.series.push_back({.name = path.empty() ? "other queues" : path,
                               .colour = colours.at(path),
                               .values = {values.begin(), values.end()},
                               .span = timeline.span});
      }
    }
    const auto own = summary.capacity.find(type);
    html += StackedAreas(
        plot,
        own == summary.capacity.end() ? 0 : static_cast<double>(own->second),
        runs.horizon);
  }
  return html;
}

std::string UsageSection(const PlottedRuns& runs) {
  constexpr char kTitle[] = "Usage per queue";
  const NamedResource types = PlottedTypes(runs);
  if (types.empty()) return PlotSection(kTitle, "<p>No job ran.</p>\n");
  if (runs.labels.size() == 1)
    return PlotSection(kTitle, UsagePlots(runs, 0, types));
  std::string html = absl::StrFormat(
      "<h2>%s</h2>\n<div class=\"plots runs\" style=\"--rows: %d\">\n", kTitle,
      types.size() + 1);
  for (size_t run = 0; run < runs.labels.size(); ++run) {
    absl::StrAppend(&html, "<section><h3>", EscapeHtml(runs.labels[run]),
                    "</h3>\n", UsagePlots(runs, run, types), "</section>\n");
  }
  return html + "</div>\n";
}

std::string WaitPlots(const PlottedRuns& runs) {
  const auto count = [](double jobs) { return Decimal(jobs, 1); };
  Plot backlog{.title = "Backlog: jobs that wait or never run",
               .top = 1,
               .label = count};
  Plot waits{.title = "Distribution of waits: jobs", .top = 4, .label = count};
  for (size_t run = 0; run < runs.summaries.size(); ++run) {
    const Timeline& timeline = runs.timelines[run];
    const auto never =
        static_cast<double>(runs.summaries[run].all.unschedulable);
    PlotSeries series{.name = runs.labels[run],
                      .colour = static_cast<int>(run % kColours),
                      .span = timeline.span,
                      .rest = never};
    series.values.assign(timeline.backlog.begin(), timeline.backlog.end());
    backlog.series.push_back(series);
    series.values.assign(timeline.waits.begin(), timeline.waits.end());
    series.values.push_back(never);
    waits.series.push_back(series);
  }
  std::vector<std::string> classes;
  for (const absl::Duration most : kWaitClasses) {
    const std::string text = Readable(most);
    classes.push_back(
        classes.empty() ? "none" : "\u2264" + text.substr(0, text.find(' ')));
  }
  classes.insert(classes.end(), {"more", "never"});
  return Lines(backlog, runs.horizon) + Bars(waits, classes);
}

}  // namespace

std::string HtmlReport(const Scenario& scenario,
                       absl::Span<const Summary> summaries,
                       absl::Span<const Timeline> timelines) {
  PlottedRuns runs{summaries, timelines, RunLabels(summaries),
                   absl::Seconds(1)};
  for (const Timeline& timeline : timelines)
    runs.horizon = std::max(runs.horizon, timeline.span);
  const bool single = summaries.size() == 1;
  std::vector<ReportTable> tables =
      single ? TablesOf(summaries[0]) : ComparisonOf(summaries);

  std::string html = kPageHead + Introduction(scenario, summaries);
  if (single) {
    html += HtmlTable({.alignment = "ll", .rows = Headlines(summaries[0])},
                      /*has_headings=*/false);
  } else {
    absl::StrAppend(
        &html,
        CompletedTheSameJobs(summaries) ? "<p>" : "<p class=\"warning\">",
        EscapeHtml(absl::StrJoin(Verdict(summaries), " ")), "</p>\n",
        TableSection(tables.front()));
    tables.erase(tables.begin());
  }
  html += UsageSection(runs);
  html += PlotSection("Waiting", WaitPlots(runs));
  for (const ReportTable& table : tables) html += TableSection(table);
  return html +
         "<h2>Terms</h2>\n<p>A wait is all the time that a job was pending, "
         "after preemptions too. "
         "Bounded slowdown is a job's wait and run time over its run time or "
         "10 seconds, whichever is longer, and at least 1. "
         "Utilization is completed work over capacity times makespan, and kept "
         "idle is the free room that reservations held, over the same. A share "
         "is a queue's part of "
         "all completed work; guaranteed is its guarantee's part of the "
         "capacity. Guarantee met is "
         "how much it got of its guarantee, as far as it had work for it. Lost "
         "work ran and was "
         "then preempted or stopped at a time limit.</p>\n</body>\n</html>\n";
}

}  // namespace berth
