#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/reference/pages.h"
#include "cli/version.h"

namespace berth {
namespace {

constexpr char kManualOpening[] = R"roff(.ad l
.nh
.SH NAME
berth \- a cluster scheduler for YuniKorn's shims
.SH SYNOPSIS
.B berth
.I COMMAND
.RI [ OPTIONS ]
.br
.BR berth " " \-\-version
.SH DESCRIPTION
A resource manager's shim connects to
.B berth serve
over gRPC and reports nodes and asks.
Berth places the asks by the rules of a queues.yaml, and says why any of them waits.
It also serves a REST API, metrics and a web console over HTTP.
.PP
Results go to standard output, progress and errors to standard error.
Every command takes
.BR \-h " or " \-\-help .
.SH COMMANDS
)roff";

constexpr char kManualClosing[] = R"roff(.SH ENVIRONMENT
.TP
.B BERTH_SERVER
The default of
.BR \-\-server .
.TP
.B XDG_STATE_HOME
Holds the default data directory,
.IR berth .
If it is not set,
.I \(ti/.local/state
does.
.SH FILES
.TP
.I /etc/default/berth
Options for the systemd service, in
.BR BERTH_OPTIONS .
.TP
.I /var/lib/berth
The service's data directory.
.SH EXIT STATUS
0 for success, 1 for a refusal or failure, and 2 for wrong usage.
.SH EXAMPLES
.TP
.B berth demo \-\-keep
Leaves a made-up cluster running, and prints the address of its console.
.TP
.B berth config diff queues.yaml
Says what the file would change in the running server.
.TP
.BI "berth explain " APPLICATION
Says why it waits.
.SH SEE ALSO
The full manual starts at
.I share/doc/berth/README.md
under the prefix of the installation, which for the Debian package is
.IR /usr .
)roff";

std::string Roff(const std::string& text) {
  return absl::StrReplaceAll(text,
                             {{"\\", "\\e"}, {"-", "\\-"}, {"`", "\\(ga"}});
}

std::string Synopsis(const CommandOutline& command) {
  std::string synopsis = Roff(command.path);
  for (const ArgumentOutline& argument : command.arguments) {
    if (argument.positional()) {
      absl::StrAppend(&synopsis, argument.required ? " " : " [", argument.value,
                      argument.required ? "" : "]");
    }
  }
  return command.subcommands.empty() ? synopsis : synopsis + " COMMAND";
}

std::string Paragraph(const ArgumentOutline& argument) {
  std::string text = argument.help + ".";
  if (!argument.choices.empty())
    absl::StrAppend(&text, " One of: ", absl::StrJoin(argument.choices, ", "),
                    ".");
  if (!argument.default_value.empty())
    absl::StrAppend(&text, " Default: ", argument.default_value, ".");
  if (argument.required && !argument.positional()) text += " Required.";
  const bool both = !argument.positional() && !argument.value.empty();
  return absl::StrCat(".TP\n\\fB", Roff(absl::StrJoin(argument.flags, ", ")),
                      both ? " " : "", "\\fI", Roff(argument.value),
                      "\\fR\n\\&", Roff(text), "\n");
}

}  // namespace

std::string ManualPage(const std::vector<CommandOutline>& commands) {
  std::string page = absl::StrCat(".TH BERTH 1 \"\" \"berth ", ProgramVersion(),
                                  "\" \"User Commands\"\n", kManualOpening);
  for (size_t i = 1; i < commands.size(); ++i) {
    absl::StrAppend(&page, ".SS \"", Synopsis(commands[i]), "\"\n\\&",
                    Roff(commands[i].help), ".\n");
    for (const ArgumentOutline& argument : commands[i].arguments) {
      if (std::ranges::count(argument.flags, "--help") == 0)
        page += Paragraph(argument);
    }
  }
  return page + kManualClosing;
}

}  // namespace berth
