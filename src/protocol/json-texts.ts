// A reply as MCP wants it: once as JSON, and once more inside a string.
import type { JsonObject } from './json.ts';

/** `quoted` is `plain` as it stands between the quotes of a JSON string. */
type Texts = { plain: string; quoted: string };

const ready = new WeakMap<object, Texts & { name: string }>();

/** Serializes the members of a large reply ahead of the calls that get it. They must never change afterwards. */
export function serializeAhead(reply: JsonObject): JsonObject {
  for (const [name, value] of Object.entries(reply)) {
    if (value instanceof Object) ready.set(value, { name, ...textsOfMember(name, value) });
  }
  return reply;
}

export function textsOf(reply: JsonObject): Texts {
  if (!Object.values(reply).some((value) => ready.has(value as object))) return withQuoted(JSON.stringify(reply));
  const members = Object.entries(reply).filter(([, value]) => value !== undefined);
  const { plain, quoted } = members
    .map(([name, value]) => {
      const texts = ready.get(value as object);
      return texts?.name === name ? texts : textsOfMember(name, value);
    })
    .reduce((a, b) => ({ plain: `${a.plain},${b.plain}`, quoted: `${a.quoted},${b.quoted}` }));
  return { plain: `{${plain}}`, quoted: `{${quoted}}` };
}

function textsOfMember(name: string, value: unknown): Texts {
  return withQuoted(`${JSON.stringify(name)}:${JSON.stringify(value)}`);
}

function withQuoted(plain: string): Texts {
  return { plain, quoted: JSON.stringify(plain).slice(1, -1) };
}
