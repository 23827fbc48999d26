"""The examples of sockets, streams, gRPC, JSON-RPC and MCP."""

import json

from support import Hang, Reply, grpc_orders, mcp_servers
from support.manual import example
from support.sockets import socket_server


def test_a_socket_that_stays_open(reader, project, shop):
    account = {"email": "ada@example.test", "password": "a long password"}
    project.collection(
        {"method": "POST", "url": "/users", "json": account},
        {"method": "POST", "url": "/login", "json": account, "extract": {"token": "data.token"}},
        file="login.toml",
    )
    assert len(reader.passes(example("sockets.md", "collections/feed.toml"))) == 5


def test_a_subscription(reader):
    def tick(connection):
        assert json.loads(connection.recv())["payload"] == {"client": "tests"}
        connection.send(json.dumps({"type": "connection_ack"}))
        asked = json.loads(connection.recv())
        for count in (1, 2, 3):
            connection.send(
                json.dumps({"id": asked["id"], "type": "next", "payload": {"data": {"ticks": count}}})
            )
        list(connection)  # until the client leaves

    with socket_server(subprotocols=["graphql-transport-ws"]) as sockets:
        sockets.handler = tick
        reader.use(f"http://127.0.0.1:{sockets.port}")
        reader.passes(example("sockets.md", "collections/subscription.toml"))


def test_a_stream_that_stays_open(reader, server):
    events = mcp_servers.events({"state": "running"}, {"state": "done"})
    server.on("/events", Hang(f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n{events}".encode()))
    assert len(reader.passes(example("sockets.md", "collections/events.toml"))) == 2
    assert server.targets == ["/events"]


def test_grpc(reader, project):
    proto = project.write("collections/proto/shop/orders.proto", grpc_orders.PROTO)
    with grpc_orders.serving(proto) as url:
        reader.use(url)
        created, _ = reader.passes(example("grpc.md", "shop.Orders/Create"))
        reader.passes(example("grpc.md", "shop.Orders/Watch"))
    assert created["extracted"] == {"order_id": 9007199254740993}


def test_json_rpc(reader, server):
    def answer(seen):
        match seen.json:
            case {"method": "add", "params": numbers}:
                return mcp_servers.reply(seen, result=sum(numbers))
            case {"method": "divide", "params": {"b": 0}}:
                return mcp_servers.reply(seen, error={"code": -32602, "message": "b is 0"})
        return Reply(status=204)

    server.on("/rpc", answer)
    reader.passes(example("rpc.md", "jsonrpc = "))
    assert server.last.json == {"jsonrpc": "2.0", "method": "log", "params": ["done"]}


def test_mcp(reader, project, server):
    def search(seen):
        is_text = isinstance(seen.json["params"]["arguments"]["q"], str)
        result = {"structuredContent": {"total": 2}} if is_text else {"isError": True}
        return mcp_servers.reply(seen, result={"content": [], **result})

    tools = [{"name": "search", "inputSchema": {"type": "object"}}]
    scripted = mcp_servers.Scripted(server)
    scripted.on["tools/list"] = lambda seen: mcp_servers.reply(seen, result={"tools": tools})
    scripted.on["tools/call"] = search
    server.on("/mcp", lambda seen: scripted.answer(seen) if seen.header("Authorization") else Reply({}, 401))
    project.configure(auth={"type": "bearer", "token": "made-up-token"})
    assert len(reader.passes(example("rpc.md", "mcp = "))) == 4
