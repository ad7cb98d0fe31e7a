# Writes OUTPUT, which defines what cli/version.h declares, unless it is up to date.

# `git archive` fills this in.
set(commit "$Format:%H$")
if(commit MATCHES "^[0-9a-f]+$")
  string(SUBSTRING ${commit} 0 12 commit)
else()
  set(commit "")
  # Without its own .git, the tree may be inside another project's repository.
  if(EXISTS ${SOURCE}/.git)
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
      WORKING_DIRECTORY ${SOURCE} OUTPUT_VARIABLE commit
      OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  if(commit STREQUAL "")
    set(commit unknown)
  endif()
endif()

file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "cli/version.h"

const char* berth::ProgramVersion() { return "@VERSION@"; }
const char* berth::SourceCommit() { return "@commit@"; }
]] @ONLY)
