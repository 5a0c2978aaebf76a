import assert from "node:assert/strict";
import { after, test } from "node:test";
import { finish, report, selected, text, withPage } from "./support.js";

after(finish);

const whatIf = report("run", "scenarios/app-startup.toml", "--scale", "Mapper=0.5");
const view = async (page) => [
  await selected(page),
  await text(page, "#sides [aria-pressed=true]"),
  await text(page, "#timeline .range"),
];
const WHOLE = "Ctrl + wheel zooms, dragging pans";

async function open(page, hash) {
  await page.evaluate((hash) => (location.hash = hash), hash);
  await page.reload();
  await page.waitForSelector("body[data-ready]");
}

test("the address holds the class, the side and the zoom, and Back undoes each choice", () =>
  withPage(whatIf, async (page) => {
    assert.deepEqual(await view(page), ["json.Mapper", "After", WHOLE], "it leads to the changed class");
    await page.click("#rows .name[title='shop.Config']");
    await page.click("#sides button:text-is('Before')");
    await page.click("#timeline button:text-is('Selected')");
    await page.waitForURL(/#class=shop.Config&side=before&timeline=6300000-21700000$/);

    await page.reload();
    await page.waitForSelector("body[data-ready]");
    assert.deepEqual(await view(page), ["shop.Config", "Before", "15.40 ms from 6.30 ms"]);
    await page.goBack();
    assert.deepEqual(await view(page), ["shop.Config", "After", WHOLE]);
    await page.goBack();
    assert.deepEqual(await view(page), ["json.Mapper", "After", WHOLE]);
    await page.goForward();
    assert.equal(await selected(page), "shop.Config");
  }));

test("a link that fits nothing shows the whole run", () =>
  withPage(whatIf, async (page) => {
    await open(page, "class=%3Cb%3E%&side=__proto__&timeline=9-x&tree=1e999-0");
    assert.deepEqual(await view(page), ["shop.data.Database", "After", WHOLE]);
  }));
