import { splitLocator } from '../files/locator.ts';
import { LocatorError } from '../provider.ts';

const FORM = 'abfss://<container>@<account>.dfs.core.windows.net/<path>/';
const AUTHORITY =
  /^((?!.*--)[a-z0-9][a-z0-9-]{1,61}[a-z0-9])@([a-z0-9]{3,24})\.(?:dfs|blob)\.core\.windows\.net(?::443)?$/;

interface AzureLocation {
  readonly account: string;
  readonly container: string;
  readonly prefix: string;
  readonly url: string;
}

export function parseAzureLocator(locator: string): AzureLocation {
  const { authority, prefix } = splitLocator(locator, FORM);
  const [, container, account] = AUTHORITY.exec(authority.toLowerCase()) ?? [];
  if (!container || !account) throw new LocatorError(`Must have the form ${FORM}`);
  return { account, container, prefix, url: `abfss://${container}@${account}.dfs.core.windows.net/${prefix}` };
}
