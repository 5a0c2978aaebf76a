import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { finish, listed, picture, report, scenarioFile, selected, text, withPage } from "./support.js";

after(finish);

const APP = "scenarios/app-startup.toml";
const app = report("run", APP);

/** Clicks a chart at a share of its width, in a row counted from zero. */
async function clickChart(page, chart, share, row) {
  const canvas = page.locator(`${chart} canvas`);
  await canvas.click({ position: { x: share * (await canvas.boundingBox()).width, y: 22 + 18 * row + 9 } });
}

test("the first screen has the answer and the advice", () =>
  withPage(app, async (page) => {
    const summary = await text(page, "#summary");
    for (const fact of [
      "36.00 ms",
      "86.1%",
      "loading8.50 ms23.6%",
      "111.5 ms",
      "overcounts by 77.0%",
      "63.00 ms",
      "would save 19.00 ms",
    ]) {
      assert.ok(summary.includes(fact), `${fact} in ${summary}`);
    }
    const { y, height } = await page.locator("#summary").boundingBox();
    assert.ok(y + height < 720);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1280);
  }));

test("loading in no initializer has a row below the sums", () => {
  const file = scenarioFile({
    class: [{ name: "A", init: ["work 2ms"] }],
    thread: [{ name: "main", run: ["load 5ms A", "use A"] }],
  });
  return withPage(report("run", file), async (page) => {
    assert.match(await text(page, "#summary .totals"), /self2.00 ms.*outside5.00 ms/);
  });
});

test("the table searches, sorts and groups", () =>
  withPage(app, async (page) => {
    assert.equal((await listed(page))[0], "shop.Analytics");
    await page.fill("#search", "SHOP ui");
    assert.deepEqual(await listed(page), ["shop.ui.Checkout", "shop.ui.Theme", "shop.ui.HomeScreen"]);
    await page.click("#rows th button:text-is('class')");
    assert.deepEqual(await listed(page), ["shop.ui.Checkout", "shop.ui.HomeScreen", "shop.ui.Theme"]);
    await page.fill("#search", "nothing");
    assert.equal(await text(page, "#matches"), "No class matches");

    await page.fill("#search", "");
    await page.selectOption("#group", "source");
    await page.click("#rows th button:has-text('self')");
    await page.click("#rows th button:has-text('self')");
    assert.deepEqual(await listed(page), ["logging.jar", "json.jar", "app"]);
    await page.click("#rows .name[title='json.jar']");
    assert.deepEqual(await listed(page), ["json.Mapper"]);
    await page.click("#clear");
    await page.click("#bins button[aria-label^='10 ms to 30 ms']");
    assert.deepEqual(await listed(page), ["shop.data.Database", "shop.Analytics"]);
  }));

test("a class selected anywhere is selected everywhere, with its causes", () =>
  withPage(app, async (page) => {
    const before = [await picture(page, "#timeline"), await picture(page, "#icicle")];
    await page.click("#rows .name[title='log.Logger']");
    assert.notEqual(await picture(page, "#timeline"), before[0]);
    assert.notEqual(await picture(page, "#icicle"), before[1]);
    assert.match(
      await text(page, "#details .chain"),
      /main.*shop.Application.*shop.Traceable.*as an interface.*log.Logger/,
    );
    assert.match(await text(page, "#details"), /Waited for itThe thread analytics4.00 ms/);

    // Rows: the marks, main, Application, Config. The run takes 42 ms, and Config is open from 7 to 21.
    await clickChart(page, "#timeline", 15 / 42, 3);
    assert.equal(await selected(page), "shop.Config");
    assert.match(await text(page, "#rows [aria-selected=true]"), /^shop.Config/);
    // Of 69 ms of self time main has 33, then come the 24 of Analytics, whose own box is in the third row.
    await clickChart(page, "#icicle", 45 / 69, 2);
    assert.equal(await selected(page), "shop.Analytics");
    assert.match(await page.locator("#bins .holds").getAttribute("aria-label"), /^10 ms to 30 ms/);
    await page.click("#summary .link:has-text('Database')");
    assert.equal(await selected(page), "shop.data.Database");
  }));

test("the timeline zooms and pans by mouse", () =>
  withPage(app, async (page) => {
    const range = () => text(page, "#timeline .range");
    await page.click("#rows .name[title='json.Mapper']");
    await page.click("#timeline button:text-is('Selected')");
    assert.equal(await range(), "9.90 ms from 9.55 ms");
    const canvas = page.locator("#timeline canvas");
    await canvas.dragTo(canvas, { sourcePosition: { x: 100, y: 30 }, targetPosition: { x: 500, y: 30 } });
    assert.match(await range(), /^9.90 ms from [45]\./);
    assert.equal(await selected(page), "json.Mapper", "a drag is no click");
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -200);
    await page.waitForFunction(() =>
      document.querySelector("#timeline .range").textContent.startsWith("3.64 ms"),
    );
  }));

test("it works by keyboard", () =>
  withPage(app, async (page) => {
    await page.keyboard.type("/ui.");
    await page.keyboard.press("Enter");
    assert.equal(await selected(page), "shop.ui.Checkout");
    for (const key of ["Tab", "Tab", "ArrowDown"]) await page.keyboard.press(key);
    assert.equal(await selected(page), "shop.ui.Theme");
    await page.focus("#timeline .chart");
    for (const key of ["+", "ArrowLeft", "ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
    assert.equal(await text(page, "#timeline .range"), "21.00 ms from 0 ms");
  }));

test("the theme follows the system and the button", () =>
  withPage(
    app,
    async (page) => {
      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      const dark = await picture(page, "#timeline");
      assert.equal(await background(), "rgb(16, 19, 24)");
      await page.click("#theme");
      assert.equal(await background(), "rgb(244, 245, 247)");
      assert.notEqual(await picture(page, "#timeline"), dark);
    },
    { colorScheme: "dark" },
  ));

test("hostile names stay text", async () => {
  const names = ["<img src=x onerror=alert(1)>", "<!--<script>", "a\"b';\n\u001b[31m", "__proto__", "=1+1"];
  const closing = "</script><script>alert(1)</script>";
  const file = scenarioFile({
    name: closing,
    until: closing,
    class: names.map((name, at) => ({ name, source: closing, init: [`work ${9 - at}ms`] })),
    thread: [
      {
        name: closing,
        run: [...names.map((name) => `use ${JSON.stringify(name)} at ${closing}`), `mark ${closing}`],
      },
    ],
  });
  const bare = scenarioFile({ until: closing, thread: [{ name: "main", run: [`mark ${closing}`] }] });
  for (const html of [report("run", file), report("diff", bare, file)]) {
    assert.ok(!readFileSync(html, "utf8").includes(closing));
    await withPage(html, async (page) => {
      assert.deepEqual(await listed(page), names);
      assert.ok((await text(page, "#details")).includes(`The thread ${closing}`));
      await page.selectOption("#group", "source");
      assert.deepEqual(await listed(page), [closing]);
      assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
    });
  }
});

test("a deadlock comes first", () =>
  withPage(report("run", "scenarios/deadlock.toml"), async (page) => {
    assert.match(
      await text(page, "#summary .card"),
      /^Deadlock at 2.00 ms.*mainthe class gen.ClassNameworker/,
    );
  }));

test("a what-if and a diff show before and after", async () => {
  await withPage(report("run", APP, "--scale", "Mapper=0.5"), async (page) => {
    assert.match(await text(page, "#summary"), /saves 4.50 ms.*31.50 ms.*Before: 36.00 ms/);
    await page.click("#rows .name[title='json.Mapper']");
    assert.match(await text(page, "#details"), /After.*inclusive9.00 ms4.50 ms/);
    await page.click("#sides button:text-is('Before')");
    assert.match(await text(page, "#details"), /json.MapperBefore.*inclusive9.00 ms4.50 ms/);
  });
  await withPage(
    report("diff", "scenarios/contention.toml", "scenarios/deep-hierarchy.toml"),
    async (page) => {
      assert.match(await text(page, "#summary"), /^Regressed.*startup8.00 ms10.00 ms\+2.00 ms/);
      await page.click("#summary .link:has-text('Registry')");
      assert.equal(await text(page, "#sides [aria-pressed=true]"), "Before");
    },
  );
});

test("an empty run and a compressed one open", async () => {
  await withPage(report("run", scenarioFile({ thread: [{ name: "main", run: [] }] })), async (page) => {
    assert.equal(await text(page, "#details"), "This run initializes no class.");
  });
  const chain = Array.from({ length: 20000 }, (_, n) => ({
    name: `C${n}`,
    extends: n ? `C${n - 1}` : null,
    init: [`work ${n + 1}ns`],
  }));
  const html = report(
    "run",
    scenarioFile({ class: chain, thread: [{ name: "main", run: ["use C19999"] }] }),
    "--scale",
    "C0=1",
  );
  assert.ok(readFileSync(html, "utf8").includes('type="application/gzip"'));
  await withPage(html, async (page) => {
    assert.equal(await text(page, "#matches"), "20,000 classes, 200.0 ms self");
    await page.focus("#rows");
    await page.keyboard.press("End");
    assert.equal(await selected(page), "C0");
    assert.match(await text(page, "#rows [aria-selected=true]"), /^C0/);
  });
});
