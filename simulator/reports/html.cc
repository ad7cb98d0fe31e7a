#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "simulator/reports/chart.h"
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
body { max-width: 1180px; margin: 0 auto; padding: 24px; color: var(--ink);
  background: var(--page); font: 15px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 32px 0 8px; font-size: 18px }
p { margin: 4px 0 12px; color: var(--soft); overflow-wrap: anywhere }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 3px 20px 3px 0; border-bottom: 1px solid var(--rule); text-align: left }
th { color: var(--soft); font-size: 12px }
.r { text-align: right; white-space: nowrap }
.plots { display: grid; gap: 20px 28px;
  grid-template-columns: repeat(auto-fill, minmax(min(440px, 100%), 1fr)) }
figure { margin: 0; break-inside: avoid }
figcaption { font-weight: 600; overflow-wrap: anywhere }
figure ul { display: flex; flex-wrap: wrap; gap: 0 16px; margin: 0; padding: 0 0 0 10%;
  list-style: none; font-size: 13px }
figure i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; background: var(--c) }
text { fill: var(--soft); font-size: 11px }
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
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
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
                         const std::vector<std::string>& labels) {
  std::string text =
      absl::StrCat("Jobs: ", absl::StrJoin(scenario.trace.files, ", "));
  if (scenario.speed_up != 1)
    absl::StrAppend(&text, ", arriving ", scenario.speed_up, " times as fast");
  absl::StrAppend(&text, ". Nodes: ", scenario.nodes.size(),
                  ". Queues: ", absl::StrJoin(labels, ", "), ".");
  return absl::StrCat("<p>", EscapeHtml(text), "</p>\n");
}

std::string PlotSection(absl::string_view title, absl::string_view plots) {
  return absl::StrCat("<h2>", title, "</h2>\n<div class=\"plots\">\n", plots,
                      "</div>\n");
}

struct PlottedRuns {
  absl::Span<const Summary> summaries;
  absl::Span<const Timeline> timelines;
  std::vector<std::string> labels;
  // The longest makespan, so that all plots have one scale.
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

std::string UsagePlots(const PlottedRuns& runs) {
  const absl::btree_map<std::string, int> colours =
      QueueColours(runs.timelines);
  std::string html;
  for (const auto& [type, capacity] : runs.summaries.front().capacity) {
    for (size_t run = 0; run < runs.summaries.size(); ++run) {
      const auto queues = runs.timelines[run].usage.find(type);
      if (queues == runs.timelines[run].usage.end()) continue;
      Plot plot{.title = runs.labels.size() == 1
                             ? type
                             : type + " under " + runs.labels[run],
                .top = static_cast<double>(capacity),
                .label = [name = type](double amount) {
                  return RoughQuantity(name, amount);
                }};
      while (type == kMemory && plot.unit * 4096 <= plot.top) plot.unit *= 1024;
      for (const auto& [path, values] : queues->second) {
        plot.series.push_back({.name = path.empty() ? "other queues" : path,
                               .colour = colours.at(path),
                               .values = {values.begin(), values.end()},
                               .span = runs.summaries[run].all.makespan});
      }
      html += StackedAreas(plot, runs.horizon);
    }
  }
  return html.empty() ? "<p>No job ran.</p>\n" : html;
}

std::string WaitPlots(const PlottedRuns& runs) {
  const auto count = [](double jobs) { return Decimal(jobs, 1); };
  Plot backlog{.title = "Backlog: jobs waiting", .top = 1, .label = count};
  Plot waits{.title = "Distribution of waits: jobs", .top = 4, .label = count};
  for (size_t run = 0; run < runs.summaries.size(); ++run) {
    const Timeline& timeline = runs.timelines[run];
    PlotSeries series{.name = runs.labels[run],
                      .colour = static_cast<int>(run % kColours),
                      .span = runs.summaries[run].all.makespan};
    series.values.assign(timeline.backlog.begin(), timeline.backlog.end());
    backlog.series.push_back(series);
    series.values.assign(timeline.waits.begin(), timeline.waits.end());
    waits.series.push_back(series);
  }
  std::vector<std::string> classes;
  for (const absl::Duration most : kWaitClasses) {
    const std::string text = Readable(most);
    classes.push_back(
        classes.empty() ? "none" : "\u2264 " + text.substr(0, text.find(' ')));
  }
  classes.emplace_back("longer");
  return Lines(backlog, runs.horizon) + Bars(waits, classes);
}

}  // namespace

std::string HtmlReport(const Scenario& scenario,
                       absl::Span<const Summary> summaries,
                       absl::Span<const Timeline> timelines) {
  PlottedRuns runs{summaries, timelines, PolicyLabels(summaries),
                   absl::Seconds(1)};
  for (const Summary& summary : summaries)
    runs.horizon = std::max(runs.horizon, summary.all.makespan);
  const bool single = summaries.size() == 1;

  std::string html = kPageHead + Introduction(scenario, runs.labels);
  if (single)
    html += HtmlTable({.alignment = "ll", .rows = Headlines(summaries[0])},
                      /*has_headings=*/false);
  html += PlotSection("Usage per queue", UsagePlots(runs));
  html += PlotSection("Waiting", WaitPlots(runs));
  for (const ReportTable& table :
       single ? TablesOf(summaries[0]) : ComparisonOf(summaries))
    absl::StrAppend(&html, "<h2>", table.title, "</h2>\n", HtmlTable(table));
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
