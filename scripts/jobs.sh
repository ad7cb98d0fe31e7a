#!/bin/bash
# Prints how many compilers to run at once: one a core, if memory allows.
set -euo pipefail

# Units that include Beast or gRPC come near this.
readonly kib_per_job=$((1536 * 1024))

jobs=$(nproc)
limit_to_kib() {
  if [[ $1 =~ ^[0-9]+$ ]] && (($1 / kib_per_job < jobs)); then
    jobs=$(($1 / kib_per_job))
  fi
}

limit_to_kib "$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo 2>/dev/null)"
# In a container, /proc/meminfo describes the host.
for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
  if [[ -r $file && $(<"$file") =~ ^[0-9]+$ ]]; then
    limit_to_kib $(($(<"$file") / 1024))
  fi
done
echo $((jobs > 0 ? jobs : 1))
