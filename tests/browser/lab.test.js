import assert from "node:assert/strict";
import { request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  openLesson,
  openPage,
  readCsv,
  runScenario,
  setSeekBar,
  startBrowser,
  startLab,
  temporaryDirectory,
  waitUntilIdle,
} from "./support.js";

const SEEK_BAR_MAX = 2000;

const [browser, lab] = await Promise.all([startBrowser(), startLab()]);
after(() => Promise.all([browser.close(), lab.stop()]));

const getPanel = (page, index = 0) => page.locator(".panel").nth(index);

function readStatistic(page, name, index = 0) {
  return getPanel(page, index).locator(`dt:text-is("${name}") + dd`).textContent();
}

async function pressKey(page, key) {
  await page.keyboard.press(key);
  await waitUntilIdle(page);
}

async function seekToTime(page, milliseconds) {
  await setSeekBar(page, SEEK_BAR_MAX);
  const endMilliseconds = parseFloat(await page.textContent("#time")) * 1000;
  await setSeekBar(page, Math.round((SEEK_BAR_MAX * milliseconds) / endMilliseconds));
}

async function readFinalStatus(page, index = 0) {
  await setSeekBar(page, SEEK_BAR_MAX);
  return getPanel(page, index).locator(".status").textContent();
}

test("each lesson opens with its shortcut key and hides its answer", async () => {
  const page = await openLesson(browser, lab.url, 1);
  const titles = new Set();
  for (const key of "123456") {
    await pressKey(page, key);
    titles.add(await page.textContent("h1"));
    assert.match(await page.textContent("#question"), /\?/);
    assert.equal(await page.isVisible("#answer > span"), false);
    await page.click("#answer summary");
    assert.ok(await page.isVisible("#answer > span"));
    assert.ok(await getPanel(page).locator(".landscape").isVisible());
  }
  assert.equal(titles.size, 6);
  assert.deepEqual(page.errors, []);
});

test("messages match the highlighted rule line, and keys play, step and rewind", async () => {
  const page = await openLesson(browser, lab.url, 3);
  for (const [time, line, yCount, xCount] of [
    [10, "g = grad(x)", 0, 0],
    [45, "y = mix(y + g - g_prev)", 10, 0],
    [95, "x = mix(x - step * y)", 0, 10],
  ]) {
    await seekToTime(page, time);
    assert.equal(await getPanel(page).locator(".source .active").textContent(), line);
    assert.deepEqual(
      [await page.locator(".message.y").count(), await page.locator(".message.x").count()],
      [yCount, xCount],
    );
  }
  await page.click("#rewind");
  await pressKey(page, "End");
  await pressKey(page, "Home");
  await pressKey(page, "ArrowRight");
  await page.waitForSelector("#time:text-is('70 ms')");
  await pressKey(page, "ArrowRight");
  await page.waitForSelector("#time:text-is('120 ms')");
  assert.deepEqual(
    [await readStatistic(page, "iterations"), await readStatistic(page, "rounds")],
    ["1", "2"],
  );
  assert.equal(await readStatistic(page, "mean y"), await readStatistic(page, "mean g"));
  await pressKey(page, "ArrowLeft");
  assert.equal(await page.textContent("#time"), "70 ms");

  await pressKey(page, " ");
  await page.waitForSelector(".message.y");
  await pressKey(page, " ");
  const pausedTime = await page.textContent("#time");
  await waitUntilIdle(page);
  assert.equal(await page.textContent("#time"), pausedTime);
  assert.deepEqual(page.errors, []);
});

test("a dropped message is retransmitted and delays the barrier", async () => {
  const page = await openLesson(browser, lab.url, 3);
  assert.equal(await readFinalStatus(page), "finished at 4.80 s");
  await seekToTime(page, 60);
  await page.getByLabel("Drop y from agent 1 to agent 0").click();
  await waitUntilIdle(page);
  assert.equal(await page.locator(".message.lost").count(), 1);
  await seekToTime(page, 195);
  assert.equal(await page.locator(".message.retransmission").count(), 1);
  assert.equal(
    await page.textContent(".status"),
    "agent 0 waits for y from agent 1 · 4 at the barrier",
  );
  assert.equal(await readFinalStatus(page), "finished at 4.95 s");

  await seekToTime(page, 60);
  await page.getByLabel("Restore y from agent 1 to agent 0").focus();
  await pressKey(page, "Enter");
  assert.equal(
    await page.locator(":focus").getAttribute("aria-label"),
    "Drop y from agent 1 to agent 0",
  );
  assert.equal(await readFinalStatus(page), "finished at 4.80 s");
  assert.deepEqual(page.errors, []);
});

test("clicks cut and restore a link and make an agent a straggler", async () => {
  const page = await openLesson(browser, lab.url, 3);
  const link = page.getByLabel("Cut or restore the link from agent 2 to agent 3");
  await link.dispatchEvent("pointerdown");
  await waitUntilIdle(page);
  assert.match(await readFinalStatus(page), /^stalled/);
  assert.match(await page.textContent("#warnings"), /agent [23] to agent [23]/);
  await link.focus();
  await pressKey(page, "Enter");
  assert.match(await readFinalStatus(page), /^finished/);

  await pressKey(page, "3");
  await page.getByLabel("Slow down agent 4").click();
  await waitUntilIdle(page);
  assert.equal(await readFinalStatus(page), "finished at 10.40 s"); // 40 × (8 × 20 + 2 × 50) ms
  assert.deepEqual(page.errors, []);
});

test("each control reruns the scenario, and the saved scenario and replay reproduce the run", async () => {
  const page = await openLesson(browser, lab.url, 2);
  const previousStates = new Set([await readFinalStatus(page, 1)]);
  for (const changeControl of [
    () => page.selectOption("#topology", "grid"),
    ...[
      "agents",
      "heterogeneity",
      "noise",
      "latency",
      "jitter",
      "loss",
      "compute",
      "iterations",
      "seed",
    ].map((id) => () => page.press(`#${id}`, "ArrowRight")),
    () => page.selectOption("#sync", "local"),
    () => getPanel(page, 1).locator(".kind").selectOption("diging"),
    () => getPanel(page, 1).locator(".step-slider").press("ArrowLeft"),
    () => getPanel(page, 1).locator(".recovery").selectOption("zero"),
  ]) {
    await changeControl();
    await waitUntilIdle(page);
    await setSeekBar(page, 100);
    const initialText = await getPanel(page, 1).locator(".network").textContent();
    const state = `${initialText} ${await readFinalStatus(page, 1)}`;
    assert.ok(!previousStates.has(state), String(changeControl));
    previousStates.add(state);
  }

  const savedPaths = [];
  for (const button of ["#save-scenario", "#save-replay"]) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
    savedPaths.push(join(temporaryDirectory, download.suggestedFilename()));
    await download.saveAs(savedPaths.at(-1));
  }
  const rows = readCsv(join(runScenario(savedPaths[0]), "summary.csv"));
  assert.equal(await readFinalStatus(page, 1), `finished at ${(+rows[1].time).toFixed(2)} s`);
  const replayPage = await openPage(browser, pathToFileURL(savedPaths[1]).href, { offline: true });
  await replayPage.waitForSelector(".agent");
  assert.equal(await readFinalStatus(replayPage, 1), await readFinalStatus(page, 1));
  assert.equal(await readStatistic(replayPage, "msd", 1), await readStatistic(page, "msd", 1));
  assert.ok(await replayPage.isDisabled("#noise"));
  assert.deepEqual([...page.errors, ...replayPage.errors], []);
});

test("the editor reports an invalid rule, and a rejected change keeps the previous run", async () => {
  const page = await openLesson(browser, lab.url, 3);
  await page.click("button:text-is('Compare') >> visible=true");
  await waitUntilIdle(page);
  await getPanel(page, 1).locator(".edit").click();
  await page.fill("textarea", "name: <b>mine</b>\nupdate: |\n  x = mix(x - step * grad(z))\n");
  await pressKey(page, "Control+Enter");
  assert.match(await page.textContent("#editor-error"), /rule.*:3.*'z'/);
  await page.fill("textarea", "name: <b>mine</b>\nupdate: |\n  x = mix(x - step * grad(x), 3)\n");
  await page.click("#apply");
  await waitUntilIdle(page);
  assert.equal(await readFinalStatus(page, 1), "finished at 6.80 s"); // 40 × (20 + 3 × 50) ms
  assert.equal(
    await getPanel(page, 1).locator(".kind :checked").textContent(),
    "<b>mine</b> (edited)",
  );

  await getPanel(page).locator(".kind").selectOption("exact_diffusion");
  await page.selectOption("#topology", "directed_ring");
  await waitUntilIdle(page);
  assert.match(await page.textContent("#error"), /^Change rejected: .*symmetric/);
  assert.equal(await page.inputValue("#topology"), "ring");
  assert.deepEqual(page.errors, []);
});

test("the page fits a 1280 × 720 viewport without scrolling", async () => {
  const page = await openLesson(browser, lab.url, 6, { viewport: { width: 1280, height: 720 } });
  const measureOverflow = (element) => [
    element.scrollWidth - element.clientWidth,
    element.scrollHeight - element.clientHeight,
  ];
  for (const selector of ["html", "article"])
    assert.deepEqual(await page.locator(selector).evaluate(measureOverflow), [0, 0]);
});

test("the server rejects a foreign Host or Origin and oversized requests", async () => {
  const requestStatus = (headers, body = '{"lesson": 0}') =>
    new Promise((resolve, reject) => {
      const options = {
        method: "POST",
        headers: { "Content-Type": "application/json", ...headers },
      };
      request(`${lab.url}run`, options, (response) => resolve(response.resume().statusCode))
        .on("error", reject)
        .end(body);
    });
  assert.equal(await requestStatus({ Host: "site.example" }), 403);
  assert.equal(await requestStatus({ Origin: "http://site.example" }), 403);
  assert.equal(await requestStatus({}, " ".repeat(70_000)), 413);
  assert.equal(await requestStatus({ Cookie: "a".repeat(9000) }), 413);
  assert.equal(await requestStatus({}), 200);
});
