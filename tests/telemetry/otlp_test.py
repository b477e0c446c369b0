"""Our spans, read by protobuf's strict JSON parser under OpenTelemetry's own schema."""

import base64
import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path

from interop.interop import Case, need, need_program
from support.server import Server, drop, reply

SCHEMA = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "libsteady/otlp"
TRACE, PARENT = "0123456789abcdef00000000000000ff", "00fedcba98765432"


def with_ids_in_base64(members):
    """OTLP/JSON departs from protobuf's JSON in writing ids as hex."""
    return {name: base64.b64encode(bytes.fromhex(value)).decode() if name.endswith("Id") else value
            for name, value in members}


def attributes(message):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value"))
            for pair in message.attributes}


class Schema(Case):
    def parser(self):
        need((SCHEMA / "opentelemetry").is_dir(), "the OTLP schema")
        need(importlib.util.find_spec("google"), "python3-protobuf")
        self.run_program(need_program("protoc"), f"--proto_path={SCHEMA}", "--python_out=.",
                         *SCHEMA.rglob("*.proto"))
        sys.path.insert(0, str(self.folder))
        service = importlib.import_module("opentelemetry.proto.collector.trace.v1.trace_service_pb2")
        json_format = importlib.import_module("google.protobuf.json_format")
        return lambda text: json_format.ParseDict(
            json.loads(text, object_pairs_hook=with_ids_in_base64),
            service.ExportTraceServiceRequest())

    def test_a_failing_call_is_an_export_request(self):
        parse = self.parser()
        server = self.enterContext(Server(drop, reply(503), reply(404, b'"\\\xff')))
        self.steady("--base-delay", "1ms", "--spans", "spans", "--tracestate", "a=b",
                    "--traceparent", f"00-{TRACE}-{PARENT}-01", server.url("/a?token=hunter2"),
                    status=1)
        text = (self.folder / "spans").read_text()
        self.assertNotIn("hunter2", text)

        (resource,) = parse(text).resource_spans
        self.assertIn("service.name", attributes(resource.resource))
        call, *attempts = resource.scope_spans[0].spans
        self.assertEqual((call.trace_id.hex(), call.parent_span_id.hex()), (TRACE, PARENT))
        self.assertEqual((call.kind, call.status.code),
                         (call.SPAN_KIND_INTERNAL, call.status.STATUS_CODE_ERROR))
        self.assertEqual([attributes(span)["error.type"] for span in attempts],
                         ["lost", "503", "404"])
        for span, request in zip(attempts, server.requests, strict=True):
            self.assertEqual(request.headers["traceparent"], f"00-{TRACE}-{span.span_id.hex()}-01")
            self.assertEqual(request.headers["tracestate"], span.trace_state)
            self.assertEqual((span.kind, span.parent_span_id), (span.SPAN_KIND_CLIENT, call.span_id))
            self.assertEqual(attributes(span)["server.port"], server.server_address[1])
            times = [call.start_time_unix_nano, span.start_time_unix_nano, span.end_time_unix_nano,
                     call.end_time_unix_nano]
            self.assertEqual(times, sorted(times))
