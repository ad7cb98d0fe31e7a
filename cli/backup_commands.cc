#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/validators.h"
#include "core/text.h"
#include "store/backup.h"
#include "store/data_directory.h"

namespace berth {
namespace {

struct BackupOptions {
  std::string file;
  std::string data_dir;
};

absl::Status RunBackup(const std::string& file,
                       const std::filesystem::path& directory) {
  absl::Status fault = BackUp(directory, file);
  if (!fault.ok()) return fault;
  std::cout << "Backed up " << Printable(directory.string()) << " to "
            << Printable(file) << ".\n";
  return absl::OkStatus();
}

absl::Status RunRestore(const std::string& file,
                        const std::filesystem::path& directory) {
  const absl::StatusOr<std::filesystem::path> kept = Restore(file, directory);
  if (!kept.ok()) return kept.status();
  std::cout << "Restored " << Printable(directory.string()) << " from "
            << Printable(file) << ".\n";
  if (!kept->empty()) {
    std::cout << "The former database is kept in " << Printable(kept->string())
              << ".\n";
  }
  return absl::OkStatus();
}

}  // namespace

void AddBackupCommands(CLI::App& app, Action& chosen) {
  const auto options = std::make_shared<BackupOptions>();
  const auto add = [&](const char* name, const char* help,
                       const char* file_help, auto run) {
    CLI::App& command = *app.add_subcommand(name, help);
    command.add_option("file", options->file, file_help)
        ->type_name("FILE")
        ->required()
        ->check(NotEmpty());
    command
        .add_option("--data-dir", options->data_dir,
                    "The server's data (default: $XDG_STATE_HOME/berth)")
        ->type_name("DIR")
        ->check(NotEmpty());
    command.callback([&chosen, options, run] {
      chosen = [options, run] {
        const auto directory = DataDirectory::Locate(options->data_dir);
        return directory.ok() ? run(options->file, *directory)
                              : directory.status();
      };
    });
  };
  add("backup", "Copy the database of a server, which may be running",
      "The backup to write, which must not exist", RunBackup);
  add("restore", "Replace the database of a stopped server with a backup",
      "The backup to read", RunRestore);
}

}  // namespace berth
