// One step of `pure capacity`: a steady rate of new connections to a pure origin, as step.json describes it.
import { sleep } from 'k6';
import { SharedArray } from 'k6/data';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter, Trend } from 'k6/metrics';

/**
 * @typedef {object} Step The fields of Load in load.go.
 * @property {number} rate
 * @property {number} warm_up_ms
 * @property {number} sustain_ms
 * @property {number} sample_ms
 * @property {number} timeout_ms
 * @property {number} slow_ms
 * @property {number} max_failed
 * @property {number} max_slow
 * @property {number} vus
 * @property {number} requests
 * @property {number[]} sizes
 * @property {string} host
 * @property {string} idle_host
 * @property {Record<string, string>} hosts
 * @property {string} pass
 * @property {string} marker
 * @property {number} staple_seconds
 * @property {boolean} decrypted
 */
/** @typedef {{error: string, otherMode: boolean}} Answer */

const GOLDEN_RATIO = 0.6180339887498949;
const MAX_KEPT_BODY = 1 << 20;
const RECOVERY_MS = 30000;

/** @type {Step} */
const step = JSON.parse(open('./step.json'));
/** @type {[string, number][]} each name's key type, and the share of the load up to and with it */
const names = new SharedArray('names', () => JSON.parse(open('./names.json')));

/** @param {string} name */
function phase(name) {
  return {
    duration: new Trend(`${name}_duration`),
    failed: new Counter(`${name}_failed`),
    done: new Counter(`${name}_done`),
    bytes: new Counter(`${name}_bytes`),
  };
}
const warmUp = phase('warm_up');
const sustain = phase('sustain');
const thirds = [0, 1, 2].map((i) => new Trend(`third_${i}`));
const samples = Array.from({ length: step.sample_ms ? Math.floor(step.sustain_ms / step.sample_ms) : 0 }, (_, i) => ({
  done: new Counter(`done_${i}`),
  busy: new Counter(`busy_${i}`),
}));
const lateness = new Trend('lateness');
const clock = new Trend('clock');
const slow = new Counter('slow');
const otherMode = new Counter('other_mode');
const otherModeIdle = new Counter('other_mode_idle');
const ready = new Counter('ready');

/** @param {number} count */
const atMost = (count) => [{ threshold: `count<=${count}`, abortOnFail: true }];

export const options = {
  scenarios: {
    step: {
      executor: 'constant-arrival-rate',
      rate: Math.round(step.rate * 10),
      timeUnit: '10s',
      duration: `${step.warm_up_ms + step.sustain_ms}ms`,
      preAllocatedVUs: step.vus,
      gracefulStop: `${step.timeout_ms + 1000}ms`,
    },
  },
  // These end a step as soon as it can no longer be valid.
  thresholds: { dropped_iterations: atMost(0), sustain_failed: atMost(step.max_failed), slow: atMost(step.max_slow) },
  setupTimeout: `${RECOVERY_MS + 2 * step.timeout_ms}ms`,
  hosts: step.hosts,
  insecureSkipTLSVerify: true, // the marker shows who answered, and the OCSP response who signed
  noVUConnectionReuse: true,
  maxRedirects: 0,
  userAgent: 'pure capacity',
  systemTags: [],
  summaryTrendStats: ['med', 'p(95)', 'max', 'count'],
};

/** @param {string} host @param {number} size @param {boolean} last @returns {Answer} */
function get(host, size, last) {
  const kept = size <= MAX_KEPT_BODY;
  const response = http.get(`https://${host}/random/${size}`, {
    headers: { 'Pure-Pass': step.pass, Connection: last ? 'close' : 'keep-alive' },
    responseType: kept ? 'binary' : 'none',
    timeout: step.timeout_ms,
  });
  if (response.status === 0) return { error: response.error || 'no answer', otherMode: false };
  const { this_update: from, next_update: until } = response.ocsp;
  if (typeof until !== 'number') exec.test.abort('this k6 does not show OCSP responses');
  const decrypted = until - from !== step.staple_seconds;
  const body = /** @type {ArrayBuffer | null} */ (response.body);
  const length = kept ? (body?.byteLength ?? 0) : Number(response.headers['Content-Length'] ?? size);
  const ours = response.status === 200 && response.headers['Pure-Marker'] === step.marker;
  const whole = ours && !response.error && length === size;
  return {
    error: whole ? '' : `status ${response.status}, without the origin's whole answer`,
    // An error page of the firewall's comes under its own certificate on any path.
    otherMode: decrypted !== step.decrypted && (ours || !decrypted),
  };
}

// No load starts before this runner has itself reached the origin in the expected way. That also lets
// the firewall recover from the step before.
export function setup() {
  for (const end = Date.now() + RECOVERY_MS; ; sleep(1)) {
    const answer = get(step.idle_host, 1, true);
    if (answer.otherMode) otherModeIdle.add(1);
    if (!answer.error && !answer.otherMode) break;
    const mode = step.decrypted ? 'nothing decrypts its connections' : 'its connections are decrypted';
    if (Date.now() > end) exec.test.abort(answer.error || mode);
  }
  ready.add(1);
}

/** @param {number} n @returns {string} the host of the nth connection, drawn evenly by the names' shares */
function hostOf(n) {
  const point = (n * GOLDEN_RATIO) % 1;
  let [low, high] = [0, names.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (names[middle][1] > point) high = middle;
    else low = middle + 1;
  }
  return step.host.replace('KEY', names[low][0]).replace('NUMBER', String(low));
}

/** @param {number} ms since the step began */
const phaseAt = (ms) => (ms < step.warm_up_ms ? warmUp : sustain);

export default function connect() {
  const n = exec.scenario.iterationInTest;
  const start = exec.scenario.startTime;
  const now = () => Date.now() - start;
  const began = now();
  const due = Math.min(began, (n * 1000) / step.rate);
  lateness.add(began - due);
  const host = hostOf(n);
  const own = phaseAt(began);
  let [bytes, failed, from] = [0, false, began];
  for (let i = 0; i < step.requests && !failed; i++) {
    const size = step.sizes[(n * step.requests + i) % step.sizes.length];
    const answer = get(host, size, i === step.requests - 1);
    const ended = now();
    own.duration.add(ended - from);
    if (own === sustain && step.slow_ms && ended - from > step.slow_ms) slow.add(1);
    if (answer.otherMode) {
      otherMode.add(1);
      exec.test.abort('the decrypt mode changed');
    }
    [bytes, failed, from] = [bytes + size, answer.error !== '', ended];
  }
  clock.add(from);
  thirds[Math.floor((3 * (began - step.warm_up_ms)) / step.sustain_ms)]?.add(from - began);
  if (failed) return own.failed.add(1);
  if (from >= step.warm_up_ms + step.sustain_ms) return;
  phaseAt(from).done.add(1);
  phaseAt(from).bytes.add(bytes);
  const sample = samples[Math.floor((from - step.warm_up_ms) / step.sample_ms)];
  sample?.done.add(1);
  sample?.busy.add(from - began);
}

/** @param {{metrics: Record<string, {values: Record<string, number>}>}} data */
export function handleSummary(data) {
  const values = Object.entries(data.metrics).map(([name, metric]) => [name, metric.values]);
  return { stdout: `\npure-step ${JSON.stringify(Object.fromEntries(values))}\n` };
}
