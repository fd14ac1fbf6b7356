import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { until } from '../support/harness.ts';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);
let browser;

beforeAll(async () => {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] });
});
afterAll(() => browser?.close());

/** A page that fails its test on any script error, any breach of its policy, and any request to another host. */
export async function visit(url, options = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

export const rows = (page, label) =>
  page
    .locator(`table[aria-label="${label}"] tbody tr`)
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

/**
 * Checks that the page fits a desk's screen and a phone's, one light and one dark, and gives its height on the phone.
 * With LOBBYRING_SCREENSHOTS set to a directory, it leaves pictures of all four there.
 */
export async function fits(page, name) {
  const pictures = process.env.LOBBYRING_SCREENSHOTS;
  const looks = [
    [1200, 'light'],
    ...(pictures
      ? [
          [1200, 'dark'],
          [360, 'light'],
        ]
      : []),
    [360, 'dark'],
  ];
  for (const [width, colorScheme] of looks) {
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    // Charts are drawn again for the new width.
    await until(async () => (await page.evaluate('document.documentElement.scrollWidth')) === width);
    if (pictures)
      await page.screenshot({ path: join(pictures, `${name}-${width}-${colorScheme}.png`), fullPage: true });
  }
  return page.evaluate('document.documentElement.scrollHeight');
}

/** How many separate pieces the line of players has. */
export const pieces = async (page) =>
  (await page.locator('.chart[aria-label^="Players"] [aria-label=line] path').last().getAttribute('d')).split('M')
    .length - 1;
