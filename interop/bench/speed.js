// Frontdesk in production mode and the official SDK's seller, side by side. README.md beside this file has the method.
// Usage: npm run bench -- [--runs 5] [--only poll,write]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { machine, newDatabase } from './fixtures.js';
import { ACCOUNT, admin, call, initialize, load, median, order, withAccount } from './load.js';
import { quiet, startBareProxy, startPeer, startSeller } from './processes.js';
import { ourWebhooksPerSecond, peerWebhooksPerSecond, startReceiver, subscribe } from './webhooks.js';

/** Short turns, because a virtual machine has slow spells, which must hit both sides alike. */
const TURN = { seconds: 2 };
const WARM_UP = { seconds: 6, connections: 16 };
const WEBHOOKS = { count: 3000, eventsACall: 1, callers: 16 };
const STORED_BUYS = 10_000;
const NEEDS_APPROVAL = 300_000;

const { values: options } = parseArgs({
  options: { runs: { type: 'string', default: '5' }, only: { type: 'string' } },
});
const runs = Number(options.runs);
const table = [];
let running = [];

const atLeast = (ratio) => ({ text: `≥ ${ratio}×`, isMet: (found) => found >= ratio });
const atMost = (ratio) => ({ text: `≤ ${ratio}×`, isMet: (found) => found <= ratio });

function spread(values, unit) {
  const shown = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
  return `${shown(median(values))}${unit} (${shown(Math.min(...values))}–${shown(Math.max(...values))})`;
}

/** In each run the peer takes a turn, and then each row. A ratio is of two turns in one run. */
async function compare(unit, measurePeer, rows) {
  const [peer, ours] = [[], rows.map(() => [])];
  for (let run = 0; run < runs; run++) {
    peer.push(await measurePeer());
    for (const [index, [, measure]] of rows.entries()) ours[index].push(await measure());
  }
  for (const [index, [work, , target]] of rows.entries()) {
    const ratios = ours[index].map((value, run) => value / peer[run]);
    const verdict = target ? [target.text, target.isMet(median(ratios)) ? 'Yes' : 'No'] : ['', ''];
    table.push(
      `| ${[work, spread(peer, unit), spread(ours[index], unit), spread(ratios, '×'), ...verdict].join(' | ')} |`,
    );
    console.error(table.at(-1));
    if (verdict[1] === 'No') process.exitCode = 1;
  }
}

/** Warms the seller up, and returns the function that times one turn. */
async function turns(seller, calls, figure = 'perSecond') {
  // What the first call builds must not use up the warm-up.
  await load(seller, { ...calls, connections: 1, amount: 1 });
  // Nor may the jobs that one seller has left run in the next one's turn.
  const turn = (length) => load(seller, { ...calls, ...length }).finally(() => quiet(seller));
  await turn(WARM_UP);
  return async () => (await turn(TURN))[figure];
}

/** It is stopped once its part is done, so that no part carries another's data. */
async function started(starting) {
  running.push(await starting);
  return running.at(-1);
}

const peer = () => started(startPeer());
const ours = async (name, engine = 'sqlite') =>
  withAccount(await started(startSeller(name, await newDatabase(engine))));

/** Starts a seller for one measurement alone. */
async function afresh(start, measure) {
  const began = performance.now();
  const seller = await start();
  return measure(seller, began).finally(seller.stop);
}

const buy = (budget = 5000) => ({
  ...order(),
  packages: [{ product_id: 'product_1', pricing_option_id: 'cpm', budget }],
});
const BUYS = { tool: 'create_media_buy', input: buy, expected: 'media_buy_id' };

/** As a buyer would name it. The sellers' network takes that name to loopback. */
const publicUrlOf = ({ url }) => url.replace('http://127.0.0.1', 'https://hooks.buyer.example');

const PARTS = {
  async capabilities() {
    const calls = { tool: 'get_adcp_capabilities', expected: 'major_versions' };
    await compare('/s', await turns(await peer(), calls), [
      ['`get_adcp_capabilities`', await turns(await ours('sales'), calls), atLeast(8)],
    ]);
  },

  async poll() {
    async function polls(seller) {
      const { task_id } = await call(seller, 'create_media_buy', buy(NEEDS_APPROVAL));
      return turns(seller, { tool: 'get_task_status', input: { task_id, account: ACCOUNT }, expected: task_id });
    }
    await compare('/s', await polls(await peer()), [
      ['Task poll, SQLite', await polls(await ours('sales')), atLeast(6)],
      ['Task poll, PostgreSQL', await polls(await ours('sales', 'postgres')), atLeast(2)],
    ]);
  },

  async write() {
    const buys = async (...which) => turns(await ours(...which), BUYS);
    await compare('/s', await turns(await peer(), BUYS), [
      ['A new keyed write, SQLite', await buys('plain'), atLeast(2.4)],
      ['A new keyed write, PostgreSQL', await buys('plain', 'postgres'), atLeast(1)],
      ['A buy through the sales module, SQLite', await buys('sales'), atLeast(1.5)],
      ['A buy through the sales module, PostgreSQL', await buys('sales', 'postgres')],
    ]);
  },

  async webhooks() {
    const receiver = await startReceiver();
    async function webhooks(engine) {
      const seller = await ours('sales', engine);
      const round = { ...WEBHOOKS, receiver, accountId: await subscribe(seller, publicUrlOf(receiver)) };
      const turn = (length) => ourWebhooksPerSecond(seller, { ...round, ...length }).finally(() => quiet(seller));
      await turn({ count: 5000 });
      return turn;
    }
    await compare('/s', () => peerWebhooksPerSecond({ ...WEBHOOKS, receiver }), [
      ['Signed webhooks, one event a call, SQLite', await webhooks('sqlite'), atLeast(1.5)],
      ['Signed webhooks, one event a call, PostgreSQL', await webhooks('postgres')],
    ]);
  },

  async gateway() {
    const upstream = await peer();
    const config = { upstream: { url: `${upstream.url}/mcp`, token: upstream.buyer_key } };
    const calls = { tool: 'get_products', input: { buying_mode: 'wholesale' }, expected: 'products', connections: 1 };
    const latency = (seller) => turns(seller, calls, 'medianMs');
    const [gateway, proxy] = [
      await started(startSeller('gateway', { config })),
      await started(startBareProxy(upstream)),
    ];
    await admin(gateway, 'PUT', `/v1/principals/${gateway.principal_id}/upstream-token`, { token: upstream.buyer_key });
    await compare(' ms', await latency(upstream), [
      ['Median latency of a call, direct and through the gateway', await latency(gateway), atMost(2)],
      ["The same, with a bare proxy in the gateway's place", await latency(proxy)],
    ]);
  },

  async start() {
    const elapsed = (seller, began) => initialize(seller).then(() => performance.now() - began);
    await compare(' ms', () => afresh(startPeer, elapsed), [
      ['Start to `initialize`, on an empty database', () => afresh(() => startSeller('sales'), elapsed), atMost(0.33)],
    ]);
  },

  async memory() {
    const peak = (seller) => load(seller, { ...BUYS, amount: STORED_BUYS }).then(seller.peakMb);
    const plain = () => startSeller('plain').then(withAccount);
    await compare(' MB', () => afresh(startPeer, peak), [
      [
        `Peak resident memory, storing ${STORED_BUYS.toLocaleString('en')} buys`,
        () => afresh(plain, peak),
        atMost(0.33),
      ],
    ]);
  },
};

/** These have methods and tables of their own, and likewise fail if they miss a target. */
const PROGRAMS = { report: 'large-report.js', agents: 'agents.js', fairness: 'fairness.js' };

const names = [...Object.keys(PARTS), ...Object.keys(PROGRAMS)];
const wanted = options.only?.split(',') ?? names;
if (!(Number.isInteger(runs) && runs > 0) || wanted.some((name) => !names.includes(name))) {
  console.error(`--runs takes a count, and --only some of: ${names}`);
  process.exit(2);
}

const before = machine();
for (const name of wanted.filter((one) => one in PARTS)) {
  await PARTS[name]();
  await Promise.all(running.map((seller) => seller.stop()));
  running = [];
}
if (table.length > 0) {
  console.log(['| Work | Peer | Frontdesk | Ratio | Target | Met |', '|---|---|---|---|---|---|', ...table].join('\n'));
  console.log(`\nThe median of ${runs} runs, and their range. ${before} before the first, on ${process.arch}.\n`);
}
for (const name of wanted.filter((one) => one in PROGRAMS)) {
  const args = [join(import.meta.dirname, PROGRAMS[name]), '--runs', String(runs)];
  const [code] = await once(spawn(process.execPath, args, { stdio: 'inherit' }), 'exit');
  if (code !== 0) process.exitCode = 1;
}
process.exit();
