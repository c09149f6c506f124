// Searches a report's table, saves the matches as urls.csv, and prints what it saw. node search.cjs CHROMIUM FILE SEARCH
const { withReport } = require('./open.cjs');

const [chromium, file, search] = process.argv.slice(2);
withReport(chromium, file, async (page, faults) => {
  const texts = (selector) => page.locator(selector).allTextContents();
  const rows = await page.locator('#table tbody tr').count();
  await page.fill('[name=search]', search);
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#save')]);
  await download.saveAs('urls.csv');
  if (await page.locator('img, iframe, a:not([href^="#"]), script:not([id])').count() !== 1) faults.push('an element was injected');
  return {
    rows, headline: await page.textContent('h1'), changes: await texts('#changes h3'), found: await texts('#table td.first'),
    commands: await texts('#findings .command code'), text: await page.textContent('#findings'),
  };
});
