"""Failover among the three nodes of a real etcd cluster, judged by what the cluster has stored."""
import base64
import json
import os
import signal
import subprocess
import time
import unittest
import urllib.request

from interop import ENVIRONMENT, STEADY, Case, free_ports, scratch_folder, start_server

ROWS = 300
# Silence is judged by the deadline. A write to a node that has lost its leader is answered sooner.
BRISK = ("--attempt-timeout", "1s", "--max-attempts", "6")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


class Node:
    def __init__(self, folder, port, peer_port, peers):
        self.url, peer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{peer_port}"
        self.process = start_server(
            [os.environ["ETCD"], "--name", peer_port, "--data-dir", folder / str(port),
             "--listen-client-urls", self.url, "--advertise-client-urls", self.url,
             "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
             "--initial-cluster", ",".join(f"{each}=http://127.0.0.1:{each}" for each in peers),
             "--heartbeat-interval", 50, "--election-timeout", 500], lambda: True)

    def ask(self, path, value):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.url + path, json.dumps(value).encode(), timeout=30) as answer:
            return json.load(answer)

    def leads(self):
        status = self.ask("/v3/maintenance/status", {})
        return status.get("leader") == status["header"]["member_id"]

    def versions(self, prefix):
        """How often each key has been written."""
        span = {"key": encoded(prefix + "/"), "range_end": encoded(prefix + "0")}
        return {base64.b64decode(each["key"]).decode(): int(each["version"])
                for each in self.ask("/v3/kv/range", span).get("kvs", [])}


def wait_for(condition):
    limit = time.monotonic() + 60
    while time.monotonic() < limit:
        try:
            if found := condition():
                return found
        except OSError:
            pass
        time.sleep(0.01)
    raise AssertionError("etcd did not get ready")


class Failover(Case):
    """The node that fails is the first endpoint. It follows, so the others go on at once."""

    def setUp(self):
        super().setUp()
        folder, ports = scratch_folder(), free_ports(6)
        nodes = [Node(folder, *ports[i::3], ports[3:]) for i in range(3)]
        for node in nodes:
            self.addCleanup(node.process.kill)
        self.leader = wait_for(lambda: [node for node in nodes if node.leads()])[0]
        nodes.sort(key=lambda node: node is self.leader)
        self.first = nodes[0]
        self.endpoints = ("--endpoints", ",".join(node.url + "/v3" for node in nodes))

    def put_while(self, fate, prefix, *flags):
        """Runs a batch of writes, and signals the first node once some of them are stored."""
        with open(self.folder / "rows", "w") as rows:
            for key in (f"{prefix}/{i}" for i in range(ROWS)):
                print(json.dumps({"id": key, "url": "/kv/put", "json": {"key": encoded(key)}}),
                      file=rows)
        with subprocess.Popen(
                [STEADY, "batch", *self.endpoints, *BRISK, "--concurrency", "4", "--rate", "300/s",
                 "--journal", prefix, *flags, "rows"], cwd=self.folder, env=ENVIRONMENT,
                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as batch:
            results = [json.loads(batch.stdout.readline()) for _ in range(10)]
            self.first.process.send_signal(fate)
            results += map(json.loads, batch.stdout)
        self.assertEqual(len(results), ROWS)
        return {row["id"]: row["outcome"] for row in results}

    def check_writes_and_reads(self, fate):
        outcomes = self.put_while(fate, "once")
        versions = self.leader.versions("once")
        self.assertEqual(set(versions.values()), {1})
        in_doubt = {key for key, outcome in outcomes.items() if outcome != "succeeded"}
        self.assertLessEqual({outcomes[key] for key in in_doubt}, {"unknown"})
        self.assertLessEqual(len(in_doubt), 12)  # those in flight, and a few probes
        self.assertLessEqual(outcomes.keys() - in_doubt, versions.keys())

        key = min(outcomes.keys() - in_doubt)
        found = self.steady(*self.endpoints, *BRISK, "--read-only", "--json",
                            json.dumps({"key": encoded(key)}), "/kv/range")
        self.assertEqual(json.loads(found)["count"], "1")
        self.assertEqual(self.report["attempts"], 2)

        rows = [{"url": "/kv/put", "json": {"key": encoded(f"safe/{i}")}} for i in range(50)]
        self.batch(rows, *self.endpoints, *BRISK, "--no-journal", "--idempotent",
                   "--balance", "least-busy")
        self.assertEqual(len(self.leader.versions("safe")), 50)

    def test_with_a_node_killed_no_safe_call_is_lost_and_no_other_repeated(self):
        self.check_writes_and_reads(signal.SIGKILL)

    def test_with_a_node_frozen_no_safe_call_is_lost_and_no_other_repeated(self):
        self.check_writes_and_reads(signal.SIGSTOP)
