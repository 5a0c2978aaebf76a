// For the `page` benchmark: how long a report takes to become usable, and to redraw after a zoom.

import { finish, painted, withPage } from "./support.js";

async function measure(page) {
  const opened = await page.evaluate(() => performance.now());
  await page.focus("#timeline .chart");
  const start = performance.now();
  await page.keyboard.press("+");
  await painted(page);
  return [opened, performance.now() - start];
}

const samples = [];
for (let round = 0; round < 5; round++) samples.push(await withPage(process.argv[2], measure));
const median = (column) => samples.map((sample) => sample[column]).sort((a, b) => a - b)[2];
console.log(JSON.stringify([median(0), median(1)]));
await finish();
