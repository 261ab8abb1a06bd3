// A scripted model behind Anthropic's /v1/messages and OpenAI's /v1/responses.
//
// It looks the tools of the MCP server "bridge" up, then makes `calls` ([{tool, args}]) one at a time.
// As a real model would, it calls again with the cache_id of a result that says "running". A cache_id
// of "previous" stands for the one in the last result. A call {shell: COMMAND} goes to the agent's own
// shell tool. At the end, onResult() gets all that the model was shown: [{is_error, content}].
import http from 'node:http';
import { text } from 'node:stream/consumers';

const json = JSON.stringify;
const flatten = content => (Array.isArray(content) ? content.map(part => part.text ?? '').join('\n') : content);
const isRunning = result => /"running":\s*true/.test(result.content);

function nextCall(calls, results) {
  const call = calls[results.filter(result => !isRunning(result)).length];
  const last = results.at(-1);
  const cache_id = last?.content.match(/"cache_id":\s*"([^"]+)"/)?.[1];
  if (last && isRunning(last)) return { tool: call.tool, args: { cache_id, pipe: call.args.pipe } };
  return call?.args?.cache_id === 'previous' ? { ...call, args: { ...call.args, cache_id } } : call;
}

function anthropicTurn(body, calls, onResult) {
  const name = call => `mcp__bridge__${call.tool.replace(/[^\w-]/g, '_')}`;
  const use = (id, name, input) => [
    { type: 'tool_use', id, name, input: {} },
    { type: 'input_json_delta', partial_json: json(input) },
  ];
  const done = [{ type: 'text', text: '' }, { type: 'text_delta', text: 'done' }];
  if (!body.tools?.length) return done; // a side request, such as for a title

  const seen = body.messages.flatMap(message => message.content).filter(block => block.type === 'tool_result');
  const wanted = [...new Set(calls.filter(call => call.tool).map(name))];
  if (!seen.length && wanted.length && body.tools.some(tool => tool.name === 'ToolSearch'))
    return use('toolu_find', 'ToolSearch', { query: `select:${wanted}` });
  const results = seen
    .filter(block => block.tool_use_id !== 'toolu_find')
    .map(block => ({ is_error: !!block.is_error, content: flatten(block.content) }));
  const call = nextCall(calls, results);
  if (call?.shell) return use(`toolu_${seen.length}`, 'Bash', { command: call.shell });
  if (call) return use(`toolu_${seen.length}`, name(call), call.args);
  onResult(results);
  return done;
}

function anthropic(body, calls, onResult) {
  const [content_block, delta] = anthropicTurn(body, calls, onResult);
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${Date.now()}`, type: 'message', role: 'assistant', model: body.model, content: [], usage };
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: content_block.type === 'text' ? 'end_turn' : 'tool_use' }, usage },
    { type: 'message_stop' },
  ];
}

function openaiTurn(body, calls, onResult) {
  const seen = body.input.filter(item => /_call_output$/.test(item.type));
  const call_id = `call_${seen.length}`;
  const exec = (call_id, input) => ({ type: 'custom_tool_call', call_id, name: 'exec', input });
  // Most of Codex's models reach MCP tools only from JavaScript, in cells that yield while they wait.
  const codeMode = json([body.tools, body.input.map(item => item.tools)]).includes('"name":"exec"');
  const waitingCell = item => flatten(item?.output ?? '').match(/^.{0,40}Script running with cell ID (\w+)/)?.[1];

  if (codeMode && !seen.length) return exec('find', 'text(ALL_TOOLS.filter(t => t.name.startsWith("mcp__bridge")))');
  const cell_id = waitingCell(seen.at(-1));
  if (cell_id) return { type: 'function_call', call_id, name: 'wait', arguments: json({ cell_id, yield_time_ms: 60000 }) };
  const results = seen
    .filter(item => item.call_id !== 'find' && !waitingCell(item))
    .map(item => ({ content: flatten(item.output) }));
  const call = nextCall(calls, results);
  if (!call) {
    onResult(results);
    return { type: 'message', role: 'assistant', id: 'msg_1', content: [{ type: 'output_text', text: 'done' }] };
  }
  if (call.shell) {
    const input = json({ cmd: call.shell });
    if (codeMode) return exec(call_id, `text(await tools.exec_command(${input}))`);
    return { type: 'function_call', call_id, name: 'exec_command', arguments: input };
  }
  const name = call.tool.replace(/\W/g, '_');
  if (!codeMode) return { type: 'function_call', call_id, namespace: 'mcp__bridge', name, arguments: json(call.args) };
  return exec(call_id, `for (const part of (await tools.mcp__bridge__${name}(${json(call.args)})).content) text(part.text)`);
}

const openai = (body, calls, onResult) => [
  { type: 'response.created', response: { id: 'resp_1' } },
  { type: 'response.output_item.done', item: openaiTurn(body, calls, onResult) },
  { type: 'response.completed', response: { id: 'resp_1' } },
];

export const mockModel = ({ calls, onRequest, onResult }) =>
  http.createServer(async (request, response) => {
    const raw = await text(request);
    const path = request.url.split('?')[0];
    const body = raw ? JSON.parse(raw) : null;
    onRequest({ path, body });
    if (path === '/v1/messages/count_tokens')
      return response.writeHead(200, { 'content-type': 'application/json' }).end(json({ input_tokens: raw.length >> 2 }));
    const api = { '/v1/messages': anthropic, '/v1/responses': openai }[path];
    if (!api) return response.writeHead(404).end();
    const events = api(body, calls, onResult).map(event => `event: ${event.type}\ndata: ${json(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  });
