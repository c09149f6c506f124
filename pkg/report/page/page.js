'use strict';
// The catalog. Only a page of rows is ever in the document, and cells are set as text.

/** @typedef {(string | number | null)[]} Row */
const [URL_CELL, TITLE_CELL, PAGE] = [1, 9, 100];
const FILTERS = { category: 2, result: 5, decrypt: 6 };

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {Row[]} */
const rows = JSON.parse(String(byId('rows').textContent));
const body = /** @type {HTMLTableSectionElement} */ (document.querySelector('#catalog tbody'));
const headers = [...document.querySelectorAll('#catalog th')];
const words = new Map(rows.map((row) => [row, `${row[URL_CELL]} ${row[TITLE_CELL]}`.toLowerCase()]));
let limit = PAGE;

/** @param {Row} row */
function addRow(row) {
  const line = body.insertRow();
  headers.forEach((header, column) => {
    const [cell, value] = [line.insertCell(), row[column]];
    cell.className = column === URL_CELL ? 'url' : header.className;
    cell.textContent = typeof value === 'number' ? String(Math.round(value * 100) / 100) : value;
  });
  const title = document.createElement('span');
  title.className = 'meta';
  title.textContent = String(row[TITLE_CELL]);
  line.cells[URL_CELL].append(title);
}

function render() {
  const search = byId('search').value.trim().toLowerCase();
  const chosen = Object.entries(FILTERS).map(([id, column]) => ({ column, value: byId(id).value })).filter(({ value }) => value);
  const matches = rows.filter((row) => chosen.every(({ column, value }) => row[column] === value) && words.get(row)?.includes(search));
  body.replaceChildren();
  matches.slice(0, limit).forEach(addRow);
  byId('count').textContent = `${Math.min(limit, matches.length)} shown of ${matches.length} that match, of ${rows.length} URLs`;
  byId('more').hidden = matches.length <= limit;
}

/** @param {number} column */
function sortBy(column) {
  const order = headers[column].getAttribute('aria-sort') ?? (headers[column].className === 'n' && column > 0 ? 'ascending' : 'descending');
  const direction = order === 'ascending' ? -1 : 1;
  headers.forEach((header) => header.removeAttribute('aria-sort'));
  headers[column].setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
  rows.sort((a, b) => {
    const [x, y] = [a[column], b[column]];
    if (x === null || y === null) return Number(x === null) - Number(y === null); // what was not measured comes last
    return direction * (Number(x > y) - Number(x < y));
  });
  render();
}

for (const [id, column] of Object.entries(FILTERS)) {
  const values = [...new Set(rows.map((row) => String(row[column])))].filter(Boolean).sort();
  byId(id).append(...values.map((value) => new Option(value, value)));
}
for (const id of ['search', ...Object.keys(FILTERS)]) {
  byId(id).addEventListener('input', () => {
    limit = PAGE;
    render();
  });
}
headers.forEach((header, column) => header.addEventListener('click', () => sortBy(column)));
byId('more').addEventListener('click', () => {
  limit += 5 * PAGE;
  render();
});
render();
