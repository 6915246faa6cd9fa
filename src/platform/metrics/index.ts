import type { Readings } from './gauges.ts';
import type { Instruments } from './instruments.ts';

export type { Readings };

const MAX_WAITING = 256;

export interface Metrics {
  /** `outcome` is `ok`, or the code of the error that the caller got. */
  call(tool: string, outcome: string, seconds: number): void;
  webhookAttempt(result: 'accepted' | 'refused' | 'no_answer', seconds: number): void;
  webhookEnded(state: string): void;
  jobFailed(kind: string): void;
  /** All of them in Prometheus's text format. */
  expose(readings: Readings): Promise<string>;
}

/**
 * What this process counts. Observations wait in a list and are counted in bunches, which is cheaper, and no start pays
 * for loading prom-client.
 */
export function createMetrics(): Metrics {
  const waiting: ((instruments: Instruments) => void)[] = [];
  let loading: Promise<Instruments> | undefined;

  async function upToDate(): Promise<Instruments> {
    loading ??= import('./instruments.ts').then(({ createInstruments }) => createInstruments());
    const instruments = await loading;
    for (const observation of waiting.splice(0)) observation(instruments);
    return instruments;
  }

  function observe(observation: (instruments: Instruments) => void): void {
    if (waiting.push(observation) === MAX_WAITING) void upToDate();
  }

  return {
    call: (tool, outcome, seconds) =>
      observe(({ calls, callSeconds }) => {
        calls.inc({ tool, outcome });
        callSeconds.observe({ tool }, seconds);
      }),
    webhookAttempt: (result, seconds) => observe(({ attemptSeconds }) => attemptSeconds.observe({ result }, seconds)),
    webhookEnded: (state) => observe(({ webhooks }) => webhooks.inc({ state })),
    jobFailed: (kind) => observe(({ jobFailures }) => jobFailures.inc({ kind })),
    expose: async (readings) => (await upToDate()).expose(readings),
  };
}
