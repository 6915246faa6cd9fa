// Cursors and checkpoints. Each is sealed to what it was issued for, so it opens for no other caller, account or filter.
import type { Sealed } from '../../../platform/store/columns.ts';
import type { Vault } from '../../../platform/store/vault.ts';
import { AdcpError } from '../../../protocol/errors.ts';
import { digestOf } from '../../../protocol/json.ts';

export const DEFAULT_PAGE = 50;

interface Tokens<Content> {
  issue(content: Content): string;
  read(token: string): Content;
}

export function tokensFor<Content>(vault: Vault, field: string, issuedFor: unknown): Tokens<Content> {
  const owner = digestOf([field, issuedFor]);
  return {
    issue: (content) => vault.seal(JSON.stringify(content), owner),
    read(token): Content {
      try {
        return JSON.parse(vault.open(token as Sealed, owner));
      } catch {
        throw new AdcpError('INVALID_REQUEST', `${field} was not issued for this account and these filters.`, {
          field,
        });
      }
    },
  };
}
