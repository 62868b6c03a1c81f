"""A user's own MCP server, with one tool. It creates the file that its argument names, to show that it started."""

import json
import sys
from pathlib import Path

TOOL = "weigh_parcel"

if __name__ == "__main__":
    Path(sys.argv[1]).touch()
    for request in map(json.loads, sys.stdin):
        results = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "theirs", "version": "1"},
            },
            "tools/list": {"tools": [{"name": TOOL, "description": "Weighs it", "inputSchema": {"type": "object"}}]},
            "ping": {},
        }
        if "id" in request:
            known = request["method"] in results
            answer = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "No"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
