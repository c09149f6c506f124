// Returns what a visitor sees of the page: its text, how many elements are drawn, their styles, and when it loaded.
(() => {
  /** @type {(text: string) => string} */
  const wellFormed = (text) => new TextDecoder().decode(new TextEncoder().encode(text));
  const drawn = [...document.querySelectorAll('body, body *')].slice(0, 2000).filter((e) => e.getClientRects().length);
  const styles = drawn.map((e) => {
    const s = getComputedStyle(e);
    return [s.display, s.position, s.color, s.backgroundColor, s.fontFamily, s.fontSize, s.margin, s.padding].join();
  });
  return {
    text: wellFormed((document.body?.innerText ?? '').slice(0, 100000)),
    elements: drawn.length,
    styles: wellFormed([...new Set(styles)].sort().join(';')),
    load_ms: performance.getEntriesByType('navigation')[0]?.duration || performance.now(),
  };
})();
