// Times the console on a large cluster. From the project's root: node tests/console/measure.mjs

import {startBrowser} from './browser.mjs';
import {fill, startServer} from './server.mjs';

/** Runs in the page. Each time ends when the next frame has been drawn. */
async function measure(view) {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const find = (selector) => document.querySelector(selector);
  async function median(action) {
    const times = [];
    for (let round = 0; round < 11; ++round) {
      await frame();
      const start = performance.now();
      await action(round);
      await frame();
      times.push(performance.now() - start);
    }
    return Math.round(times.sort((a, b) => a - b)[5]);
  }
  async function visit(name, selector) {
    location.hash = `#/${name}`;
    while (!find(selector)) await frame();
  }
  return {
    open: await median(async () => {
      await visit('configuration', '.yaml');
      await visit(view, '.rows .row');
    }),
    scroll: await median((round) => find('.table').scrollTo(0, 9000 * (round + 1))),
    search: await median((round) => {
      find('input[type=search]').value = round % 2 ? '1' : '';
      find('input[type=search]').dispatchEvent(new Event('input'));
    }),
    sort: await median(() => find('[data-sort]').click()),
  };
}

async function main() {
  const server = await startServer();
  await fill(server, {nodes: 5000, applications: 10000, tasksEach: 15});
  const browser = await startBrowser();
  await browser.open(server.url);
  const results = {};
  for (const view of ['applications', 'nodes']) results[view] = await browser.run(measure, view);
  console.log('Median milliseconds, with 5,000 nodes, 10,000 applications, 150,000 allocations:');
  console.table(results);
  await browser.stop();
  await server.stop();
}

main();
