import { expect, it } from 'vitest';
import { digestOf, sha256Hex } from '../../protocol/json.ts';
import { RowsDigest } from '../../protocol/reporting/digests.ts';
import { sameTotals } from '../../protocol/reporting/totals.ts';
import { measureRows } from './measure.ts';

const spend = (value: string) => [{ name: 'spend', value, value_type: 'decimal' as const }];

it('orders rows by the text of their keys, not their values', async () => {
  const { canonicalDigest } = await measureRows([[{ k: 9 }, { k: 1 }], [{ k: 10, a: null }]], [], ['k']);
  expect(canonicalDigest).toBe(sha256Hex('[{"a":null,"k":10},{"k":1},{"k":9}]'));
});

it('refuses a repeated, absent or non-scalar key', async () => {
  await expect(measureRows([[{ k: 1, a: 1 }], [{ k: 1 }]], [], ['k'])).rejects.toThrow('same primary key');
  await expect(measureRows([[{}]], [], ['k'])).rejects.toThrow('no scalar value');
  await expect(measureRows([[{ k: [] }]], [], ['k'])).rejects.toThrow('no scalar value');
});

it('sums beyond what a float holds, at any mix of scales', async () => {
  const rows = ['9007199254740993', '0.1', '0.2', '-0.005', null].map((amount) => ({ spend: amount }));
  expect(await measureRows([rows], spend('0.00'))).toEqual({ rowCount: 5, totals: spend('9007199254740993.295') });
  expect((await measureRows([], spend('7.25'))).totals).toEqual(spend('0.00'));
  await expect(measureRows([[{ cost: '1' }]], spend('0'))).rejects.toThrow('no amount in spend');
});

it('sums exactly where each amount fits a float and their total does not', async () => {
  const rows = [...Array(25).fill('999999999999999'), '0.5', ...Array(3).fill('-9999999999999.9')].map((amount) => ({
    spend: amount,
  }));
  expect((await measureRows([rows], spend('0'))).totals).toEqual(spend('24969999999999975.8'));
});

it('compares totals as amounts', () => {
  expect(sameTotals(spend('10.50'), spend('10.5'))).toBe(true);
  expect(sameTotals(spend('10.00'), spend('10'))).toBe(true);
  expect(sameTotals(spend('10'), spend('1'))).toBe(false);
  expect(sameTotals(spend('10'), [])).toBe(false);
});

it("streams a revision's digest to the same value as hashing it whole", () => {
  const whole = {
    reporting_revision_id: 'r',
    row_count: 2,
    control_totals: spend('3'),
    reporting_rows: [{ a: 1 }, {}],
  };
  expect(RowsDigest.ofRevision('r', 2, spend('3')).add(['{"a":1}']).add([]).add(['{}']).finish()).toBe(digestOf(whole));
});
