import { Hono } from 'hono';
import type { Platform } from '../../platform/platform.ts';
import { endOfTurn } from '../../platform/turn.ts';
import { AdcpError } from '../../protocol/errors.ts';
import { isJsonObject, type JsonObject, type Path } from '../../protocol/json.ts';
import type { Arrival } from '../../seller/access/authenticate.ts';
import { readBody } from '../guards.ts';
import { parseMessage, refusalResponse } from '../json-rpc.ts';
import type { Backend } from '../transport.ts';
import { createDirectCalls } from './direct.ts';
import type { McpDispatch } from './server.ts';

/** MCP over Streamable HTTP, with no sessions: any replica answers any request. */
export function mcpRoutes(platform: Platform, backend: Backend): Hono {
  const { pipeline } = backend;
  const answerDirectly = createDirectCalls(platform, pipeline);
  let dispatch: Promise<McpDispatch> | undefined;

  return new Hono()
    .post('/mcp', async ({ req: { raw: request } }) => {
      const body = await readBody(request);
      await endOfTurn();
      const message = parseMessage(body, inputDepth);
      try {
        const arrival = { request, body, method: String(message.method), tool: toolCallIn(message) };
        const caller = arrival.method.startsWith('tasks/')
          ? pipeline.admit(await pipeline.identify(arrival, { needsCredential: true }))
          : await pipeline.identify(arrival);
        const exchange = { arrival, message, caller };
        const answer = await answerDirectly(exchange);
        if (answer) return answer;
        dispatch ??= import('./server.ts').then((server) => server.createMcpDispatch(platform, backend));
        return await (await dispatch)(exchange);
      } catch (error) {
        if (error instanceof AdcpError) return refusalResponse(error, message.id);
        throw error;
      }
    })
    .all('/mcp', (c) => c.body(null, 405, { allow: 'POST' }));
}

function inputDepth([first, second, ...inside]: Path): number {
  return first === 'params' && second === 'arguments' && inside.length > 0 ? 2 : 0;
}

function toolCallIn({ method, params }: JsonObject): Arrival['tool'] {
  if (method !== 'tools/call' || !isJsonObject(params) || typeof params.name !== 'string') return undefined;
  return { name: params.name, input: isJsonObject(params.arguments) ? params.arguments : {} };
}
