// Makes reports with the built binary, and opens them in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const workspace = fileURLToPath(new URL("../../..", import.meta.url));
const clinit = process.env.CLINIT ?? join(workspace, "target/debug/clinit");
const folder = mkdtempSync(join(tmpdir(), "clinit-page-"));
let files = 0;

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-gpu"],
});

export async function finish() {
  await browser.close();
  rmSync(folder, { recursive: true });
}

export function scenarioFile(scenario) {
  const file = join(folder, `${files++}.json`);
  writeFileSync(file, JSON.stringify({ version: 1, ...scenario }));
  return file;
}

export function report(...args) {
  const file = join(folder, `${files++}.html`);
  const { status, stderr } = spawnSync(clinit, [...args, "-o", file], { cwd: workspace, encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return file;
}

/** Runs `use` on the open page, and fails if the page logs an error or asks for anything but itself. */
export async function withPage(file, use, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const [url, problems] = [pathToFileURL(file).href, []];
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && problems.push(`a request: ${request.url()}`));
  await page.goto(url);
  await page.waitForSelector("body[data-ready]");
  await painted(page);
  const result = await use(page);
  await painted(page);
  await page.close();
  assert.deepEqual(problems, []);
  return result;
}

export function painted(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export const text = (page, selector) => page.locator(selector).first().textContent();
export const listed = (page) =>
  page.locator("#rows .name").evaluateAll((names) => names.map((name) => name.title));
export const selected = (page) => text(page, "#details h2");

export async function picture(page, chart) {
  await painted(page);
  return page.locator(`${chart} canvas`).evaluate((canvas) => canvas.toDataURL());
}
