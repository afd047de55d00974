import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const sourceRoot = fileURLToPath(new URL("../..", import.meta.url));
export const temporaryDirectory = mkdtempSync(join(tmpdir(), "meshgrad-"));
process.on("exit", () => rmSync(temporaryDirectory, { recursive: true, force: true }));
const program = resolve(sourceRoot, process.env.MESHGRAD ?? "build/meshgrad");

export const LARGE_SWEEP = `trials: 2
topology: {kind: ring, nodes: 4}
network: {latency: 1ms, loss: 1%}
problem: {kind: quadratic, noise: 0.1}
algorithms: [{kind: gt_dsgd}, {kind: dsgd}]
stop: {iterations: 30}
sweep:
  algorithms.*.step: {from: 0.01, to: 0.5, points: 50, scale: log}
  problem.heterogeneity: {from: 0, to: 4.9, points: 50}
`;

export function runMeshgrad(...args) {
  return execFileSync(program, args, { cwd: temporaryDirectory, encoding: "utf8" });
}

/** Runs `scenario` with `overrides` as --set options, and returns the output directory. */
export function runScenario(scenario, ...overrides) {
  const directory = mkdtempSync(join(temporaryDirectory, "out-"));
  const options = overrides.flatMap((override) => ["--set", override]);
  runMeshgrad("run", resolve(sourceRoot, scenario), "--out", directory, ...options);
  return directory;
}

/** Returns one object per row. Quoted fields are not supported. */
export function readCsv(path) {
  const [names, ...rows] = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  return rows.map((cells) => Object.fromEntries(names.map((name, j) => [name, cells[j]])));
}

export async function startLab() {
  const server = spawn(program, ["lab", "--port", "0"], {
    cwd: temporaryDirectory,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [banner] = await once(server.stdout, "data");
  return { url: String(banner).match(/http:\S+\//)[0], stop: () => server.kill() };
}

export function startBrowser() {
  const directories = process.env.PATH.split(delimiter);
  const executablePath =
    process.env.CHROMIUM ??
    directories.map((directory) => join(directory, "chromium")).find(existsSync);
  if (!executablePath) throw new Error("Install chromium, or set CHROMIUM to a browser's path.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** `page.errors` collects script errors and requests for any URL outside `url`. */
export async function openPage(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, ...options });
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(error.message));
  page.on("console", (message) => {
    const isRejectedInput = message.text().includes("status of 400");
    if (message.type() === "error" && !isRejectedInput) page.errors.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(url) && !/^(data|blob):/.test(request.url()))
      page.errors.push(request.url());
  });
  await page.goto(url);
  return page;
}

/** Waits until no request is pending and the page has drawn its next frame. */
export async function waitUntilIdle(page) {
  await page.waitForSelector("body:not([aria-busy=true])");
  await page.evaluate(
    () => new Promise((onDrawn) => requestAnimationFrame(() => requestAnimationFrame(onDrawn))),
  );
}

export async function setSeekBar(page, position) {
  await page.fill("#seek-bar", String(position));
  await waitUntilIdle(page);
}

export async function openLesson(browser, url, lesson, options) {
  const page = await openPage(browser, url, options);
  await page.waitForSelector(".agent");
  await page.click(`#lesson-${lesson}`);
  await waitUntilIdle(page);
  return page;
}
