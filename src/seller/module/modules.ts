import { SetupError } from '../../platform/errors.ts';
import type { Platform } from '../../platform/platform.ts';
import type { Migrations } from '../../platform/store/ddl.ts';
import { MIGRATIONS } from '../../platform/store/migrations/index.ts';
import type { SellerMigrations } from '../../platform/store/seller-migrations.ts';
import { callName } from './admin-call.ts';
import type { BuiltInModule, Module, ModuleParts } from './module.ts';
import { BUILT_IN_SECTIONS } from './paths.ts';

type List = 'tools' | 'jobs' | 'adminCalls' | 'pages' | 'eventTypes' | 'waiting';
type ItemOf<Name extends List> = NonNullable<ModuleParts[Name]>[number];

/** The modules of one Frontdesk, in the order in which they start. A module reads it only once all are set up. */
export class Modules {
  readonly #platform: Platform;
  readonly #parts = new Map<Module | BuiltInModule, ModuleParts>();
  readonly #builtIn: BuiltInModule[] = [];
  readonly #seller: Module[] = [];

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  add<Context, Parts extends ModuleParts>(module: Module<Context, Parts>, context: Context): Parts {
    this.#seller.push(module);
    return this.#setUp(module, context);
  }

  /** Frontdesk's own modules stand on the whole platform, and on what they need of those before them. */
  builtIn<Needs, Parts extends ModuleParts>(
    module: BuiltInModule<Needs, Parts>,
    needs: Omit<Needs, keyof Platform>,
  ): Parts {
    this.#builtIn.push(module);
    return this.#setUp(module, { ...this.#platform, ...needs } as Needs);
  }

  #setUp<Context, Parts extends ModuleParts>(
    module: Module<Context, Parts> | BuiltInModule<Context, Parts>,
    context: Context,
  ): Parts {
    refuseRepeats('modules are named', [...this.#names, module.name]);
    const parts = module.setup(context);
    this.#parts.set(module, parts);
    return parts;
  }

  /** What the module's `setup` returned. */
  get<Parts extends ModuleParts>(module: Module<never, Parts>): Parts {
    const parts = this.#parts.get(module);
    if (!parts) throw new SetupError(`The module ${module.name} must be in \`modules\`, before any that uses it.`);
    return parts as Parts;
  }

  named(name: string): ModuleParts | undefined {
    return [...this.#parts].find(([module]) => module.name === name)?.[1];
  }

  get parts(): ModuleParts[] {
    return [...this.#parts.values()];
  }

  all<Name extends List>(name: Name): ItemOf<Name>[] {
    const items: ItemOf<Name>[] = [];
    for (const parts of this.#parts.values()) items.push(...(parts[name] ?? []));
    return items;
  }

  /** Apart, because a command that knows nothing of a seller's modules must still open the database. */
  get migrations(): { builtIn: Migrations; seller: SellerMigrations } {
    return { builtIn: { ...MIGRATIONS, ...migrationsOf(this.#builtIn) }, seller: migrationsOf(this.#seller) };
  }

  /** The second of two would silently go unused. */
  refuseClashes(): void {
    const shapeOf = (path: string): string => path.replace(/\{\w+\}/g, '{}');
    refuseRepeats(
      'jobs are of the kind',
      this.all('jobs').map(({ kind }) => kind),
    );
    refuseRepeats('admin calls are', this.all('adminCalls').map(callName).map(shapeOf));
    refuseRepeats(
      'waiting lists are at',
      this.all('waiting').map(({ path }) => path),
    );
    const pages = this.all('pages').map(({ path }) => shapeOf(path));
    refuseRepeats('pages are at', pages);
    for (const path of pages)
      refuseRepeats('sections of the console are', [...BUILT_IN_SECTIONS, path.split('/')[1] ?? '']);
  }

  refuseStraySettings(): void {
    const stray = Object.keys(this.#platform.config.modules).find((name) => !this.#names.includes(name));
    if (stray) throw new SetupError(`config.modules.${stray}: No module has this name.`);
  }

  get #names(): string[] {
    return [...this.#parts.keys()].map(({ name }) => name);
  }
}

function migrationsOf<Sql>(
  modules: { name: string; migrations?: Readonly<Record<string, Sql>> }[],
): Record<string, Sql> {
  return Object.fromEntries(
    modules.flatMap(({ name, migrations = {} }) =>
      Object.entries(migrations).map(([step, sql]) => [`${name}/${step}`, sql]),
    ),
  );
}

function refuseRepeats(what: string, names: readonly string[]): void {
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated !== undefined) throw new SetupError(`Two ${what} ${repeated}; one may be built in.`);
}
