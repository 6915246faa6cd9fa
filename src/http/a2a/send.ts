// A message either calls a tool or answers a task's question.
import type { SendMessageRequest, StreamResponse, Task, TaskPushNotificationConfig } from '@a2a-js/sdk';
import { z } from 'zod';
import { AdcpError } from '../../protocol/errors.ts';
import { clip, isJsonObject } from '../../protocol/json.ts';
import { isFinal, type TaskStatus } from '../../protocol/task-status.ts';
import { validate } from '../../protocol/validation.ts';
import type { ToolResult } from '../../seller/calls/pipeline.ts';
import { isMirror, type NativeTask } from '../../seller/tasks/native/native-task.ts';
import type { TaskView } from '../../seller/tasks/view.ts';
import type { Caller } from '../../seller/tool/caller.ts';
import { hasHungUp } from '../node-request.ts';
import type { Content } from './exchange.ts';
import { acceptPush } from './push-configs.ts';
import { historyLength, type Scope } from './scope.ts';
import { opening, updatesTo } from './tasks.ts';

const sending = z.object({
  message: z.object({ messageId: z.string().min(1), contextId: z.string().max(255), taskId: z.string() }),
  configuration: z.object({ historyLength }).optional(),
});

type Sent = Exclude<Content, { problem: string }> & {
  messageId: string;
  contextId?: string;
  asked?: TaskPushNotificationConfig;
};

function hasEndedOrPaused(status: TaskStatus): boolean {
  return isFinal(status) || status === 'input-required' || status === 'auth-required';
}

export async function sendMessage(scope: Scope, request: SendMessageRequest): Promise<Task> {
  const task = await deliver(scope, request);
  const latest = isMirror(task) && blocks(scope, request) ? await waitFor(scope, task) : task;
  return scope.present(latest, request.configuration?.historyLength);
}

/** The message has taken effect, so a wait that cannot be held must not read as its refusal. */
function waitFor({ backend, watcher }: Scope, task: TaskView): Promise<TaskView> {
  return backend.native.watches
    .until(watcher(), task, ({ status }) => hasEndedOrPaused(status))
    .catch((error) => {
      if (error instanceof AdcpError && error.errors[0].recovery === 'transient') return task;
      throw error;
    });
}

export async function* sendMessageStream(
  scope: Scope,
  request: SendMessageRequest,
): AsyncGenerator<StreamResponse, void> {
  const task = await deliver(scope, request);
  // Shown before anything can be refused, for the same reason.
  yield await opening(scope, task, request.configuration?.historyLength);
  if (!isMirror(task) || hasEndedOrPaused(task.status)) return;
  for await (const state of scope.backend.native.watches.follow(scope.watcher(), task.handle)) {
    if (state.revision > task.revision) yield* updatesTo(scope, state);
    if (hasEndedOrPaused(state.status)) return;
  }
}

/** 1.0 waits unless told not to, and 0.3 only when told to. */
function blocks({ exchange }: Scope, { configuration }: SendMessageRequest): boolean {
  return configuration ? !configuration.returnImmediately : exchange.version === '1.0';
}

async function deliver(scope: Scope, request: SendMessageRequest): Promise<NativeTask> {
  const { content } = scope.exchange;
  const { messageId, taskId, contextId } = validate(sending, request).message;
  if ('problem' in content) throw new AdcpError('INVALID_REQUEST', content.problem);

  const sent = {
    ...content,
    messageId,
    contextId: contextId || undefined,
    asked: request.configuration?.taskPushNotificationConfig,
  };
  return taskId && (await isAnswer(scope, taskId)) ? answer(scope, taskId, sent) : call(scope, sent);
}

/** While any work is open, AdCP's SDKs put its id on their next call too. */
async function isAnswer({ exchange, tasks, caller }: Scope, taskId: string): Promise<boolean> {
  if (exchange.dialect !== 'sdk') return true;
  try {
    const task = await tasks.get(caller as Caller, taskId);
    return isMirror(task) && task.question !== undefined;
  } catch (error) {
    if (error instanceof AdcpError && error.code === 'REFERENCE_NOT_FOUND') return false;
    throw error;
  }
}

async function answer(scope: Scope, taskId: string, sent: Sent): Promise<NativeTask> {
  const { data, tool, messageId, contextId, asked } = sent;
  const { owner, task } = await scope.find(taskId);
  if (contextId !== undefined && contextId !== task.contextId) {
    throw new AdcpError('INVALID_REQUEST', "message.contextId is not the task's.");
  }
  const push = asked && (await acceptPush(scope, asked));
  const namesItsSkill = isMirror(task) && tool?.name === task.taskType;
  const given = namesItsSkill ? tool.input : data;
  // AdCP's SDK puts the answer one level further down, beside its version pins.
  const unwrapped = scope.exchange.dialect === 'sdk' && isJsonObject(given.input) ? given.input : given;
  const answered = await scope.tasks.answer(owner, task.handle, unwrapped, messageId);
  if (push) await scope.backend.native.pushes.set(owner, answered, push);
  return answered;
}

async function call(scope: Scope, { tool: named, contextId, asked }: Sent): Promise<NativeTask> {
  const { backend, tasks, caller, exchange } = scope;
  if (!named) throw new AdcpError('INVALID_REQUEST', 'The data part must name a "skill".');
  const tool = backend.pipeline.tools.find(named.name);
  if (!tool) throw new AdcpError('INVALID_REQUEST', `Unknown skill: ${clip(named.name)}`);

  // Checked first, so that no task is made whose pushes cannot be sent. It looks up a name, so it is rate limited.
  const push = asked && tool.tool.task && backend.pipeline.admit(caller) && (await acceptPush(scope, asked));
  const result = await backend.pipeline.call(tool, named.input, caller, {
    contextId,
    hasHungUp: () => hasHungUp(exchange.arrival.request),
  });
  if (result.taskId === undefined) {
    return tasks.wrap(caller, exchange.dialect === 'sdk' ? withoutCanceledBuy(result) : result, contextId);
  }

  const owner = caller as Caller;
  const mirror = await tasks.mirror(owner, result.taskId);
  const task = exchange.endpoint === 'a2a' ? await tasks.wrap(owner, result, contextId ?? mirror.contextId) : mirror;
  // Outside the profile, whoever gives a push config with slow work wants to hear how that work ends.
  if (push) await backend.native.pushes.set(owner, exchange.dialect === 'profile' ? task : mirror, push);
  return task;
}

/** In AdCP 3.0 a reply's optional `status` is the buy's, and the SDK would read a cancel that worked as a failed call. */
function withoutCanceledBuy(result: ToolResult): ToolResult {
  const { status, ...body } = result.body;
  return status === 'canceled' && body.media_buy_id && !body.task_id ? { ...result, body } : result;
}
