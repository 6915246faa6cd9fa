// Hints between replicas, by NOTIFY.
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { CompiledQuery } from 'kysely';
import type { Logger } from '../logging.ts';
import type { Engine } from './engine.ts';
import type { Borrowed } from './postgres-pool.ts';

const CHANNEL = 'frontdesk';
const GATHER_MS = 10;
const ECHO_MS = 5000;
const RELISTEN_MS = 1000;
const RETRY_DEAF_MS = 600_000;
const CHOICE_LOCK = 0x68_69_6e_74;
const CHOICE_MS = 5000;

interface Database {
  borrow(): Promise<Borrowed>;
  send(query: CompiledQuery): Promise<unknown>;
  isClosed(): boolean;
}

type Hints = Pick<Engine, 'broadcast' | 'onBroadcast' | 'isChosenFor'>;

export function postgresHints(database: Database, log: Logger): Hints {
  const outgoing = new Set<string>();
  const incoming = new EventEmitter().setMaxListeners(0);
  const choices = new Map<string, Promise<boolean>>();
  let listening: Borrowed['client'] | undefined;
  let lastAsked: Promise<unknown> = Promise.resolve();
  let started = false;

  const notify = (channel: string, messages: string[]): Promise<unknown> =>
    database.send(CompiledQuery.raw('select pg_notify($1, text) from unnest($2::text[]) as text', [channel, messages]));

  // Sent after the commit and in bunches: NOTIFY inside a transaction makes all commits queue on one lock.
  function sendAll(): void {
    notify(CHANNEL, [...outgoing]).catch((err) => log.debug({ err }, 'hints not sent'));
    outgoing.clear();
  }

  /** A pooler in transaction mode takes LISTEN and passes nothing on, so it is tried on a channel that nobody uses. */
  async function canHear({ client }: Borrowed): Promise<boolean> {
    const channel = `${CHANNEL}_${randomBytes(8).toString('hex')}`;
    await client.query(`listen ${channel}`);
    const heard = once(client, 'notification', { signal: AbortSignal.timeout(ECHO_MS) }).then(
      () => true,
      (error) => (error.name === 'AbortError' ? false : Promise.reject(error)),
    );
    return (await Promise.all([heard, notify(channel, [''])]))[0];
  }

  /** Returns how long to wait before listening again. */
  async function listen(): Promise<number> {
    const borrowed = await database.borrow();
    const { client } = borrowed;
    try {
      const ended = new Promise((resolve) => client.once('end', resolve));
      if (!(await canHear(borrowed))) {
        if (!database.isClosed()) log.info('notifications do not arrive, as behind a pooler; polling goes on');
        return RETRY_DEAF_MS;
      }
      listening = client;
      client.on('notification', ({ payload }) => payload && incoming.emit('hint', payload));
      await client.query(`listen ${CHANNEL}`);
      await ended;
      return RELISTEN_MS;
    } finally {
      listening = undefined;
      borrowed.discard();
    }
  }

  /** The lock is on the connection that listens, so it goes with it. A replica that cannot ask counts as chosen. */
  async function standFor(name: string, client = listening): Promise<boolean> {
    function ask(lock: string): Promise<boolean | undefined> {
      // `pg` wants one query at a time.
      const answer = lastAsked
        .then(() => client?.query(`select ${lock}(${CHOICE_LOCK}, hashtext($1)) as done`, [name]))
        .then((result) => result?.rows[0].done)
        .catch(() => undefined);
      lastAsked = answer;
      return answer;
    }
    const isLocked = await ask('pg_try_advisory_lock');
    setTimeout(() => {
      choices.delete(name);
      if (isLocked) void ask('pg_advisory_unlock');
    }, CHOICE_MS).unref();
    return isLocked ?? true;
  }

  async function keepListening(): Promise<void> {
    if (database.isClosed()) return;
    const pause = await listen().catch((err) => log.debug({ err }, 'not listening for hints; polling goes on'));
    setTimeout(keepListening, pause ?? RELISTEN_MS).unref();
  }

  return {
    broadcast(message): void {
      if (outgoing.size === 0) setTimeout(sendAll, GATHER_MS).unref();
      outgoing.add(message);
    },

    onBroadcast(listener): () => void {
      if (!started) void keepListening();
      started = true;
      incoming.on('hint', listener);
      return () => incoming.off('hint', listener);
    },

    isChosenFor(name): Promise<boolean> {
      const choice = choices.get(name) ?? standFor(name);
      choices.set(name, choice);
      return choice;
    },
  };
}
