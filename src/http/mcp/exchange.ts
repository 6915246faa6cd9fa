import type { JsonObject } from '../../protocol/json.ts';
import type { Arrival } from '../../seller/access/arrival.ts';
import type { Pipeline, ToolResult } from '../../seller/calls/pipeline.ts';
import type { RegisteredTool } from '../../seller/calls/registry.ts';
import type { Caller } from '../../seller/tool/caller.ts';
import { hasHungUp } from '../node-request.ts';

/** A message that has been parsed, and whose sender is known. For a task method, the sender is a principal. */
export type Exchange = { arrival: Arrival; message: JsonObject; caller: Caller | undefined };

export function callTool(pipeline: Pipeline, { arrival, caller }: Exchange, tool: RegisteredTool): Promise<ToolResult> {
  return pipeline.call(tool, arrival.tool?.input ?? {}, caller, { hasHungUp: () => hasHungUp(arrival.request) });
}
