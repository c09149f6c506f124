// Prints how long a report takes to open, and the slowest of some filters and sorts. node speed.cjs CHROMIUM FILE
const { withReport } = require('./open.cjs');

withReport(process.argv[2], process.argv[3], (page) => page.evaluate(async () => {
  const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  async function timed(action) {
    const began = performance.now();
    action();
    await painted();
    return performance.now() - began;
  }
  await painted();
  const speed = { openMS: performance.now(), count: document.getElementById('count').textContent, filterMS: 0, sortMS: 0 };
  for (const [name, value] of [['search', 's'], ['search', 's12'], ['search', ''], ['result', 'blocked'], ['result', '']]) {
    const input = Object.assign(document.querySelector(`[name=${name}]`), { value });
    speed.filterMS = Math.max(speed.filterMS, await timed(() => input.dispatchEvent(new Event('input', { bubbles: true }))));
  }
  for (const button of document.querySelectorAll('#table th button')) speed.sortMS = Math.max(speed.sortMS, await timed(() => button.click()));
  return speed;
}));
