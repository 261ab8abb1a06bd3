// The speed baseline: the bridge's job done plainly and efficiently on the official TypeScript SDK.
// It runs the command, logs the full output, keeps the cache in memory, and knows just the
// filters that the workloads use. It has no authentication, so it listens on loopback only.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const { commands } = JSON.parse(readFileSync(process.env.BRIDGE_COMMANDS_FILE, 'utf8'));
const logFile = `${process.env.BRIDGE_LOG_DIR}/bridge.jsonl`;
const cache = new Map();

function run({ command, cwd }, args) {
  return new Promise((resolve, reject) => {
    const child = spawn(command[0], [...command.slice(1), ...args], { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    const out = [], err = [];
    child.stdout.on('data', (chunk) => out.push(chunk));
    child.stderr.on('data', (chunk) => err.push(chunk));
    child.on('error', reject);
    child.on('close', (exit_code) =>
      resolve({ stdout: Buffer.concat(out).toString(), stderr: Buffer.concat(err).toString(), exit_code }));
  });
}

function filter({ stdout, stderr, exit_code }, pipe) {
  let lines;
  for (const stage of pipe ? pipe.split(' | ') : []) {
    if (stage === '2>&1') {
      [stdout, stderr] = [stdout + stderr, ''];
      continue;
    }
    lines ??= stdout.split('\n').slice(0, -1);
    const grep = stage.match(/^grep (?:-(\w+) )?'(.*)'$/);
    if (grep) {
      const flags = grep[1] ?? '';
      const regex = new RegExp(grep[2], flags.includes('i') ? 'i' : '');
      lines = lines.filter((line) => regex.test(line) !== flags.includes('v'));
      if (flags.includes('c')) lines = [String(lines.length)];
    } else {
      const count = Number(stage.match(/\d+/)[0]);
      lines = stage.startsWith('head') ? lines.slice(0, count) : lines.slice(-count);
    }
  }
  if (lines) stdout = lines.length ? `${lines.join('\n')}\n` : '';
  return { stdout, stderr, exit_code };
}

async function call(name, { args = [], pipe, cache: keep, cache_id }) {
  let raw = cache.get(cache_id);
  if (!raw) {
    raw = await run(commands[name], args);
    appendFileSync(logFile, `${JSON.stringify({ timestamp: new Date(), command: name, args, ...raw })}\n`);
    if (keep) cache.set((cache_id = randomUUID()), raw);
  }
  return { content: [{ type: 'text', text: JSON.stringify({ ...filter(raw, pipe), cache_id }) }] };
}

const inputSchema = z.object({
  args: z.array(z.string()).optional(),
  pipe: z.string().optional(),
  cache: z.boolean().optional(),
  cache_id: z.string().optional(),
});
const server = new McpServer({ name: 'sdk-baseline', version: '1.0.0' });
for (const name of Object.keys(commands)) server.registerTool(name, { inputSchema }, (input) => call(name, input));
if (process.argv[2] === 'stdio') {
  await server.connect(new StdioServerTransport());
} else {
  const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, enableJsonResponse: true });
  await server.connect(transport);
  createServer((request, response) => transport.handleRequest(request, response))
    .listen(Number(process.env.BRIDGE_PORT), '127.0.0.1');
}
