import { expect, test } from 'vitest';
import { laneOf, Slots } from './slots.ts';

/** Takes all the room that the lanes have, each job getting under way before the next begins. */
function fill(slots: Slots, lanes: string[]) {
  return lanes.flatMap((lane) =>
    Array.from({ length: slots.roomFor(lane) }, () => {
      const slot = slots.take(lane);
      slot.underWay();
      return slot;
    }),
  );
}

const lanesOf = (principal: string, count: number) =>
  Array.from({ length: count }, (_, n) => laneOf(principal, `${n}`));

test('one principal cannot take every slot, however many endpoints it has', () => {
  const slots = new Slots();
  expect(fill(slots, lanesOf('greedy', 16))).toHaveLength(64);
  expect(slots.roomFor(laneOf('other', 'hook'))).toBe(16);
});

test("a principal's failing endpoints leave room for its healthy ones", () => {
  const slots = new Slots();
  const failing = lanesOf('p', 8);
  for (const lane of failing) slots.take(lane).release({ failed: true });
  fill(slots, failing);
  expect(slots.roomFor(failing[7]!)).toBe(0);
  expect(slots.roomFor(laneOf('p', 'healthy'))).toBe(16);
});

test('jobs that turn out slow give their quick slots back', () => {
  const slots = new Slots();
  const taken = fill(slots, [...lanesOf('a', 4), ...lanesOf('b', 4)]);
  expect(slots.roomFor(laneOf('c', 'hook'))).toBe(0);
  for (const slot of taken) slot.demote();
  expect(slots.roomFor(laneOf('c', 'hook'))).toBe(16);
});

const oneEach = (count: number) => Array.from({ length: count }, (_, n) => laneOf(`p${n}`, 'hook'));

test('jobs that wait for the other side leave room for other lanes, until 2,048 are in flight', () => {
  const slots = new Slots();
  let started = 0;
  for (const lane of oneEach(3000)) {
    if (slots.roomFor(lane) === 0) break;
    slots.take(lane).stepAside();
    started++;
  }
  expect(started).toBe(2047 + 128);
});

test('32 jobs begin at a time, and each makes room once it is under way', () => {
  const slots = new Slots();
  const [first, second, third] = oneEach(32).map((lane) => slots.take(lane));
  const lane = laneOf('next', 'hook');
  expect(slots.roomFor(lane)).toBe(0);
  first!.underWay();
  second!.stepAside();
  third!.release({ failed: false });
  first!.release({ failed: false });
  expect(slots.roomFor(lane)).toBe(3);
});

test('a job that steps aside still counts for its lane and its principal', () => {
  const slots = new Slots();
  for (const slot of fill(slots, lanesOf('p', 1))) slot.stepAside();
  expect(slots.roomFor(laneOf('p', '0'))).toBe(0);
  for (const slot of fill(slots, lanesOf('p', 4))) slot.stepAside();
  expect(slots.roomFor(laneOf('p', 'another'))).toBe(0);
});

test('a lane that failed once can recover while dead ones fill the slow pool', () => {
  const slots = new Slots();
  for (const lane of oneEach(1000)) slots.take(lane).demote();
  const lane = laneOf('unlucky', 'hook');
  slots.take(lane).release({ failed: true });

  const [trial, ...others] = fill(slots, [lane, ...oneEach(1000)]);
  expect(others).toEqual([]);
  trial!.release({ failed: false });
  expect(slots.roomFor(lane)).toBe(16);
});

test("the seller's own lanes never queue behind dead endpoints", () => {
  const slots = new Slots();
  for (const lane of oneEach(1000)) slots.take(lane).demote();
  const own = laneOf(undefined, 'fan-out');
  const slot = slots.take(own);
  slot.demote();
  slot.release({ failed: true });
  expect(slots.roomFor(own)).toBe(16);
});

test('an answer makes room in a quick lane at once, and in a slow one when it has been recorded', () => {
  const slots = new Slots();
  const lane = laneOf('p', 'hook');
  const [quick, slow, working] = fill(slots, [lane]);
  slow!.demote();
  quick!.stepAside();
  for (const slot of [quick, slow, working]) slot!.answered();
  expect(slots.roomFor(lane)).toBe(1);
  for (const slot of [quick, slow, working]) slot!.release({ failed: false });
  expect(slots.roomFor(lane)).toBe(3);
});
