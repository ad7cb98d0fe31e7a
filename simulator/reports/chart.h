#ifndef BERTH_SIMULATOR_REPORTS_CHART_H_
#define BERTH_SIMULATOR_REPORTS_CHART_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Plots as HTML figures with inline SVG. All text is escaped here.
namespace berth {

std::string EscapeHtml(absl::string_view text);

struct PlotSeries {
  std::string name;
  // The page's style gives each its colour, as the class `c0`, `c1` and so on.
  int colour = 0;
  // Evenly spread from time 0 to `span`, or one for each class. Not negative.
  std::vector<double> values;
  absl::Duration span;
  // Of a line: its value after that.
  double rest = 0;
};

struct Plot {
  std::string title;
  std::vector<PlotSeries> series;
  // The vertical axis reaches at least this. Its marks are round multiples of
  // `unit`, and `label` words them.
  double top = 0;
  double unit = 1;
  std::function<std::string(double)> label;
};

// On top of one another, over time up to `horizon`, with a line at `capacity`.
std::string StackedAreas(const Plot& plot, double capacity,
                         absl::Duration horizon);
std::string Lines(const Plot& plot, absl::Duration horizon);
// Side by side, in each of `classes`, which are ranges of waiting time.
std::string Bars(const Plot& plot, const std::vector<std::string>& classes);

}  // namespace berth

#endif  // BERTH_SIMULATOR_REPORTS_CHART_H_
