// init, import and schema.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { editFile } from '../../buyer/file/edit.ts';
import { buyerFileSchema, type Imported, type Outcome, SetupError } from '../../buyer/index.ts';
import { openListener } from '../../http/listener.ts';
import { trustedUrl } from '../../platform/config/identity-settings.ts';
import { canonicalUrl } from '../../protocol/url.ts';
import { devSecrets, lastOriginIn } from '../dev-data.ts';
import { envFileFor, readEnvFileFor } from '../production.ts';
import {
  exitOnFailure,
  type FileFlags,
  failureLines,
  openFile,
  type SellerFlags,
  succeeded,
  suggestion,
  warningLines,
  withBuyer,
} from './context.ts';
import { DEFAULT_PORT } from './listen.ts';
import { forSandbox, forSellers, header, keyVariableOf, type NewSeller } from './templates.ts';
import { blocks, columns, jsonText, paint, report, say } from './terminal.ts';

export async function schema(flags: FileFlags): Promise<void> {
  say(jsonText(buyerFileSchema(), flags.json ? undefined : 2));
}

export async function init(flags: FileFlags & { data: string }, named: string[]): Promise<void> {
  if (existsSync(flags.file)) throw new SetupError(`${flags.file} already exists, and is left as it is.`);
  if (named.length === 0) return initForSandbox(flags);

  const sellers = parseSellers(named);
  report(flags, { written: create(flags.file, forSellers(sellers)) }, ({ written }) => [
    `Wrote ${written.join(' and ')}.`,
    `Put the keys in ${sellers.map(keyVariableOf).join(', ')}. Then: ${suggestion('import', flags)}`,
  ]);
}

async function initForSandbox(flags: FileFlags & { data: string }): Promise<void> {
  const origin = lastOriginIn(flags.data);
  if (!origin) {
    throw new SetupError(
      `No sandbox has run in ${flags.data}. Start one with \`frontdesk dev\`, or name your sellers: ` +
        '`frontdesk buyer init acme=https://sales.acme.example/mcp`.',
    );
  }
  const seller = { name: 'sandbox', url: `${origin}/mcp` };
  const dataDir = relative(dirname(flags.file), flags.data) || '.';
  const written = create(flags.file, forSandbox(seller, await webhookPort(), dataDir));

  const [variable, key] = [keyVariableOf(seller), devSecrets(flags.data).buyer_key];
  readEnvFileFor(flags.file);
  if (process.env[variable] !== key) appendFileSync(envFileFor(flags.file), `\n${variable}=${key}\n`, { mode: 0o600 });

  report(flags, { written: [...written, envFileFor(flags.file)] }, () => [
    `Wrote ${paint('bold', flags.file)} for the sandbox at ${seller.url}, and its key to ${envFileFor(flags.file)}. Next:`,
    '',
    ...columns(
      [
        [suggestion('listen', flags), 'in another terminal: receives webhooks'],
        [suggestion('apply', flags), 'registers the webhook and the bucket'],
        [suggestion('prove --wait', flags), 'proves that the bucket is yours'],
      ],
      '  ',
    ),
  ]);
}

async function webhookPort(): Promise<number> {
  const host = '127.0.0.1';
  const listener = await openListener({ host, port: DEFAULT_PORT }).catch(() => openListener({ host, port: 0 }));
  await listener.close();
  return Number(new URL(listener.origin).port);
}

function create(path: string, body: string): string[] {
  const schemaPath = `${path.replace(/\.ya?ml$/, '')}.schema.json`;
  writeFileSync(path, header(basename(schemaPath)) + body, { flag: 'wx' });
  writeFileSync(schemaPath, `${jsonText(buyerFileSchema(), 2)}\n`);
  return [path, schemaPath];
}

function parseSellers(named: string[]): NewSeller[] {
  const variables = new Set<string>();
  return named.map((text) => {
    const [, name, url = ''] = /^([A-Za-z][\w.-]{0,63})=(.*)$/.exec(text) ?? [];
    if (!name || !trustedUrl.safeParse(url).success) {
      throw new SetupError(`Name a seller as acme=https://sales.acme.example/mcp, not ${text}`);
    }
    const seller = { name, url: canonicalUrl(url) };
    // Two names with one variable would show each seller the other's key.
    if (variables.has(keyVariableOf(seller))) throw new SetupError(`The name ${name} is too like another.`);
    variables.add(keyVariableOf(seller));
    return seller;
  });
}

export async function importHeld(flags: SellerFlags & { overwrite?: boolean }, named: string[]): Promise<void> {
  const added = parseSellers(named);
  if (added.length > 0) addSellers(flags, added);
  const seller = added.length > 0 ? added.map(({ name }) => name) : flags.seller;
  const sellers = await withBuyer({ ...flags, seller }, (buyer) => buyer.import(flags));
  report(flags, { sellers }, (result) => importLines(result.sellers, flags));
  exitOnFailure(sellers);
}

function addSellers(flags: FileFlags, added: NewSeller[]): void {
  if (!existsSync(flags.file)) create(flags.file, '\nsellers: {}\n');
  const known = openFile(flags).sellers;
  const fresh = added.filter((seller) => !known.some(({ name, url }) => name === seller.name && url === seller.url));
  const clash = fresh.find((seller) =>
    known.some(({ name, auth }) => name === seller.name || auth.api_key_env === keyVariableOf(seller)),
  );
  if (clash) throw new SetupError(`${flags.file} already has another seller with a name like ${clash.name}.`);
  if (fresh.length === 0) return;
  editFile(
    flags.file,
    (draft) => {
      for (const seller of fresh) {
        draft.set(['sellers', seller.name], { url: seller.url, auth: { api_key_env: keyVariableOf(seller) } });
      }
    },
    ({ sellers }) => sellers.length === known.length + fresh.length,
  );
}

function importLines(outcomes: Outcome<Imported>[], flags: FileFlags): string[] {
  const lines = succeeded(outcomes).flatMap(({ seller, written, kept }) => {
    const done = written.length > 0 ? `wrote ${written.join(', ')}` : 'nothing written';
    const left = `The file has other ${kept.join(' and ')} for it. --overwrite takes the seller's.`;
    return [
      `${paint('green', '✓')} ${paint('bold', seller)}  ${done}`,
      ...warningLines(kept.length > 0 ? [left] : [], '    '),
    ];
  });
  return blocks(
    lines,
    failureLines(outcomes),
    lines.length > 0 ? [`Review ${flags.file}. Then: ${suggestion('plan', flags)}`] : [],
  );
}
