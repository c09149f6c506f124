// Uses the page of the fixture's upgrade by keyboard alone. node keyboard.cjs CHROMIUM FILE
const assert = require('node:assert/strict');
const { withReport } = require('./open.cjs');

withReport(process.argv[2], process.argv[3], async (page) => {
  const { keyboard } = page;
  async function tabTo(selector, key = 'Tab') {
    for (let presses = 0; presses < 200; presses++) {
      await keyboard.press(key);
      const outline = await page.evaluate((wanted) => document.activeElement.matches(wanted) && getComputedStyle(document.activeElement).outlineStyle, selector);
      if (outline) return assert.notEqual(outline, 'none', `${selector} does not show its focus`);
    }
    assert.fail(`${key} does not reach ${selector}`);
  }
  // The filters that are shown and the rows must agree, whatever led there.
  async function shows(count, filters, firstURL) {
    await page.waitForFunction((text) => document.getElementById('count').textContent.startsWith(text), count);
    const chosen = await page.evaluate(() => Object.fromEntries([...new FormData(document.getElementById('filters'))].filter(([, value]) => value)));
    assert.deepEqual(chosen, filters);
    if (firstURL) assert.equal(await page.evaluate(() => document.querySelector('#table td.first').firstChild.textContent), firstURL);
  }
  const clipboard = async () => {
    await page.waitForFunction(() => document.activeElement.textContent === 'Copied');
    return page.evaluate(() => navigator.clipboard.readText());
  };

  await tabTo('#top a');
  await keyboard.press('Enter');
  await page.waitForFunction(() => document.activeElement.matches('.card[open] summary'));
  await tabTo('button.copy');
  await keyboard.press('Enter');
  assert.match(await clipboard(), /^pure check 'https:\/\/wiki3.test\/'/);

  const blocked = { finding: 'blocked (policy), fail' };
  await tabTo('.card a');
  await keyboard.press('Enter');
  await shows('1–3 of 3 ', blocked, 'https://wiki3.test/');
  await tabTo('[name=search]');
  await keyboard.type('WIKI1');
  await shows('1–1 of 1 ', { ...blocked, search: 'WIKI1' }, 'https://wiki11.test/');
  await page.goBack();
  await shows('1–3 of 3 ', blocked);
  await page.goForward();
  await page.reload();
  await shows('1–1 of 1 ', { ...blocked, search: 'WIKI1' }, 'https://wiki11.test/');
  await tabTo('#copy');
  await keyboard.press('Enter');
  assert.equal(await clipboard(), 'https://wiki11.test/\n');

  await tabTo('#clear', 'Shift+Tab');
  await keyboard.press('Space');
  await shows('1–50 of 400', {}, 'https://mail0.test/');
  await tabTo('[name=change]', 'Shift+Tab');
  await keyboard.type('byp');
  await shows('1–50 of 273 ', { change: 'bypassed, worse' });
  await tabTo('#table th button');
  await keyboard.press('Enter');
  await shows('1–50 of 273 ', { change: 'bypassed, worse' }, 'https://daily398.test/');
  await tabTo('#next');
  await keyboard.press('Enter');
  await shows('51–100 of 273 ', { change: 'bypassed, worse' });

  const address = page.url();
  await page.goto('about:blank');
  await page.goBack();
  assert.equal(page.url(), address);
  await shows('51–100 of 273 ', { change: 'bypassed, worse' });
  await page.evaluate(() => { location.hash = '#urls?result=unheard+of&page=x&sort=y'; });
  await shows('None that match', { result: 'unheard of' });
});
