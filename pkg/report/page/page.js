'use strict';
// The table of URLs, and the page's buttons. The address holds the table's whole state, so Back, a reload and
// a link all show the same rows. Only one page of rows is ever in the document, and cells are set as text.

/** @typedef {[number, string, string, number, number, number, number, number, number | null, number[]]} StoredRow */
/**
 * @typedef {object} Row
 * @property {number} rank @property {string} url @property {string} title @property {string} category
 * @property {number} requests @property {number} people @property {string} result @property {string} decryption
 * @property {number | null} added_ms @property {number | null} plan_percent
 * @property {string[]} finding @property {string[]} change
 * @property {string} searched the URL and the title, in lower case
 */
/** @typedef {'rank' | 'url' | 'category' | 'requests' | 'people' | 'result' | 'decryption' | 'added_ms' | 'plan_percent'} Key */
/** @typedef {{key: Key, name: string, numeric?: boolean}} Column */

const PAGE_ROWS = 50;
const PRINTED_ROWS = 500;
const FILTERS = /** @type {const} */ (['result', 'finding', 'change', 'decryption', 'category']);
/** @type {Column[]} */
const COLUMNS = [
  { key: 'rank', name: '#', numeric: true },
  { key: 'url', name: 'URL' },
  { key: 'result', name: 'Result' },
  { key: 'decryption', name: 'Decryption' },
  { key: 'category', name: 'Category' },
  { key: 'people', name: 'People', numeric: true },
  { key: 'requests', name: 'Requests', numeric: true },
  { key: 'added_ms', name: 'Added ms', numeric: true },
  { key: 'plan_percent', name: '% of plan', numeric: true },
];
const CSV_COLUMNS = /** @type {const} */ ([
  'rank', 'url', 'title', 'result', 'finding', 'change', 'decryption', 'category', 'people', 'requests', 'added_ms', 'plan_percent',
]);
const numbers = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (document.querySelector(`#filters [name=${name}]`));
const stateInAddress = () => new URLSearchParams(location.hash.split('?')[1]);

/** @param {string} tag @param {string} text @param {string} [className] */
function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** @returns {Row[]} by rank; those without one come last, in the order of the input */
function readRows() {
  /** @type {{words: string[], weights: number[], changes: Record<string, number[]>}} */
  const { words, weights, changes } = JSON.parse(String(byId('shared').textContent));
  /** @type {StoredRow[]} */
  const stored = JSON.parse(String(byId('rows').textContent));
  /** @type {Row[]} */
  const rows = stored.map((cells, i) => ({
    rank: cells[0] || stored.length + 1e9, url: cells[1], title: cells[2], category: words[cells[3]],
    requests: cells[4], people: cells[5], result: words[cells[6]], decryption: words[cells[7]], added_ms: cells[8],
    plan_percent: weights[i] >= 0 ? weights[i] : null, finding: cells[9].map((word) => words[word]), change: [],
    searched: `${cells[1]} ${cells[2]}`.toLowerCase(),
  }));
  for (const [label, changed] of Object.entries(changes)) changed.forEach((i) => rows[i].change.push(label));
  rows.sort((a, b) => a.rank - b.rank).forEach((row, i) => { row.rank = i + 1; });
  return rows;
}

/** @param {Row[]} rows by rank @param {string} order a column's key, with a minus for falling order */
function sorted(rows, order) {
  const key = COLUMNS.find((column) => column.key === order.replace(/^-/, ''))?.key ?? 'rank';
  const direction = order.startsWith('-') ? -1 : 1;
  return rows.slice().sort((a, b) => {
    const x = a[key];
    const y = b[key];
    if (x === null || y === null) return Number(x === null) - Number(y === null); // what was not measured comes last
    return x === y ? 0 : x > y ? direction : -direction;
  });
}

/** @param {Row[]} rows @param {URLSearchParams} state */
function filtered(rows, state) {
  let matches = rows;
  for (const name of FILTERS) {
    const wanted = state.get(name);
    if (wanted) matches = matches.filter((row) => row[name] === wanted || (Array.isArray(row[name]) && row[name].includes(wanted)));
  }
  const search = state.get('search')?.trim().toLowerCase();
  return search ? matches.filter((row) => row.searched.includes(search)) : matches;
}

/** @param {Row} row @param {Column} column */
function cellOf(row, { key, name, numeric }) {
  const value = row[key];
  const cell = element('td', typeof value === 'number' ? numbers.format(value) : value ?? '', numeric ? 'n' : '');
  if (numeric) cell.dataset.name = name;
  if (key === 'url') {
    cell.className = 'first';
    cell.append(element('small', row.title));
  } else if (key === 'result') {
    const tone = row.finding.some((label) => label.endsWith(', fail')) ? 'bad' : row.result === 'works' ? 'good' : 'neutral';
    cell.replaceChildren(element('b', row.result, `badge ${tone}`), ...row.finding.map((label) => element('small', label)));
  }
  return cell;
}

/**
 * A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first. One that is set to split
 * at semicolons starts a new cell after each, inside quotes too.
 * @param {string | string[] | number | null} value
 */
function csvField(value) {
  if (value === null || typeof value === 'number') return String(value ?? '');
  const text = Array.isArray(value) ? value.join(' | ') : value;
  return `"${text.replace(/(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'").replaceAll('"', '""')}"`;
}

/** @param {Row[]} rows */
function saveCSV(rows) {
  const lines = [CSV_COLUMNS.join(','), ...rows.map((row) => CSV_COLUMNS.map((key) => csvField(row[key])).join(','))];
  // Excel takes a file without the byte order mark for a legacy encoding.
  const href = URL.createObjectURL(new Blob([`\ufeff${lines.join('\r\n')}\r\n`], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: 'urls.csv' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @param {HTMLElement} button @param {() => string} text */
function copyOnClick(button, text) {
  const label = button.textContent;
  button.hidden = !navigator.clipboard; // a page served over plain HTTP has none
  button.setAttribute('aria-live', 'polite');
  button.addEventListener('click', async () => {
    button.textContent = await navigator.clipboard.writeText(text()).then(() => 'Copied', () => 'Could not copy');
    setTimeout(() => { button.textContent = label; }, 2000);
  });
}

class Table {
  rows = readRows();
  columns = COLUMNS.filter(({ key }) => this.rows.some((row) => row[key]));
  inOrder = { order: 'rank', rows: this.rows };
  matches = this.rows;
  page = 1;
  pages = 1;
  typing = false; // the last entry in the browser's history came from the search box
  headers = this.columns.map((column) => this.addHeader(column));

  constructor() {
    for (const name of FILTERS) this.addOptions(name);
    byId('filters').addEventListener('submit', (event) => event.preventDefault());
    byId('filters').addEventListener('input', (event) => {
      const { name, value } = /** @type {HTMLInputElement} */ (event.target);
      this.change({ [name]: value }, name === 'search');
    });
    byId('clear').addEventListener('click', () => this.change(Object.fromEntries(['search', ...FILTERS].map((name) => [name, '']))));
    byId('previous').addEventListener('click', () => this.turnTo(this.page - 1));
    byId('next').addEventListener('click', () => this.turnTo(this.page + 1));
    byId('save').addEventListener('click', () => saveCSV(this.matches));
    copyOnClick(byId('copy'), () => this.matches.map((row) => `${row.url}\n`).join(''));
    addEventListener('hashchange', () => {
      this.typing = false;
      this.render();
    });
    addEventListener('beforeprint', () => this.showRows(0, PRINTED_ROWS));
    addEventListener('afterprint', () => this.render());
    byId('table').hidden = false;
    this.render();
  }

  /** @param {Column} column */
  addHeader({ key, name, numeric }) {
    const header = element('th', '', key === 'url' ? 'first' : numeric ? 'n' : '');
    const first = numeric && key !== 'rank' ? `-${key}` : key;
    const second = first === key ? `-${key}` : key;
    header.appendChild(element('button', name)).addEventListener('click', () => {
      this.change({ sort: this.inOrder.order === first ? second : first });
    });
    document.querySelector('#table thead tr')?.append(header);
    return header;
  }

  /** @param {typeof FILTERS[number]} name */
  addOptions(name) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    /** @param {string} value */
    const count = (value) => value && counts.set(value, (counts.get(value) ?? 0) + 1);
    for (const { [name]: value } of this.rows) {
      if (Array.isArray(value)) new Set(value).forEach(count);
      else count(value);
    }
    for (const [value, n] of [...counts].sort()) control(name).append(new Option(`${value} (${numbers.format(n)})`, value));
  }

  /** @param {Record<string, string>} values @param {boolean} [typing] */
  change(values, typing = false) {
    const state = stateInAddress();
    for (const [name, value] of Object.entries({ page: '', ...values })) {
      if (value) state.set(name, value);
      else state.delete(name);
    }
    // One search is one step back, however many keys it took.
    history[typing && this.typing ? 'replaceState' : 'pushState'](null, '', `#urls?${state}`);
    this.typing = typing;
    this.render();
  }

  /** @param {number} page */
  turnTo(page) {
    if (page < 1 || page > this.pages) return;
    this.change({ page: String(page) });
    byId('urls').scrollIntoView();
  }

  render() {
    const state = stateInAddress();
    const order = state.get('sort') ?? 'rank';
    if (order !== this.inOrder.order) this.inOrder = { order, rows: sorted(this.rows, order) };
    this.matches = filtered(this.inOrder.rows, state);
    this.pages = Math.max(1, Math.ceil(this.matches.length / PAGE_ROWS));
    this.page = Math.min(Math.max(1, Math.floor(Number(state.get('page'))) || 1), this.pages);
    this.showControls(state);
    this.showRows((this.page - 1) * PAGE_ROWS, PAGE_ROWS);
  }

  /** @param {URLSearchParams} state */
  showControls(state) {
    for (const name of ['search', ...FILTERS]) {
      const [input, value] = [control(name), state.get(name) ?? ''];
      if (input.value !== value) input.value = value;
      // The address may ask for a value that no row has, and the filter must then still say so.
      if (input.value !== value) input.append(new Option(`${value} (0)`, value, false, true));
      /** @type {HTMLElement} */ (input.parentElement).hidden = input.children.length === 1;
    }
    this.columns.forEach(({ key }, i) => {
      this.headers[i].ariaSort = { [key]: 'ascending', [`-${key}`]: 'descending' }[this.inOrder.order] ?? null;
    });
    byId('to-urls').setAttribute('href', `#urls?${state}`);
    byId('pages').hidden = this.pages === 1;
    byId('page').textContent = `Page ${numbers.format(this.page)} of ${numbers.format(this.pages)}`;
    byId('previous').ariaDisabled = String(this.page === 1);
    byId('next').ariaDisabled = String(this.page === this.pages);
  }

  /** @param {number} from @param {number} most */
  showRows(from, most) {
    const shown = this.matches.slice(from, from + most);
    document.querySelector('#table tbody')?.replaceChildren(...shown.map((row) => {
      const line = element('tr', '');
      line.append(...this.columns.map((column) => cellOf(row, column)));
      return line;
    }));
    const state = stateInAddress();
    const chosen = ['search', ...FILTERS].filter((name) => state.get(name)).map((name) => `${name}: ${state.get(name)}`);
    const [first, last, matches, all] = [from + 1, from + shown.length, this.matches.length, this.rows.length].map(numbers.format);
    const range = shown.length ? `${first}–${last} of ${matches}` : 'None';
    byId('count').textContent = chosen.length ? `${range} that match (${chosen.join('; ')}), out of ${all}` : range;
  }
}

// A browser scrolls only to an address that is exactly an element's id, and opens no card that is the target.
function showTarget() {
  const target = document.getElementById(location.hash.slice(1).split('?')[0]);
  if (!target) return;
  if (target instanceof HTMLDetailsElement) target.open = true;
  if (target.contains(document.activeElement)) return;
  const focused = target.querySelector(':scope > summary') ?? Object.assign(target.querySelector('h2') ?? target, { tabIndex: -1 });
  /** @type {HTMLElement} */ (focused).focus({ preventScroll: true });
  target.scrollIntoView();
}

function openAllToPrint() {
  const closed = [...document.querySelectorAll('details')].filter((details) => !details.open);
  closed.forEach((details) => { details.open = true; });
  addEventListener('afterprint', () => closed.forEach((details) => { details.open = false; }), { once: true });
}

if (byId('rows')) new Table();
for (const button of document.querySelectorAll('button.copy')) {
  copyOnClick(/** @type {HTMLElement} */ (button), () => String(button.previousElementSibling?.textContent));
}
addEventListener('hashchange', showTarget);
addEventListener('beforeprint', openAllToPrint);
showTarget();
