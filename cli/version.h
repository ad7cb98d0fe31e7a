#ifndef BERTH_CLI_VERSION_H_
#define BERTH_CLI_VERSION_H_

namespace berth {

// As `1.2.3`.
const char* ProgramVersion();

// What the program was built from, as `0123456789ab`, with `-dirty` after it if
// files had been changed; or `unknown`.
const char* SourceCommit();

}  // namespace berth

#endif  // BERTH_CLI_VERSION_H_
