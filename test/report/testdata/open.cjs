// Opens a report in Chromium, and notes every error, dialog and request that it causes.
const { chromium } = require('playwright-core');

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 844 };

/** Runs use(page), and prints what it returns, with the faults, as JSON. */
async function withReport(executablePath, file, use) {
  const browser = await chromium.launch({ executablePath });
  try {
    const context = await browser.newContext({ viewport: DESKTOP, permissions: ['clipboard-read', 'clipboard-write'] });
    const page = await context.newPage();
    const faults = [];
    page.setDefaultTimeout(60000);
    page.on('console', (message) => faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on('request', (request) => request.url().startsWith(`file://${file}`) || faults.push(request.url()));
    await page.goto(`file://${file}`);
    console.log(JSON.stringify({ ...await use(page, faults), faults }));
  } finally {
    await browser.close();
  }
}

module.exports = { withReport, DESKTOP, PHONE };
