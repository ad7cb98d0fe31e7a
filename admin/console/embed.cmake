# Writes the C++ file OUTPUT, which defines ConsoleFiles() to hold FILES.
set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"admin/console/files.h\"

std::span<const berth::ConsoleFile> berth::ConsoleFiles() {
  static constexpr ConsoleFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
