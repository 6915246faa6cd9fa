import { expect, test } from 'vitest';
import { withLazyDeadline } from './deadline.ts';

test('a signal that is first asked for after the deadline has aborted already', async () => {
  let signal!: () => AbortSignal;
  const endless = withLazyDeadline({ timeoutMs: 1 }, (given) => {
    signal = given;
    return new Promise(() => {});
  });
  await expect(endless).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(signal().reason).toMatchObject({ name: 'TimeoutError' });
});
