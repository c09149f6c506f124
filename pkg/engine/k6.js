// Replays the plan in this folder: k6 run k6.js
// The firewall's proxy goes in HTTPS_PROXY and HTTP_PROXY, and its CA in SSL_CERT_FILE.
import { SharedArray } from 'k6/data';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter, Gauge, Trend } from 'k6/metrics';

/** @typedef {{url: string, host: string, status?: number}} Request */
/** @typedef {{requests: Request[], until: number, browser?: string}} Target */
/** @typedef {{rate: number, seconds: number, visits: number, stride: number, runners: number, visit_ms: number}} Load */
/** @typedef {{id: string, mode: string, load: Load, thresholds: {max_failed: number, max_slowdown_ms: number}, user_agent: string, proxy: boolean, persona_nets: string[], closed_nets: string[]}} Plan */
/** @typedef {{plan: string, expires: string, hosts: string[]}} Armed */

const TIMEOUT_SECONDS = 10;
const MAX_PERIODS = 20;

/** @type {Plan} */
const plan = JSON.parse(open('./plan.json'));
const { load } = plan;

// k6's own http_req_duration leaves out connecting and the handshake, which is where inspection costs most.
const requestDuration = new Trend('pure_request_duration', true);
// k6 shows a script no certificate, so one that it does not trust is the only sign of another path.
const untrusted = new Counter('pure_untrusted');
const unproxied = new Counter('pure_unproxied');

// k6's summary has only totals, so each part of the run gets metrics of its own, for the report's load over time.
const startTime = new Gauge('pure_start_time');
const periodSeconds = Math.ceil(load.seconds / MAX_PERIODS);
const periods = Array.from({ length: Math.ceil(load.seconds / periodSeconds) }, (_, i) => {
  const name = `pure_${i * periodSeconds}s_to_${Math.min((i + 1) * periodSeconds, load.seconds)}s`;
  return { duration: new Trend(`${name}_duration`, true), failed: new Counter(`${name}_failed`) };
});

/** @returns {Armed | undefined} nothing for a plan that needs no isolation */
function readArmed() {
  if (plan.mode === 'lab') return undefined;
  /** @type {Armed} */
  let armed;
  try {
    armed = JSON.parse(open('./armed.json'));
  } catch {
    throw new Error('this production plan is not armed: start it with `pure run`, or run `pure piepa apply` first');
  }
  if (armed.plan !== plan.id || !(Date.now() < Date.parse(armed.expires))) {
    throw new Error('armed.json has expired or is for another plan: run `pure piepa restore`, then apply again');
  }
  return armed;
}

// Shared arrays are built once, not by every VU.
const [expires] = new SharedArray('expires', () => {
  const armed = readArmed();
  return [armed ? Date.parse(armed.expires) : Number.MAX_SAFE_INTEGER];
});
const ends = new SharedArray('ends', () => readTargets().map((target) => target.until));
const chains = new SharedArray('chains', () => {
  const armed = readArmed();
  const hosts = new Set(armed?.hosts);
  /** @param {Target} target */
  const mine = (target) => !target.browser && (!armed || target.requests.every((request) => hosts.has(request.host)));
  const kept = readTargets().map((target) => (mine(target) ? target.requests : []));
  if (!kept.some((chain) => chain.length > 0)) throw new Error('this plan has no URL that k6 may request');
  return kept;
});

/** @returns {Target[]} */
function readTargets() {
  return JSON.parse(open('./targets.json'));
}

/** @param {string} name */
function variable(name) {
  return __ENV[name] || __ENV[name.toLowerCase()];
}

/**
 * Without its proxy the load would go round the firewall, and the test would pass. It is checked
 * for each request, since `k6 archive` runs the script's start without the environment.
 * @param {string} url
 */
function requireProxy(url) {
  const name = url.startsWith('https:') ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  if (plan.proxy && !variable(name)) exec.test.abort(`this plan was checked through a proxy: set ${name}, or start it with \`pure run\``);
}

/**
 * NO_PROXY can still send a request round the proxy, which shows in the port that k6 dialled.
 * @param {string} url @param {number} port
 */
function missedProxy(url, port) {
  const named = /:(\d+)\/?$/.exec(variable(url.startsWith('https:') ? 'HTTPS_PROXY' : 'HTTP_PROXY') ?? '');
  return named !== null && port > 0 && port !== Number(named[1]);
}

// Behind a proxy k6 dials only the proxy, which is usually private.
const proxied = Boolean(variable('HTTPS_PROXY') || variable('HTTP_PROXY'));

// k6 drops a visit whenever no VU is ready, so there must be enough for sites that are slow by themselves.
const maxVUs = Math.max(4 * load.runners, Math.ceil(load.rate * TIMEOUT_SECONDS));
const busyVUs = Math.ceil((load.rate * (2 * load.visit_ms + plan.thresholds.max_slowdown_ms)) / 1000);

export const options = {
  scenarios: {
    replay: {
      executor: 'constant-arrival-rate',
      rate: load.visits,
      timeUnit: `${load.seconds}s`,
      duration: `${load.seconds}s`,
      preAllocatedVUs: Math.min(maxVUs, 4 * load.runners + busyVUs),
      maxVUs,
      gracefulStop: `${TIMEOUT_SECONDS}s`,
    },
  },
  blacklistIPs: proxied ? plan.persona_nets : [...plan.persona_nets, ...plan.closed_nets],
  userAgent: plan.user_agent,
  maxRedirects: 0,
  discardResponseBodies: true,
  noConnectionReuse: true, // every visit costs the firewall a handshake, as a new user's does
  systemTags: ['status', 'proto', 'name', 'error_code', 'expected_response'], // no series for each URL
  summaryTrendStats: ['avg', 'min', 'med', 'max', 'p(90)', 'p(95)', 'count'],
  thresholds: { http_req_failed: [plan.thresholds.max_failed > 0 ? `rate<${plan.thresholds.max_failed}` : 'rate==0'] },
};

/** @param {number} slot @returns {Request[]} */
function chainAt(slot) {
  let [low, high] = [0, ends.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ends[middle] > slot) high = middle;
    else low = middle + 1;
  }
  return chains[low];
}

export default function visit() {
  if (Date.now() >= expires) exec.test.abort('the isolation has expired');
  const n = exec.scenario.iterationInTest;
  if (n >= load.visits) return;
  const start = exec.scenario.startTime;
  startTime.add(start);
  for (const { url, status } of chainAt((n * load.stride) % load.visits)) {
    requireProxy(url);
    const began = Date.now();
    const response = http.get(url, {
      headers: { Accept: 'text/html,application/xhtml+xml,*/*;q=0.8' },
      tags: { name: 'replay' },
      timeout: `${TIMEOUT_SECONDS}s`,
      responseCallback: http.expectedStatuses(status ?? { min: 200, max: 499 }),
    });
    // A request that got no answer has only a part of its timings.
    const duration = response.status ? response.timings.blocked + response.timings.duration : Date.now() - began;
    requestDuration.add(duration);
    const period = periods[Math.max(0, Math.min(Math.floor((began - start) / 1000 / periodSeconds), periods.length - 1))];
    period.duration.add(duration);
    if (status === undefined ? response.status < 200 || response.status > 499 : response.status !== status) period.failed.add(1);
    if (response.error.includes('unknown authority')) untrusted.add(1);
    if (missedProxy(url, response.remote_port)) unproxied.add(1);
    if (status !== undefined && response.status !== status) return;
  }
}
