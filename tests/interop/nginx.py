"""nginx on loopback, with certificates made for the occasion."""
import base64
import hashlib
import random
import subprocess

from interop import free_ports, listening, need_program, scratch_folder, start_server

CONFIGURATION = """
daemon off; master_process {master}; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; log_format paid $uri;
    client_body_temp_path {folder}/temp; proxy_temp_path {folder}/temp;
    fastcgi_temp_path {folder}/temp; uwsgi_temp_path {folder}/temp; scgi_temp_path {folder}/temp;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.key;
    limit_req_zone $server_port zone=paced:1m rate=100r/s;
    server {{
        listen 127.0.0.1:{plain};
        listen 127.0.0.1:{tls} ssl http2;
        listen unix:{folder}/socket;
        root {folder}/files;
        location = /about {{ return 200 "$server_protocol $connection"; }}
        location = /slow {{ limit_req zone=paced burst=100; try_files /missing /about; }}
        location = /text {{ gzip on; gzip_types *; }}
        location /pay/ {{ access_log {folder}/paid.log paid; return 200 paid; }}
        location /put/ {{ dav_methods PUT; create_full_put_path on; client_max_body_size 0; }}
    }}
    server {{
        listen 127.0.0.1:{impatient} ssl http2;
        keepalive_timeout 20ms;
        return 200 $connection;
    }}
    server {{
        listen 127.0.0.1:{mutual} ssl;
        ssl_verify_client on; ssl_client_certificate {folder}/ca.pem;
        return 200 $ssl_client_s_dn;
    }}
}}
"""


class Nginx:
    def __init__(self, has_workers=False):
        nginx, self.openssl_path = need_program("nginx"), need_program("openssl")
        self.master = "on" if has_workers else "off"
        self.folder = scratch_folder()
        self.plain, self.tls, self.impatient, self.mutual = free_ports(4)
        self.http, self.https = f"http://127.0.0.1:{self.plain}", f"https://127.0.0.1:{self.tls}"
        self.ca = self.folder / "ca.pem"

        self.issue("ca")
        signed = ("-CA", "ca.pem", "-CAkey", "ca.key")
        self.issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        self.issue("client", *signed)

        self.files = self.folder / "files"
        self.files.mkdir()
        self.big = random.Random(1).randbytes(1_000_000)
        self.text = b"".join(b"line %d\n" % n for n in range(20_000))
        (self.files / "big").write_bytes(self.big)
        (self.files / "text").write_bytes(self.text)

        (self.folder / "nginx.conf").write_text(CONFIGURATION.format(**vars(self)))
        self.process = start_server([nginx, "-e", "stderr", "-c", self.folder / "nginx.conf"],
                                    listening(self.mutual))

    def openssl(self, *arguments):
        return subprocess.run([self.openssl_path, *arguments], cwd=self.folder, check=True,
                              capture_output=True).stdout

    def issue(self, name, *arguments):
        self.openssl("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                     "-nodes", "-subj", f"/CN={name}", "-keyout", f"{name}.key",
                     "-out", f"{name}.pem", *arguments)

    def pin(self, name):
        key = self.openssl("pkey", "-in", f"{name}.key", "-pubout", "-outform", "DER")
        return "sha256//" + base64.b64encode(hashlib.sha256(key).digest()).decode()
