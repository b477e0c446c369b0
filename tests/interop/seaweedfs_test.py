"""AWS signatures against SeaweedFS's S3 server."""
import json
import os
import re
import subprocess
import unittest

from interop import ENVIRONMENT, STEADY, Case, free_ports, scratch_folder, start_server

SIGNED = ("--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "AKID:hush")
CONTENT = bytes(range(256)) * 12_000  # streamed, and announced with Expect


def setUpModule():
    global BUCKET
    folder = scratch_folder()
    (folder / "s3.json").write_text(json.dumps({"identities": [{
        "name": "test", "credentials": [{"accessKey": "AKID", "secretKey": "hush"}],
        "actions": ["Admin", "Read", "Write", "List"]}]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer")
             for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    BUCKET = f"http://127.0.0.1:{ports[0]}/bucket"

    def makes_bucket():
        return subprocess.run([STEADY, *SIGNED, "-m", "5", "-X", "PUT", BUCKET], env=ENVIRONMENT,
                              capture_output=True).returncode == 0
    server = start_server(
        [os.environ["WEED"], "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json",
         "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
         "-master.volumeSizeLimitMB=16", "-s3.port.iceberg=0", f"-s3.localSocket={folder}/s3",
         f"-filer.localSocket={folder}/filer", *map("-{}={}".format, names, ports)],
        makes_bucket, cwd=folder)
    unittest.addModuleCleanup(server.kill)  # it would take many seconds to stop


class S3(Case):
    def test_a_file_goes_up_and_comes_back(self):
        (self.folder / "file").write_bytes(CONTENT)
        url = BUCKET + "/files/a+b=c%20d"
        self.steady(*SIGNED, "-T", "file", url)
        self.assertEqual(self.steady(*SIGNED, url), CONTENT)

    def test_a_query_in_any_order_is_accepted(self):
        for name in "a", "b":
            self.steady(*SIGNED, "-X", "PUT", "--json", "{}", f"{BUCKET}/my%20list/{name}")
        listing = self.steady(*SIGNED, BUCKET + "?prefix=my%20list/&max-keys=1&list-type=2")
        self.assertEqual(re.findall(rb"<Key>(.*?)</Key>", listing), [b"my list/a"])

    def test_a_wrong_secret_is_refused(self):
        self.steady(*SIGNED[:-1], "AKID:wrong", BUCKET + "?list-type=2", status=1)
        self.assertEqual(self.report["status"], 403)
