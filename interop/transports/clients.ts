// The official clients, each reduced to what a buyer does with a task.
import { randomUUID } from 'node:crypto';
import { A2AClient } from '@a2a-js/sdk/client';
import { createTestClient } from '@adcp/sdk/testing';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { Client as Client2025 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport2025 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CallToolResultSchema, CreateTaskResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { SendMessageRequest, Task } from 'a2a-v1';
import { ClientFactory, JsonRpcTransportFactory } from 'a2a-v1/client';
import { onTestFinished } from 'vitest';
import { dataOf, TASK_KEY } from '../../test/support/transports.ts';

const INFO = { name: 'buyer', version: '1' };
const SKILL = 'create_media_buy';

export const largeBuy = () => ({
  idempotency_key: randomUUID(),
  account: { brand: { domain: 'acme.example' }, operator: 'agency.example' },
  brand: { domain: 'acme.example' },
  start_time: 'asap' as const,
  end_time: '2099-01-01T00:00:00Z',
  packages: [{ product_id: 'video_preroll', pricing_option_id: 'video_preroll_cpm', budget: 300_000 }],
});

const withKey =
  (key: string): typeof fetch =>
  (url, init) => {
    const headers = new Headers(init?.headers);
    headers.set('authorization', `Bearer ${key}`);
    return fetch(url, { ...init, headers });
  };

interface NativeClient<Library> {
  library: Library;
  /** Submits a large buy as a mirror, and returns its handle. */
  submit(buy?: Record<string, unknown>): Promise<string>;
  /** The native status, AdCP's own members, and the payload. */
  read(handle: string): Promise<{ state: string; adcp: any; payload?: any }>;
  cancel(handle: string): Promise<unknown>;
}

export async function mcp2025(url: string, key: string): Promise<NativeClient<Client2025>> {
  const library = new Client2025(INFO);
  await library.connect(new Transport2025(new URL(`${url}/mcp`), { fetch: withKey(key) }));
  onTestFinished(() => library.close());
  const { tasks } = library.experimental;
  return {
    library,
    async submit(buy = largeBuy()) {
      const params = { name: SKILL, arguments: buy, task: {}, _meta: { [TASK_KEY]: { follow: true } } };
      return (await library.request({ method: 'tools/call', params }, CreateTaskResultSchema)).task.taskId;
    },
    async read(handle) {
      const { status, _meta } = await tasks.getTask(handle);
      const result = status === 'working' ? undefined : await tasks.getTaskResult(handle, CallToolResultSchema);
      return { state: status, adcp: _meta?.[TASK_KEY], payload: result?.structuredContent };
    },
    cancel: (handle) => tasks.cancelTask(handle),
  };
}

export async function mcp2026(url: string, key: string): Promise<NativeClient<TasksClientExtension>> {
  const library = new TasksClientExtension();
  const options = { versionNegotiation: { mode: 'auto' as const }, capabilities: { elicitation: { form: {} } } };
  const client = new Client(INFO, { ...options, extensions: [library] });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { fetch: withKey(key) }));
  onTestFinished(() => client.close());
  return {
    library,
    submit: async (buy = largeBuy()) => ((await library.callTool({ name: SKILL, arguments: buy })) as any).task.taskId,
    async read(handle) {
      const task: any = await library.get(handle);
      return { state: task.status, adcp: task._meta[TASK_KEY], payload: task.result?.structuredContent };
    },
    cancel: (handle) => library.cancel(handle),
  };
}

const readA2a = (task: any) => ({
  state: task.status.state,
  adcp: task.metadata[TASK_KEY],
  payload: dataOf(task),
});

export const message1 = (data: object, configuration?: object) =>
  SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ data }] },
    configuration,
  });

export async function a2a1(url: string, key: string, path = '/a2a/native/') {
  const factory = new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl: withKey(key) })] });
  const library = await factory.createFromUrl(`${url}${path}`);
  const request = (input: object) => message1({ skill: SKILL, input }, { returnImmediately: true });
  return {
    library,
    submit: async (buy: object = largeBuy()) => ((await library.sendMessage(request(buy))) as Task).id,
    read: async (id) => readA2a(Task.toJSON(await library.getTask({ tenant: '', id }))),
    cancel: (id) => library.cancelTask({ tenant: '', id, metadata: undefined }),
  } satisfies NativeClient<typeof library>;
}

export async function a2a03(url: string, key: string): Promise<NativeClient<A2AClient>> {
  const card = `${url}/a2a/native/.well-known/agent-card.json`;
  const library = await A2AClient.fromCardUrl(card, { fetchImpl: withKey(key) });
  const resultOf = ({ result, error }: any) => result ?? Promise.reject(new Error(error.message));
  return {
    library,
    async submit(buy = largeBuy()) {
      const parts = [{ kind: 'data' as const, data: { skill: SKILL, parameters: buy } }];
      const message = { kind: 'message', role: 'user', messageId: randomUUID(), parts } as const;
      return (await library.sendMessage({ message }).then(resultOf)).id;
    },
    read: (id) => library.getTask({ id }).then(resultOf).then(readA2a),
    cancel: (id) => library.cancelTask({ id }).then(resultOf),
  };
}

/** The SDK's ordinary `AgentClient`. Its root module has more types than the linter can load. */
export function adcpSdk(url: string, key: string, protocol: 'mcp' | 'a2a') {
  return createTestClient(protocol === 'mcp' ? `${url}/mcp` : url, protocol, { auth: { type: 'bearer', token: key } });
}
