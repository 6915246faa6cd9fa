import { isJsonObject, type Path } from '../../protocol/json.ts';
import { MalformedJson, NOT_JSON, parseStrictJson } from '../../protocol/strict-json.ts';
import type { JsonSchema } from './published-schema.ts';

/** Some MCP hosts send an object or array as a string of JSON. Decodes those, where the schema wants no string. */
export function decode(value: unknown, schema: JsonSchema, path: Path = []): unknown {
  const { type, properties, items } = schema;
  if (type !== 'object' && type !== 'array') return value;
  const decoded = typeof value === 'string' ? parseOrKeep(value, path) : value;

  if (Array.isArray(decoded) && items) return decoded.map((item, index) => decode(item, items, [...path, index]));
  if (!isJsonObject(decoded) || !properties) return decoded;
  const members = { ...decoded };
  for (const name of Object.keys(members)) {
    const property = Object.hasOwn(properties, name) && properties[name];
    if (property) members[name] = decode(members[name], property, [...path, name]);
  }
  return members;
}

function parseOrKeep(text: string, path: Path): unknown {
  try {
    return parseStrictJson(text, path);
  } catch (error) {
    // Plain text is left for the validator, which says what was wanted.
    if (error instanceof MalformedJson && error.problem === NOT_JSON) return text;
    throw error;
  }
}
