// Replays the plan in this folder in Chromium: node playwright.mjs [I/N]
// It needs the npm package playwright-core, and Chromium on PATH or in PURE_BROWSER_PATH.
// The firewall's proxy goes in HTTPS_PROXY, and its CA in SSL_CERT_FILE, which needs NSS's certutil.
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createRequire } from 'node:module';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { fileURLToPath } from 'node:url';

/** @typedef {{url: string, host: string, status?: number}} Request */
/** @typedef {{requests: Request[], until: number, browser?: string, hosts: Record<string, string>}} Target */
/** @typedef {{user_agent?: string, brands?: {brand: string, version: string}[], platform?: string, locale: string, width: number, height: number, script?: string}} Setup */
/** @typedef {{rate: number, site_rate: number, seconds: number, visits: number, stride: number}} Load */
/** @typedef {{id: string, mode: string, load: Load, thresholds: {max_failed: number}, proxy: boolean, persona_nets: string[], closed_nets: string[], browsers: Record<string, Setup>, browser_flags: string[]}} Plan */
/** @typedef {{plan: string, expires: string, hosts: string[]}} Armed */

const TIMEOUT_MS = 15_000;
const MAX_PAGES = 8;
const folder = path.dirname(fileURLToPath(import.meta.url));

/** @param {string} name */
const read = (name) => JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8'));
/** @param {string} name */
const variable = (name) => process.env[name] || process.env[name.toLowerCase()];

/** @type {Plan} */
const plan = read('plan.json');
/** @type {Target[]} */
const targets = read('targets.json');
const [shard, shards] = (process.argv[2] ?? '0/1').split('/').map(Number);
const proxy = variable('HTTPS_PROXY') ? new URL(String(variable('HTTPS_PROXY'))) : undefined;
const summary = { engine: 'playwright', plan: plan.id, visits: 0, failed: 0, dropped: 0, requests: 0, unchecked: 0, capped: 0 };
/** @type {number[]} the milliseconds to each page's first byte, with its handshake and without the wait for a cap */
const durations = [];
/** @type {Map<string, Set<string>>} by host; they show whether the load went through the firewall */
const issuers = new Map();

/** @param {import('playwright-core').Response} response */
async function measure(response) {
  const { responseStart } = response.request().timing();
  if (responseStart >= 0) durations.push(responseStart);
  const host = hostOf(new URL(response.url()));
  const details = await response.securityDetails().catch(() => null); // its page may have closed
  if (details?.issuer) issuers.set(host, (issuers.get(host) ?? new Set()).add(details.issuer));
}

/** Interpolates between ranks, as k6 and pure do. @param {number} share */
function quantile(share) {
  durations.sort((a, b) => a - b);
  const position = share * (durations.length - 1);
  const [below, above] = [durations[Math.floor(position)], durations[Math.ceil(position)]];
  return below + (position % 1) * (above - below);
}

function summaryText() {
  const timing = durations.length > 0 ? { duration_ms: { median: quantile(0.5), p95: quantile(0.95) } } : {};
  const seen = Object.fromEntries([...issuers].map(([host, names]) => [host, [...names]]));
  return `${JSON.stringify({ ...summary, ...timing, issuers: seen })}\n`;
}

/** @returns {Set<string> | undefined} the armed hosts, or nothing for a plan that needs no isolation */
function armedHosts() {
  if (plan.mode === 'lab') return undefined;
  if (!fs.existsSync(path.join(folder, 'armed.json'))) {
    throw new Error('this production plan is not armed: start it with `pure run`, or run `pure piepa apply` first');
  }
  /** @type {Armed} */
  const armed = read('armed.json');
  if (armed.plan !== plan.id || !(Date.now() < Date.parse(armed.expires))) throw new Error('armed.json has expired or is for another plan');
  return new Set(armed.hosts);
}

/** @param {string[]} nets */
function blockList(nets) {
  const list = new net.BlockList();
  for (const [address, bits] of nets.map((text) => text.split('/'))) list.addSubnet(address, Number(bits), net.isIPv6(address) ? 'ipv6' : 'ipv4');
  return list;
}

/** @param {URL} url */
const hostOf = (url) => url.hostname.replace(/^\[|\]$/g, '');

/**
 * Chromium's only way out. It lets no connection reach an unchecked host, not even a socket or a
 * guess that the browser opens ahead of a request.
 * @param {Map<string, string>} sites by checked host
 */
async function startRelay(sites) {
  const closed = blockList([...plan.persona_nets, ...plan.closed_nets]);
  const login = proxy?.username && Buffer.from(`${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`).toString('base64');
  const credentials = login ? { 'proxy-authorization': `Basic ${login}` } : {};
  let [accepted, refused, turn] = [false, false, Promise.resolve()];

  /** @param {URL} url @returns {Promise<string>} the address to dial */
  async function admit(url) {
    if (!sites.has(hostOf(url)) || refused) throw new Error('not a checked host');
    if (proxy) return '';
    const found = await lookup(hostOf(url), { all: true });
    if (found.some(({ address, family }) => closed.check(address, family === 6 ? 'ipv6' : 'ipv4'))) throw new Error('a closed address');
    return found[0].address;
  }

  /**
   * Sends a request to the firewall's proxy. They go one at a time until it has taken the login, so that a wrong one locks no account.
   * @param {URL} to @param {http.RequestOptions} options @param {(request: http.ClientRequest) => void} send
   * @returns {Promise<[http.IncomingMessage, import('node:stream').Duplex?]>}
   */
  function ask(to, options, send) {
    /** @returns {Promise<[http.IncomingMessage, import('node:stream').Duplex?]>} */
    const go = () => new Promise((resolve, reject) => {
      if (refused) return reject(new Error('the proxy refused the login'));
      const request = (to.protocol === 'https:' ? https : http).request(to.origin, { ...options, agent: false, headers: { ...options.headers, ...credentials } });
      /** @param {http.IncomingMessage} response @param {import('node:stream').Duplex} [socket] */
      const answered = (response, socket) => {
        refused ||= response.statusCode === 407;
        accepted ||= !refused;
        resolve([response, socket]);
      };
      send(request.on('response', answered).on('connect', answered).on('error', reject).setTimeout(TIMEOUT_MS, () => request.destroy()));
    });
    if (accepted) return go();
    const result = turn.then(go);
    const ended = result.then(() => {}, () => {});
    turn = turn.then(() => (accepted ? undefined : ended)); // once the login is taken, all that wait go at once
    return result;
  }

  const server = http.createServer(async (request, response) => {
    try {
      const url = new URL(String(request.url));
      const address = await admit(url);
      const options = { method: request.method, headers: request.headers, path: request.url };
      /** @type {[http.IncomingMessage, unknown?]} */
      const [answer] = proxy ? await ask(proxy, options, (out) => request.pipe(out)) : await new Promise((resolve, reject) => {
        delete options.headers['proxy-connection'];
        request.pipe(http.request({ ...options, host: address, port: url.port || 80, path: url.pathname + url.search, agent: false }, (got) => resolve([got])).on('error', reject));
      });
      pipeline(answer, response.writeHead(Number(answer.statusCode), answer.rawHeaders), () => {});
    } catch {
      response.destroy();
    }
  });
  server.on('connect', async (request, client) => {
    client.on('error', () => {});
    try {
      const url = new URL(`https://${request.url}`);
      const address = await admit(url);
      const [answer, tunnel] = proxy
        ? await ask(proxy, { method: 'CONNECT', path: request.url, headers: { host: request.url } }, (out) => out.end())
        : [{ statusCode: 200 }, net.connect(Number(url.port || 443), address)];
      if (!tunnel || answer.statusCode !== 200) throw new Error('refused');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(client, tunnel, client, () => {});
    } catch {
      client.destroy();
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(undefined)));
  return { url: `http://127.0.0.1:${/** @type {net.AddressInfo} */ (server.address()).port}`, refused: () => refused };
}

/** Chromium on Linux trusts only what is in its home's NSS database. @param {string} home */
function trust(home) {
  const file = process.env.SSL_CERT_FILE;
  const fingerprint = (/** @type {string} */ pem) => new X509Certificate(pem).fingerprint256;
  const known = new Set(tls.rootCertificates.map(fingerprint));
  const own = (file ? fs.readFileSync(file, 'utf8').match(/-----BEGIN CERT[^]+?END CERTIFICATE-----/g) ?? [] : []).filter((pem) => !known.has(fingerprint(pem)));
  if (own.length === 0 || process.platform === 'win32') return; // Windows' browsers trust its own store
  const database = path.join(home, '.pki', 'nssdb');
  fs.mkdirSync(database, { recursive: true });
  execFileSync('certutil', ['-d', `sql:${database}`, '-N', '--empty-password']);
  own.forEach((pem, n) => execFileSync('certutil', ['-d', `sql:${database}`, '-A', '-a', '-t', 'C,,', '-n', `ca${n}`], { input: pem }));
}

function findChromium() {
  const found = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => String(process.env.PATH).split(path.delimiter).map((dir) => path.join(dir, name)))
    .find((file) => fs.existsSync(file));
  const edge = path.join(process.env['ProgramFiles(x86)'] ?? '', 'Microsoft', 'Edge', 'Application', 'msedge.exe');
  return process.env.PURE_BROWSER_PATH || found || (process.platform === 'win32' ? edge : undefined);
}

/**
 * Holds every request of the browser, redirects and workers' too, to the checked hosts and the sites' caps.
 * @param {import('playwright-core').Browser} browser @param {Map<string, string>} sites
 */
async function guard(browser, sites) {
  const checked = new Set(targets.flatMap((target) => target.requests.map((request) => new URL(request.url).href)));
  // A bot defence has pages and forms of its own. Elsewhere a page that was not checked may act.
  const defended = new Set(targets.filter((target) => target.browser).flatMap((target) => Object.keys(target.hosts)));
  /** @type {Map<string, number>} */
  const free = new Map();
  const session = await browser.newBrowserCDPSession();
  session.on('Fetch.requestPaused', async ({ requestId, request, resourceType }) => {
    const url = new URL(request.url);
    const site = sites.get(hostOf(url));
    const plain = request.method === 'GET' && (resourceType !== 'Document' || checked.has(url.href));
    const wait = Math.max(0, (free.get(site ?? '') ?? 0) - Date.now());
    let verdict = /** @type {'requests' | 'unchecked' | 'capped'} */ ('requests');
    if (site === undefined || !(plain || defended.has(hostOf(url)))) verdict = 'unchecked';
    else if (wait > (resourceType === 'Document' ? TIMEOUT_MS / 2 : 1000)) verdict = 'capped'; // pages come before their pictures
    else free.set(site, Date.now() + wait + (1000 * shards) / plan.load.site_rate);
    summary[verdict]++;
    if (verdict === 'requests') await sleep(wait);
    await (verdict === 'requests'
      ? session.send('Fetch.continueRequest', { requestId })
      : session.send('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' })).catch(() => {}); // its page may have closed
  });
  await session.send('Fetch.enable');
}

/** @param {import('playwright-core').Browser} browser @param {Target} target @returns {Promise<boolean>} whether it ended as the baseline did */
async function visit(browser, target) {
  const setup = plan.browsers[target.browser ?? 'browser'];
  const size = { width: setup.width, height: setup.height };
  const context = await browser.newContext({ locale: setup.locale, viewport: size, screen: size, userAgent: setup.user_agent, serviceWorkers: 'block', acceptDownloads: false });
  try {
    await context.routeWebSocket(/./, (socket) => socket.close()); // its messages could not be capped
    if (setup.script) await context.addInitScript(setup.script);
    const page = await context.newPage();
    if (setup.user_agent) {
      const userAgentMetadata = { brands: setup.brands, platform: String(setup.platform), platformVersion: '', architecture: 'x86', bitness: '64', model: '', mobile: false };
      await (await context.newCDPSession(page)).send('Emulation.setUserAgentOverride', { userAgent: setup.user_agent, acceptLanguage: setup.locale, userAgentMetadata });
    }
    const [first, last] = [target.requests[0], target.requests[target.requests.length - 1]];
    let status = 0;
    page.on('response', (response) => {
      if (!response.request().isNavigationRequest() || response.frame() !== page.mainFrame()) return;
      status = response.status();
      measure(response);
    });
    const good = () => (last.status ? status === last.status : status >= 200 && status < 500);
    /** @param {Request} request */
    const open = (request) => page.goto(request.url, { timeout: TIMEOUT_MS }).catch(() => {});
    await open(first);
    // A challenge ends by loading the page again.
    for (const end = Date.now() + TIMEOUT_MS; target.browser && !good() && Date.now() < end;) await sleep(100);
    // A live redirect differs from the checked one where that was cleaned of a secret.
    if (!good() && first.url !== last.url) await open(last);
    return good();
  } finally {
    await context.close();
  }
}

/** @param {import('playwright-core').Browser} browser @param {Map<string, string>} sites @param {() => boolean} refused */
async function replay(browser, sites, refused) {
  const { load } = plan;
  const began = Date.now();
  const end = began + load.seconds * 1000;
  /** @type {Set<Promise<void>>} */
  const running = new Set();
  for (let n = shard; n < load.visits; n += shards) {
    await sleep(Math.max(0, began + (1000 * n) / load.rate - Date.now()));
    while (running.size >= MAX_PAGES) await Promise.race(running);
    if (refused()) throw new Error('the proxy refused the login');
    armedHosts(); // a restore removes the file
    const slot = (n * load.stride) % load.visits;
    const target = targets.find((t) => t.until > slot);
    if (!target?.requests.every((request) => sites.has(request.host))) continue;
    if (Date.now() > end + TIMEOUT_MS) {
      summary.dropped++;
      continue;
    }
    summary.visits++;
    const one = visit(browser, target).catch(() => false).then((good) => {
      summary.failed += good ? 0 : 1;
      running.delete(one);
    });
    running.add(one);
  }
  await Promise.all(running);
}

async function main() {
  if (!(shard >= 0 && shard < shards)) throw new Error('give a shard as I/N, with I from 0 to N-1');
  if (plan.proxy && !proxy) throw new Error('this plan was checked through a proxy: set HTTPS_PROXY, or start it with `pure run`');
  const armed = armedHosts();
  const sites = new Map(targets.flatMap((target) => Object.entries(target.hosts)).filter(([host]) => !armed || armed.has(host)));
  const require = createRequire(import.meta.url);
  /** @param {string} name */
  const load = (name) => require(require.resolve(name, { paths: [process.cwd(), folder] }));
  const { version } = load('playwright-core/package.json');
  const [major, minor] = version.split('.').map(Number);
  if (major === 1 && minor < 48) throw new Error(`playwright-core is ${version}, and closing WebSockets needs 1.48: run npm install playwright-core@latest`);
  /** @type {typeof import('playwright-core')} */
  const { chromium } = load('playwright-core');
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'pure-playwright'));
  process.on('exit', () => fs.rmSync(home, { recursive: true, force: true }));
  trust(home);
  const relay = await startRelay(sites);
  const browser = await chromium.launch({
    executablePath: findChromium(),
    chromiumSandbox: process.getuid?.() !== 0,
    proxy: { server: relay.url, bypass: '<-loopback>' },
    args: [...plan.browser_flags, '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    env: { PATH: String(process.env.PATH), HOME: home },
  });
  try {
    await guard(browser, sites);
    await replay(browser, sites, relay.refused);
  } finally {
    await browser.close();
    const text = summaryText();
    process.stdout.write(text);
    if (process.env.PURE_SUMMARY) fs.writeFileSync(process.env.PURE_SUMMARY, text);
  }
  const tooMany = summary.failed > 0 && summary.failed / summary.visits >= plan.thresholds.max_failed;
  if (summary.visits === 0 || tooMany) {
    throw new Error(`${summary.failed} of ${summary.visits} visits did not end as the baseline did`);
  }
}

main().then(() => process.exit(0), (error) => {
  console.error(error.message);
  process.exit(1);
});
