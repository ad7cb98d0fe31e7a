// Child processes, and waiting for what they do.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {setTimeout as sleep} from 'node:timers/promises';

const PATIENCE_MS = 60000;

/** Repeats `check` until it does not throw, and returns its result. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(25);
  }
}

/** Starts a program, and waits until its output matches `ready`. `stop` also ends its children. */
export async function start(program, args, ready, env = {}) {
  const child = spawn(program, args,
    {detached: true, stdio: ['ignore', 'pipe', 'pipe'], env: {...process.env, ...env}});
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const kill = () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
  };
  process.on('exit', kill);

  let output = '';
  const match = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        if (ready.test(output)) resolve(ready.exec(output));
      });
    }
    child.on('close', () => reject(new Error(`${program} ended: ${output}`)));
  });
  return {
    match,
    signal: (name) => child.kill(name),
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}

// The children are out of the terminal's reach, and only an orderly exit ends them.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
