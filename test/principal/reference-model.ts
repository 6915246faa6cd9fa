// The rules of sync_principal for one principal, as plainly as they can be put. It shares no code with the seller.
import { isDeepStrictEqual as same } from 'node:util';

type Subscriber = { id: string; path: string; events: string[]; active: boolean };
type Destination = { id: string; folder: string; active: boolean };
export type Request = {
  subscribers?: Subscriber[];
  destinations?: Destination[];
  versions?: string[];
  dryRun: boolean;
  fence?: 'current' | 'stale';
};

/** Refs are numbered in the order in which they are made. */
type Generation = Destination & { refs: number[]; proven: boolean };

export const DEAF_PATH = 'deaf';
export const BAD_FOLDER = '..';

const byId = <Entry extends { id: string }>(entries: Entry[]) => entries.toSorted((a, b) => a.id.localeCompare(b.id));
const proofOf = ({ path, events }: Subscriber) => `${path} ${events}`;

export class PrincipalModel {
  /** 0 until the first applied sync. */
  version = 0;
  subscribers: Subscriber[] = [];
  destinations: Generation[] = [];
  retired: Record<string, number[]> = {};
  versions: string[] = [];
  #proofs: Record<string, string | undefined> = {};
  #refsMade = 0;

  /** The action or the error code, and the subscribers that are challenged on the way. */
  sync(request: Request): { outcome: string; challenged: string[] } {
    const { subscribers, destinations, versions, fence, dryRun } = request;
    if (fence === 'stale' || (fence && this.version === 0)) return { outcome: 'CONFLICT', challenged: [] };
    if (destinations?.some(({ folder }) => folder === BAD_FOLDER))
      return { outcome: 'INVALID_REQUEST', challenged: [] };

    const action = this.#actionOf(request);
    if (dryRun) return { outcome: `would be ${action}`, challenged: [] };

    const unproven = subscribers?.filter((one) => one.active && this.#proofs[one.id] !== proofOf(one)) ?? [];
    const challenged = unproven.map(({ id }) => id).sort();
    if (unproven.some(({ path }) => path === DEAF_PATH)) return { outcome: 'VALIDATION_ERROR', challenged };

    if (subscribers) this.#replaceSubscribers(subscribers);
    if (destinations) this.#replaceDestinations(destinations);
    this.versions = versions ?? this.versions;
    if (action !== 'unchanged' || this.version === 0) this.version++;
    return { outcome: action, challenged };
  }

  /** The owner places every marker that is asked for. Returns the events that follow, as `subscriber destination`. */
  placeMarkers(): string[] {
    const pending = this.destinations.filter(({ active, proven }) => active && !proven);
    for (const destination of pending) destination.proven = true;
    const listening = this.subscribers.filter(({ active, events }) => active && events.includes('principal.changed'));
    return listening.flatMap((subscriber) => pending.map(({ id }) => `${subscriber.id} ${id}`)).sort();
  }

  /** What is stored, as a request would send it. */
  sections() {
    const destinations = this.destinations.map(({ id, folder, active }) => ({ id, folder, active }));
    return { subscribers: this.subscribers, destinations, versions: this.versions };
  }

  #actionOf({ subscribers, destinations, versions }: Request) {
    const differs =
      (subscribers && !same(byId(subscribers), this.subscribers)) ||
      (destinations && !same(byId(destinations), this.sections().destinations)) ||
      (versions && !same(versions, this.versions));
    if (!differs) return 'unchanged';
    return subscribers?.length || destinations?.length || versions ? 'updated' : 'cleared';
  }

  #replaceSubscribers(subscribers: Subscriber[]) {
    this.#proofs = Object.fromEntries(
      subscribers.map((one) => [one.id, one.active ? proofOf(one) : this.#proofs[one.id]]),
    );
    this.subscribers = byId(subscribers);
  }

  #replaceDestinations(destinations: Destination[]) {
    for (const { id, refs } of this.destinations) {
      if (!destinations.some((kept) => kept.id === id)) this.retired[id] = [...refs, ...(this.retired[id] ?? [])];
    }
    this.destinations = byId(destinations).map((wanted) => {
      const before = this.destinations.find(({ id }) => id === wanted.id);
      if (before?.folder === wanted.folder) return { ...before, ...wanted };
      return { ...wanted, refs: [++this.#refsMade, ...(before?.refs ?? [])], proven: false };
    });
  }
}
