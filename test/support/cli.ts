// Runs the built command, as a user does.
import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { adminClient, mcpClient } from './client.ts';
import { POSTGRES_URL, tempDir, testDatabase } from './database.ts';

const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export function spawnCli(args: string[], options: SpawnOptions = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { ...options, stdio: 'pipe' });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const exited = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
  const kill = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await kill('SIGKILL')));
  return { child, output, exited, kill };
}

export function runCli(args: string[], options: SpawnOptions = {}) {
  const { child, exited } = spawnCli(args, options);
  child.stdin.end();
  return exited;
}

/** Where a `frontdesk dev` keeps its state. Pass it again to restart, or to add a replica. */
export async function devState() {
  return { dataDir: tempDir(), database: POSTGRES_URL && (await testDatabase()) };
}

export async function startDev(state?: Awaited<ReturnType<typeof devState>>, args: string[] = []) {
  const { dataDir, database } = state ?? (await devState());
  const where = ['--data', dataDir, ...(database ? ['--database', database] : [])];
  const running = spawnCli(['dev', '--port', '0', '--admin-port', '0', '--json', ...where, ...args]);
  const [line] = await Promise.race([
    once(createInterface(running.child.stdout), 'line'),
    running.exited.then(({ stderr }) => Promise.reject(new Error(`frontdesk dev exited: ${stderr}`))),
  ]);
  const ready: { url: string; admin_url: string; admin_token: string; buyer_key: string } = JSON.parse(line);
  return {
    ...running,
    ...ready,
    state: { dataDir, database },
    /** The flags that point another command at this seller's data. */
    where,
    buyer: mcpClient(ready.url, ready.buyer_key),
    admin: adminClient(ready.admin_url, ready.admin_token),
  };
}
