#include "simulator/reports/chart.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/text.h"
#include "simulator/reports/wording.h"

namespace berth {
namespace {

// The plotting area, in a view of 560 by 270.
constexpr double kLeft = 76;
constexpr double kRight = 544;
constexpr double kTop = 24;
constexpr double kBottom = 220;

// 1, 2 or 5 times a power of ten, of which at most `marks` reach `range`.
double RoundStep(double range, double marks) {
  const double power = std::pow(10, std::floor(std::log10(range / marks)));
  for (const double factor : {1, 2, 5}) {
    if (power * factor * marks >= range) return power * factor;
  }
  return 10 * power;
}

double Highest(const Plot& plot) {
  double highest = plot.top;
  for (const PlotSeries& series : plot.series) {
    highest = std::max(highest, series.rest);
    for (const double value : series.values) highest = std::max(highest, value);
  }
  return highest;
}

// The axes and legend around what a plot draws.
class Canvas {
 public:
  Canvas(const Plot& plot, double highest) : plot_(plot) {
    if (highest <= 0) highest = plot.unit;
    const double step = plot.unit * RoundStep(highest / plot.unit, 6);
    const int marks = static_cast<int>(std::ceil(highest / step - 1e-9));
    top_ = step * marks;
    for (int mark = 0; mark <= marks; ++mark) {
      Rule("grid", step * mark);
      Text(kLeft - 6, Y(step * mark) + 4, "end", plot.label(step * mark));
    }
  }

  double Y(double value) const {
    return kBottom - (kBottom - kTop) * value / top_;
  }

  void Rule(const char* style, double value) {
    absl::StrAppendFormat(&svg_, R"(<path class="%s" d="M%g %.1fH%g"/>)", style,
                          kLeft, Y(value), kRight);
  }

  void Text(double x, double y, const char* anchor, absl::string_view text) {
    absl::StrAppendFormat(
        &svg_, R"(<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>)", x, y,
        anchor, EscapeHtml(text));
  }

  void Caption(absl::string_view text) {
    Text((kLeft + kRight) / 2, kBottom + 44, "middle", text);
  }

  void Path(const char* style, const PlotSeries& series, absl::string_view path,
            absl::string_view tip) {
    absl::StrAppendFormat(
        &svg_, R"(<path class="%s c%d" d="%s"><title>%s</title></path>)", style,
        series.colour, path, EscapeHtml(tip));
  }

  void TimeAxis(absl::Duration horizon) {
    std::pair<const char*, absl::Duration> unit = {"seconds", absl::Seconds(1)};
    for (const auto& larger : {std::pair("minutes", absl::Minutes(1)),
                               std::pair("hours", absl::Hours(1)),
                               std::pair("days", absl::Hours(24))}) {
      if (horizon >= 3 * larger.second) unit = larger;
    }
    const double range = absl::FDivDuration(horizon, unit.second);
    const double step = RoundStep(range, 8);
    for (int mark = 0; step * mark <= range; ++mark) {
      Text(kLeft + (kRight - kLeft) * step * mark / range, kBottom + 20,
           "middle", Decimal(step * mark, 3));
    }
    Caption(absl::StrCat(unit.first, " since the first job"));
  }

  std::string Finish() const {
    std::string legend;
    for (const PlotSeries& series : plot_.series) {
      absl::StrAppendFormat(&legend, R"(<li><i class="c%d"></i>%s</li>)",
                            series.colour, EscapeHtml(series.name));
    }
    return absl::StrFormat(
        R"(<figure><figcaption>%1$s</figcaption><svg viewBox="0 0 560 270" role="img" )"
        R"(aria-label="%1$s">%2$s</svg><ul>%3$s</ul></figure>)"
        "\n",
        EscapeHtml(plot_.title), svg_, legend);
  }

 private:
  const Plot& plot_;
  double top_ = 1;
  std::string svg_;
};

// From left to right, level over each value's slice of `span`.
std::string Staircase(const Canvas& canvas, const std::vector<double>& values,
                      absl::Duration span, absl::Duration horizon) {
  const double width = (kRight - kLeft) * absl::FDivDuration(span, horizon) /
                       static_cast<double>(values.size());
  std::string path = absl::StrFormat("M%g %g", kLeft, kBottom);
  for (size_t i = 0; i < values.size(); ++i) {
    absl::StrAppendFormat(&path, "V%.1fH%.1f", canvas.Y(values[i]),
                          kLeft + width * static_cast<double>(i + 1));
  }
  return path;
}

}  // namespace

std::string EscapeHtml(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"'", "&#39;"}});
}

std::string StackedAreas(const Plot& plot, double capacity,
                         absl::Duration horizon) {
  std::vector<std::vector<double>> sums;
  for (const PlotSeries& series : plot.series) {
    std::vector<double> sum = series.values;
    if (!sums.empty())
      std::ranges::transform(sum, sums.back(), sum.begin(), std::plus<>());
    sums.push_back(std::move(sum));
  }
  Canvas canvas(plot, plot.top);
  canvas.TimeAxis(horizon);
  // Each covers the lower part of the one before.
  for (size_t i = sums.size(); i-- > 0;) {
    const PlotSeries& series = plot.series[i];
    canvas.Path("area", series,
                absl::StrCat(Staircase(canvas, sums[i], series.span, horizon),
                             "V", kBottom),
                series.name);
  }
  canvas.Rule("limit", capacity);
  canvas.Text(kRight, canvas.Y(capacity) - 4, "end",
              "capacity " + plot.label(capacity));
  return canvas.Finish();
}

std::string Lines(const Plot& plot, absl::Duration horizon) {
  Canvas canvas(plot, Highest(plot));
  canvas.TimeAxis(horizon);
  for (const PlotSeries& series : plot.series)
    canvas.Path(
        "line", series,
        absl::StrFormat("%sV%.1fH%g",
                        Staircase(canvas, series.values, series.span, horizon),
                        canvas.Y(series.rest), kRight),
        series.name);
  return canvas.Finish();
}

std::string Bars(const Plot& plot, const std::vector<std::string>& classes) {
  Canvas canvas(plot, Highest(plot));
  const double slot = (kRight - kLeft) / static_cast<double>(classes.size());
  const double width = 0.8 * slot / static_cast<double>(plot.series.size());
  for (size_t i = 0; i < classes.size(); ++i) {
    const double left = kLeft + slot * static_cast<double>(i);
    canvas.Text(left + slot / 2, kBottom + 20, "middle", classes[i]);
    double x = left + 0.1 * slot;
    for (const PlotSeries& series : plot.series) {
      const double value = series.values[i];
      // A few long waits among many must still show.
      const double y =
          value > 0 ? std::min(canvas.Y(value), kBottom - 1) : kBottom;
      canvas.Path("area", series,
                  absl::StrFormat("M%.1f %gV%.1fh%.1fV%g", x, kBottom, y,
                                  0.94 * width, kBottom),
                  absl::StrCat(series.name, ": ", plot.label(value)));
      x += width;
    }
  }
  canvas.Caption("wait");
  return canvas.Finish();
}

}  // namespace berth
