// Measures the latency of the lab's controls and the load time of large reports: npm run bench
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  LARGE_SWEEP,
  openLesson,
  openPage,
  runMeshgrad,
  runScenario,
  startBrowser,
  startLab,
  temporaryDirectory,
  waitUntilIdle,
} from "./support.js";

const [browser, lab] = await Promise.all([startBrowser(), startLab()]);

/** Runs in the page. Resolves to the milliseconds from a slider event to the new run's frame. */
function measureRerunLatency(position) {
  return new Promise((resolve) => {
    const slider = document.querySelector("#noise");
    const observer = new MutationObserver(() => {
      if (document.body.ariaBusy === "true") return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - startTime));
    });
    observer.observe(document.body, { attributes: true });
    const startTime = performance.now();
    slider.value = position;
    slider.dispatchEvent(new Event("input"));
  });
}

for (const lesson of [1, 2, 3, 4, 5, 6]) {
  const page = await openLesson(browser, lab.url, lesson);
  const times = [];
  for (let sample = 0; sample < 21; ++sample) {
    times.push(await page.evaluate(measureRerunLatency, sample % 3));
    await waitUntilIdle(page);
  }
  times.sort((a, b) => a - b);
  console.log(
    `lesson ${lesson}: median rerun latency ${times[10].toFixed(0)} ms, maximum ${times[20].toFixed(0)} ms`,
  );
  await page.close();
}
lab.stop();

writeFileSync(join(temporaryDirectory, "large.yaml"), LARGE_SWEEP);
for (const [name, ...scenario] of [
  ["quickstart", "scenarios/quickstart.yaml"],
  ["10,000 runs at one point", "scenarios/quickstart.yaml", "trials=5000"],
  ["10,000 runs at 2,500 points", join(temporaryDirectory, "large.yaml"), "stop.iterations=200"],
]) {
  const directory = runScenario(...scenario);
  const startTime = performance.now();
  runMeshgrad("report", directory);
  const renderTime = performance.now() - startTime;
  const reportPath = join(directory, "report.html");
  const page = await openPage(browser, pathToFileURL(reportPath).href);
  await waitUntilIdle(page);
  const loadTime = await page.evaluate(() => performance.now());
  const sizes = [join(directory, "metrics.csv"), reportPath].map((path) =>
    (statSync(path).size / 1e6).toFixed(1),
  );
  console.log(
    `${name}: ${sizes[0]} MB of metrics rendered in ${renderTime.toFixed(0)} ms; ${sizes[1]} MB loads in ${loadTime.toFixed(0)} ms`,
  );
  await page.close();
}
await browser.close();
