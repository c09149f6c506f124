// Checks a report at two widths, light and dark, with axe-core. node looks.cjs CHROMIUM FILE [PICTURES]
const axe = require('axe-core');
const { withReport, DESKTOP, PHONE } = require('./open.cjs');

const [chromium, file, pictures] = process.argv.slice(2);
withReport(chromium, file, async (page, faults) => {
  await page.evaluate(axe.source);
  const backgrounds = new Set();
  for (const [name, viewport, media] of [
    ['desktop-light', DESKTOP, { colorScheme: 'light' }],
    ['desktop-dark', DESKTOP, { colorScheme: 'dark' }],
    ['phone-light', PHONE, { colorScheme: 'light' }],
    ['phone-dark', PHONE, { colorScheme: 'dark' }],
    ['desktop-contrast', DESKTOP, { colorScheme: 'dark', forcedColors: 'active', contrast: 'more' }],
  ]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia(media);
    if (pictures) {
      await page.screenshot({ path: `${pictures}-${name}.png` });
      await page.screenshot({ path: `${pictures}-${name}-whole.png`, fullPage: true });
    }
    const seen = await page.evaluate(async (forced) => {
      const closed = [...document.querySelectorAll('details:not([open])')];
      closed.forEach((details) => { details.open = true; });
      const alike = ['#table tbody tr:nth-child(n+11)']; // more rows of the same kinds only take time
      // axe-core reads the page's own colours, which the system's replace when they are forced.
      const { violations } = forced ? { violations: [] } : await window.axe.run({ exclude: alike }, { resultTypes: ['violations'] });
      const width = document.documentElement.scrollWidth;
      closed.forEach((details) => { details.open = false; });
      return {
        violations: violations.map(({ id, nodes }) => `${id} at ${nodes[0].html}`), width,
        background: getComputedStyle(document.body).backgroundColor,
        verdictEnds: document.getElementById('verdict').getBoundingClientRect().bottom,
      };
    }, Boolean(media.forcedColors));
    faults.push(...seen.violations.map((text) => `${name}: ${text}`));
    if (seen.width > viewport.width) faults.push(`${name}: the page is ${seen.width} px wide`);
    if (seen.verdictEnds > viewport.height) faults.push(`${name}: the verdict is not on the first screen`);
    backgrounds.add(seen.background);
  }
  if (backgrounds.size !== 3) faults.push(`the backgrounds are ${[...backgrounds]}`);

  await page.emulateMedia({ forcedColors: 'none', contrast: 'no-preference' });
  await page.evaluate(() => addEventListener('beforeprint', () => {
    window.printed = [document.querySelectorAll('details:not([open])').length, document.querySelectorAll('#table tbody tr').length];
  }));
  await page.pdf({ path: pictures && `${pictures}.pdf`, format: 'A4' });
  const [closed, printedRows] = await page.evaluate(() => window.printed);
  if (closed) faults.push(`${closed} cards are printed closed`);
  return { printedRows };
});
