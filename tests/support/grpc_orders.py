"""The gRPC service that docs/grpc.md calls, built on grpcio."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_reflection.v1alpha import reflection

PROTO = """syntax = "proto3";
package shop;
enum State { NEW = 0; PAID = 1; }
message Line { string sku = 1; int32 count = 2; }
message Order { int64 id = 1; int64 customer_id = 2; repeated Line lines = 3; State state = 4; bool is_paid = 5; }
service Orders {
  rpc Create(Order) returns (Order);
  rpc Get(Order) returns (Order);
  rpc Watch(Order) returns (stream Order);
}
"""


@contextmanager
def serving(proto):
    """`proto` is the path of a file that holds PROTO. Gives the URL."""
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-I.", "-oset", proto.name], cwd=proto.parent, check=True
    )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(descriptor_pb2.FileDescriptorSet.FromString(proto.with_name("set").read_bytes()).file[0])
    order = message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))
    coding = order.FromString, order.SerializeToString
    methods = {
        "Create": grpc.unary_unary_rpc_method_handler(lambda new, _: order(id=new.customer_id), *coding),
        "Get": grpc.unary_unary_rpc_method_handler(
            lambda _, context: context.abort(grpc.StatusCode.NOT_FOUND, "no such order"), *coding
        ),
        "Watch": grpc.unary_stream_rpc_method_handler(
            lambda *_: (order(id=number) for number in itertools.count(1)), *coding
        ),
    }
    with ThreadPoolExecutor(4) as threads:
        server = grpc.server(threads, [grpc.method_handlers_generic_handler("shop.Orders", methods)])
        reflection.enable_server_reflection(["shop.Orders"], server, pool)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"grpc://127.0.0.1:{port}"
        finally:
            server.stop(0).wait()
