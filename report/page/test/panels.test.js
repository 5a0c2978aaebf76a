import assert from "node:assert/strict";
import { after, test } from "node:test";
import { finish, listed, report, scenarioFile, selected, text, withPage } from "./support.js";

after(finish);

const APP = "scenarios/app-startup.toml";
const leaves = Array.from({ length: 40 }, (_, n) => ({ name: `a.b.Leaf${n}`, init: [`work ${n + 2}ms`] }));
const wide = report(
  "run",
  scenarioFile({
    class: [...leaves, { name: "a.b.Leaf", init: leaves.map(({ name }) => `use ${name}`) }],
    thread: [
      ...leaves.map((_, n) => ({ name: `t${n}`, run: ["work 1ms"] })),
      { name: "last", run: ["use a.b.Leaf"] },
    ],
  }),
);

test("terms explain themselves, and advice is a numbered instruction", () =>
  withPage(report("run", APP), async (page) => {
    await page.hover("#details .term:text-is('exclusive')");
    assert.match(await text(page, "#tip:visible"), /^Inclusive time less/);
    await page.focus("#rows th button:has-text('load cost')");
    assert.match(await text(page, "#tip:visible"), /^Finding, parsing and linking this class/);
    assert.match(
      await text(page, "#summary ol.steps > li"),
      /^Make shop.data.Database lazy. It saves 6.00 ms.Move/,
    );
    await page.selectOption("#group", "package");
    assert.match(await text(page, "#overcount:visible"), /overcount/);
  }));

test("a what-if that loses time costs it, and keeps the terminal's warnings", () =>
  withPage(report("run", APP, "--scale", "Mapper=2", "--until", "first-frame"), async (page) => {
    assert.match(await text(page, "#summary"), /^What if: costs 9.00 ms.*Warnings3 slow initializers/);
  }));

test("an exact name wins the search, a list opens, and the keys work from the table", () =>
  withPage(wide, async (page) => {
    await page.fill("#search", "leaf");
    assert.deepEqual((await listed(page)).slice(0, 2), ["a.b.Leaf", "a.b.Leaf39"]);
    await page.press("#search", "Enter");
    await page.click("#details button:text-is('and 32 more')");
    assert.equal(await page.locator("#details .pair").count(), 40);

    const lanes = page.locator("#timeline .chart");
    await lanes.evaluate((frame) => (frame.scrollTop = 0));
    await page.press("#rows", "ArrowDown");
    await lanes.evaluate((frame) => (frame.scrollTop = 0));
    await page.press("#rows", "f");
    assert.match(await text(page, "#timeline .range"), /^4\d.\d+ ms from/);
    assert.ok((await lanes.evaluate((frame) => frame.scrollTop)) > 300);
  }));

test("names have room at 1024 pixels", () =>
  withPage(
    wide,
    async (page) => {
      assert.ok((await page.locator("#rows .name").first().boundingBox()).width > 230);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1024);
    },
    { viewport: { width: 1024, height: 768 } },
  ));

test("a class on one side only stays selected", () =>
  withPage(report("diff", "scenarios/contention.toml", "scenarios/deep-hierarchy.toml"), async (page) => {
    await page.click("#summary .link:has-text('Registry')");
    const name = await selected(page);
    await page.click("#sides button:text-is('After')");
    assert.equal(await selected(page), name);
    assert.equal(await text(page, "#details .absent"), "The run after the change does not initialize it.");
  }));

test("a deep recording has its lines, callers and failure, and its idle threads share a row", () => {
  const frame = (name, method, more) => ({ class: name, method, file: "F.java", line: 7, ...more });
  const idle = (name, run = ["sleep 1s"]) => ({ name, daemon: true, run });
  const file = scenarioFile({
    origin: "recorded",
    class: [{ name: "shop.Table", init: ["work 9ms", "throw"] }],
    thread: [
      { name: "main", run: ["try shop.Table", "await go"] },
      idle("a"),
      idle("b"),
      idle("c"),
      idle("waker", ["sleep 20ms", "signal go"]),
    ],
    observed: {
      frames: [frame("shop.Main", "main"), frame("shop.Table", "<clinit>", { offset: 1 })],
      stacks: [
        [0, 0],
        [1, 1],
      ],
      callers: { "shop.Table": 1 },
      failures: { "shop.Table": [{ exception: "shop.Oops", message: "<img src=x>", stack: 2 }] },
      samples: { main: [[0, 9e6, 2, 3]] },
      initializers: { "shop.Table": { statements: [{ offset: 0, line: 7, sets: ["ROWS"] }], reads: {} } },
    },
  });
  return withPage(report("run", file), async (page) => {
    const panel = await text(page, "#details");
    assert.match(
      panel,
      /shop.Oops: <img src=x>.*line 7 ROWS unread~9.00 mscomputing.*Your code asked for it at shop.Main.main/,
    );
    // Rows: main, its class, the waker, its sleep, and the three others.
    assert.equal(
      await page.locator("#timeline .chart > div").evaluate((spacer) => spacer.offsetHeight),
      22 + 5 * 18 + 4,
    );
  });
});
