// A tool's reply as MCP wants it: once inside a string, and once more as it is.
import type { JsonObject } from '../../protocol/json.ts';
import type { ToolResult } from '../../seller/calls/pipeline.ts';

type Members = { quoted: Buffer; plain: Buffer };

const TEXT = '"content":[{"type":"text","text":"';
const STRUCTURED = '"}],"structuredContent":';

const encoded = new WeakMap<JsonObject, Members>();

/** The members `content` and `structuredContent` as JSON text, with `before` and `after` around them. */
export function contentBetween(before: string, { body, lasting }: ToolResult, after: string): string | Buffer {
  if (!lasting) {
    const plain = JSON.stringify(body);
    return before + TEXT + quote(plain) + STRUCTURED + plain + after;
  }
  const members = encoded.get(lasting) ?? encode(lasting);
  const { status, adcp_version, context } = body;
  const opening = `${JSON.stringify({ status, adcp_version, context }).slice(0, -1)},`;
  return Buffer.concat([
    Buffer.from(before + TEXT + quote(opening)),
    members.quoted,
    Buffer.from(STRUCTURED + opening),
    members.plain,
    Buffer.from(after),
  ]);
}

function encode(reply: JsonObject): Members {
  const { status: _status, adcp_version: _version, context: _context, ...own } = reply;
  const closing = JSON.stringify(own).slice(1);
  const members = { quoted: Buffer.from(quote(closing)), plain: Buffer.from(closing) };
  encoded.set(reply, members);
  return members;
}

function quote(json: string): string {
  return JSON.stringify(json).slice(1, -1);
}
