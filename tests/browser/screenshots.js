// Regenerates the images in docs/images: npm run screenshots
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import {
  openLesson,
  openPage,
  runScenario,
  setSeekBar,
  sourceRoot,
  startBrowser,
  startLab,
  waitUntilIdle,
} from "./support.js";

const getImagePath = (name) => join(sourceRoot, "docs/images", name);
const [browser, lab] = await Promise.all([startBrowser(), startLab()]);

const quickstart = pathToFileURL(join(runScenario("scenarios/quickstart.yaml"), "report.html"));
const report = await openPage(browser, quickstart.href, {
  viewport: { width: 1200, height: 1000 },
});
await report.click("#x-axis >> text=seconds");
await report.mouse.move(0, 0);
await report.screenshot({ path: getImagePath("report.png") });

const page = await openLesson(browser, lab.url, 4);
for (const [id, key] of [
  ["agents", "ArrowLeft"],
  ["jitter", "ArrowRight"],
  ["jitter", "ArrowRight"],
])
  await page.press(`#${id}`, key);
await page.selectOption("#topology", "ring");
await page.fill("#loss", "3");
await waitUntilIdle(page);
// Seek past the first iterations, to the first position that shows a lost message.
const lostMessages = page.locator(".panel:first-child .message.lost");
for (let position = 80; (await lostMessages.count()) === 0; ++position) {
  await setSeekBar(page, position);
}
await page.click("h1");
await page.waitForTimeout(600);
await page.screenshot({ path: getImagePath("lab.png") });
await browser.close();
lab.stop();

for (const [study, figure, name] of [
  ["second-round", "winners", "second-round"],
  ["recovery", "point-1/msd-by-seconds", "recovery"],
  ["topologies", "time_to_target-over-topology", "topologies"],
]) {
  copyFileSync(
    join(runScenario(`scenarios/studies/${study}.yaml`), `figures/${figure}.svg`),
    getImagePath(`${name}.svg`),
  );
}
