// Lists and calls the tools with the TypeScript MCP SDK, over stdio and HTTP.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, command, ...args] = process.argv.slice(2);
const transports = [
  new StdioClientTransport({ command, args, env: process.env }),
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
];
for (const transport of transports) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  const { tools } = await client.listTools();
  const stored = await client.callTool({ name: "store", arguments: { content: "缓存层改用Redis" } });
  const found = await client.callTool({ name: "recall", arguments: { query: "缓存" } });
  console.log(tools.length, stored.structuredContent.status, found.structuredContent.hits[0].content);
  await client.close();
}
